//! The admin routes.

use std::fs::{self, File};
use std::io::{Read, Write};

use serde_json::{Value, json};
use wbc::lease::{self, NoRecords, SigningKey, SysRng};
use wbc::message::MemoryStore;
use wbc_client::ErrorKind;

use crate::rig::{ADMIN_TOKEN, SUITE, Sensor, Site, UPSTREAM_TOKEN, new_key, request};

fn public_key() -> String {
    SigningKey::generate(&mut SysRng)
        .unwrap()
        .public_key()
        .to_string()
}

fn bytes(field: &Value) -> Vec<u8> {
    hex::decode(field.as_str().unwrap()).unwrap()
}

#[test]
fn each_route_of_the_openapi_file_exists_and_demands_the_token() {
    let site = Site::new();
    let gateway = site.start(&[]);
    let openapi = gateway.ok("GET", "/openapi.json", Value::Null);
    let paths = openapi["paths"].as_object().unwrap();
    let routes = include_str!("../../src/admin/mod.rs")
        .split(".route(")
        .count()
        - 1;
    assert_eq!(paths.len(), routes);
    for (path, operations) in paths {
        let path = &path.replace("{name}", "nobody");
        for method in ["GET", "PUT", "POST", "DELETE"] {
            let status = gateway.admin_bytes(method, path, b"").0.to_string();
            let Some(operation) = operations.get(method.to_lowercase()) else {
                assert_eq!(status, "405", "{method} {path}");
                continue;
            };
            assert!(
                operation["responses"].get(&status).is_some(),
                "{method} {path}: {status}"
            );
            for token in [
                "",
                "Bearer",
                ADMIN_TOKEN,
                &format!("Bearer {ADMIN_TOKEN}x"),
                &format!("Bearer {UPSTREAM_TOKEN}"),
            ] {
                let answer = request(
                    method,
                    &format!("{}{path}", gateway.admin),
                    &[("Authorization", token)],
                    b"",
                );
                assert_eq!(answer.unwrap().status(), 401, "{method} {path}");
            }
            let token = [("Authorization", &*format!("Bearer {ADMIN_TOKEN}"))];
            let public =
                request(method, &format!("{}{path}", gateway.devices), &token, b"").unwrap();
            assert_eq!(public.status() == 404, path != "/health", "{method} {path}");
        }
    }
    let device = gateway.ok(
        "PUT",
        "/devices/phone",
        json!({ "public_key": public_key() }),
    );
    let described = &openapi["components"]["schemas"]["Device"]["properties"];
    assert!(
        device
            .as_object()
            .unwrap()
            .keys()
            .eq(described.as_object().unwrap().keys())
    );
}

#[test]
fn a_name_changes_its_key_only_when_that_is_asked_for() {
    let site = Site::new();
    let gateway = site.start(&[]);
    let admit = |key: &str, replace| {
        gateway.admin(
            "PUT",
            "/devices/a%2Fb",
            json!({ "public_key": key, "replace": replace }),
        )
    };
    let [first, second, third] = [(); 3].map(|()| public_key());
    let (status, device) = admit(&first, false);
    assert_eq!(
        (status, &device["name"], &device["offer"]["suite"]),
        (200, &json!("a/b"), &json!("bigkey-64m"))
    );
    assert_eq!(admit(&first, false).0, 200);
    assert_eq!(admit(&second, false).0, 409);
    assert_eq!(admit(&second, true).1["public_key"], second);
    assert_eq!(admit(&first, true).0, 409);
    assert_eq!(
        gateway.ok("DELETE", "/devices/a%2Fb", Value::Null)["revoked"],
        true
    );
    assert_eq!(admit(&third, false).0, 409);
    assert_eq!(admit(&third, true).1["revoked"], false);
}

#[test]
fn a_wrong_admission_says_what_is_wrong_and_changes_nothing() {
    let site = Site::new();
    let (gateway, key) = (site.start(&[]), public_key());
    for (fields, cause) in [
        (json!({}), "needs public_key"),
        (json!({ "public_key": "04" }), "public_key: "),
        (json!({ "publicKey": key }), "unknown field `publicKey`"),
        (json!({ "public_key": key, "replace": "yes" }), "replace: "),
        (json!({ "public_key": key, "suite": "rot13" }), "suite: "),
        (
            json!({ "public_key": key, "secret": new_key().secret_id().to_string() }),
            "secret",
        ),
        (
            json!({ "public_key": key, "kind": "plain" }),
            "only a bound device",
        ),
        (json!({ "kind": "plain" }), "needs a suite"),
        (
            json!({ "kind": "plain", "suite": SUITE, "start_records": true }),
            "only an unleased",
        ),
    ] {
        let (status, problem) = gateway.admin("PUT", "/devices/phone", fields);
        assert!(
            status / 100 == 4 && problem["error"].as_str().unwrap().contains(cause),
            "{problem}"
        );
    }
    assert_eq!(
        gateway
            .admin("PUT", "/devices/a%0Ab", json!({ "public_key": key }))
            .0,
        400
    );
    assert_eq!(
        gateway
            .admin(
                "PUT",
                "/devices/a",
                json!({ "public_key": "0".repeat(66_000) })
            )
            .0,
        413
    );
    assert_eq!(
        gateway.ok("GET", "/devices", Value::Null),
        json!({ "devices": [], "next": null })
    );
}

#[test]
fn a_spreadsheet_is_admitted_and_listed_in_pages() {
    let site = Site::new();
    let gateway = site.start(&[]);
    let admit = |query: &str, list: &str| {
        let (status, body) =
            gateway.admin_bytes("POST", &format!("/devices?{query}"), list.as_bytes());
        (status, String::from_utf8(body).unwrap())
    };
    let names = Vec::from_iter((0..150).map(|number| format!("till-{number:03}")));
    let rows = String::from_iter(
        names
            .iter()
            .map(|name| format!("shop;{name};{}\r\n", public_key())),
    );
    let (sheet, query) = (
        format!("\u{feff}Site;Serial;Key\r\n{rows}"),
        "column=serial&key_column=key&tables=enrol-any-time",
    );
    let (status, problem) = admit(query, &format!("{sheet}shop;till-x;04\r\n"));
    assert!(status == 400 && problem.contains("line 152"), "{problem}");
    let (status, problem) = admit("column=serial&key_column=key", &sheet);
    assert!(
        status == 400 && problem.contains("needs tables"),
        "{problem}"
    );
    assert_eq!(
        gateway.admin("GET", "/devices/till-000", Value::Null).0,
        404
    );
    for _ in 0..2 {
        assert_eq!(admit(query, &sheet), (200, r#"{"admitted":150}"#.into()));
    }
    let offer = &gateway.ok("GET", "/devices/till-149", Value::Null)["offer"];
    assert_eq!(
        (&offer["suite"], &offer["end"]),
        (&json!("bigkey-64m"), &Value::Null)
    );
    let (mut listed, mut after) = (Vec::new(), Some(String::new()));
    while let Some(query) = after {
        let page = gateway.ok("GET", &format!("/devices?limit=75{query}"), Value::Null);
        listed.extend(
            page["devices"]
                .as_array()
                .unwrap()
                .iter()
                .map(|device| device["name"].clone()),
        );
        after = page["next"].as_str().map(|name| format!("&after={name}"));
    }
    assert_eq!(listed, names);
    assert_eq!(admit("kind=plain&suite=aes-128", "s-1\ns-2\n").0, 200);
    let (status, problem) = admit("kind=plain&suite=space-8", "s-3\ns-2\n");
    assert!(status == 409 && problem.contains("s-2"), "{problem}");
}

#[test]
fn a_list_that_stops_half_way_says_so_and_can_be_sent_again() {
    let site = Site::new();
    let (gateway, tables, records) = (site.start(&[]), site.tables("m-0"), MemoryStore::new());
    site.sensor(&gateway, "taken");
    let path = format!("/devices?kind=unleased&suite={SUITE}&start_records=true");
    let list = String::from_iter((0..101).map(|number| format!("m-{number}\n")));
    let (status, problem) = gateway.admin_bytes("POST", &path, format!("{list}taken\n").as_bytes());
    let problem = String::from_utf8(problem).unwrap();
    assert_eq!(status, 409);
    for part in ["first 100 devices", "safe to send", "taken"] {
        assert!(problem.contains(part), "{problem}");
    }
    let status_of = |name| gateway.admin_bytes("GET", name, b"").0;
    assert_eq!(
        ["/devices/m-99", "/devices/m-100"].map(status_of),
        [200, 404]
    );

    tables.start_records(&records).unwrap();
    let reading = hex::encode(tables.seal_compact(&records, b"21", b"").unwrap());
    let open = || gateway.admin("POST", "/devices/m-0/open", json!({ "message": reading }));
    assert_eq!(open().1["verdict"], "new");
    assert_eq!(gateway.admin_bytes("POST", &path, list.as_bytes()).0, 200);
    assert_eq!(status_of("/devices/m-100"), 200);
    assert_eq!(open().1["verdict"], "repeated");
}

#[test]
fn a_licence_opens_a_content_inside_the_folder_and_no_other() {
    let (site, content_key) = (Site::new(), new_key());
    site.write_key("content.key", &content_key);
    fs::create_dir_all(site.path("contents/films")).unwrap();
    let mut packer = content_key
        .pack(
            File::create(site.path("contents/films/1.wbc")).unwrap(),
            b"film",
        )
        .unwrap();
    packer.write_all(b"the whole film").unwrap();
    packer.finish().unwrap();
    fs::copy(site.path("contents/films/1.wbc"), site.path("outside.wbc")).unwrap();
    std::os::unix::fs::symlink("../outside.wbc", site.path("contents/link.wbc")).unwrap();
    let gateway = site.start(&["--contents=contents", "--content-key=content.key"]);
    gateway.ok(
        "PUT",
        "/devices/tv",
        json!({ "public_key": public_key(), "suite": SUITE, "tables": "delivered" }),
    );
    let order = |name: &str, path: &str| {
        gateway.admin(
            "POST",
            "/devices/tv/licences",
            json!({ "name": name, "path": path }),
        )
    };

    let (before, (_, issued)) = (lease::system_clock().now(), order("film", "films/1.wbc"));
    assert!(
        (before..=lease::system_clock().now()).contains(&(issued["end"].as_u64().unwrap() - 3600))
    );
    let (content, mut film) = (File::open(site.path("outside.wbc")).unwrap(), String::new());
    let mut reader = site
        .tables("tv")
        .unpack(content, &bytes(&issued["licence"]), b"film")
        .unwrap();
    reader.read_to_string(&mut film).unwrap();
    assert_eq!(film, "the whole film");

    for path in [
        "../outside.wbc",
        "../missing",
        "films/../../outside.wbc",
        "link.wbc",
        site.path("outside.wbc").to_str().unwrap(),
    ] {
        assert_eq!(
            order("film", path).1["error"],
            "path: it must stay inside the folder of contents"
        );
    }
    for path in [
        "missing.wbc",
        "films",
        "",
        &format!("{}/echo", site.backend.address),
    ] {
        assert_eq!(order("film", path).0, 404, "{path}");
    }
    assert!(site.backend.requests().is_empty());
    assert_eq!(order("another name", "films/1.wbc").0, 400);
    gateway.ok("DELETE", "/devices/tv", Value::Null);
    assert_eq!(order("film", "films/1.wbc").0, 403);
}

#[test]
fn a_device_is_rotated_to_another_suite_and_then_revoked() {
    let site = Site::new();
    let gateway = site.start(&[]);
    site.phone(&gateway, "phone");
    gateway.ok(
        "POST",
        "/devices/phone/rotation",
        json!({ "suite": "space-8" }),
    );
    let restarted = site.app(&gateway.devices, "phone", "phone");
    restarted.call("echo", b"").unwrap();
    let state = gateway.ok("GET", "/devices/phone", Value::Null);
    assert_eq!(
        (&state["tables"]["suite"], &state["offer"]),
        (&json!("space-8"), &Value::Null)
    );
    gateway.ok("DELETE", "/devices/phone", Value::Null);
    assert_eq!(
        restarted.call("echo", b"").unwrap_err().kind(),
        ErrorKind::NeedsAdmission
    );
}

#[test]
fn a_sensors_packets_go_both_ways() {
    let site = Site::new();
    let gateway = site.start(&[]);
    let mut sensor = site.sensor(&gateway, "sensor");
    let reading = sensor.reading(b"21");
    let open = |data: &str| {
        gateway.admin(
            "POST",
            "/devices/sensor/open",
            json!({ "message": reading, "associated_data": data }),
        )
    };
    assert_eq!(open("01").0, 403);
    let ((status, new), (repeat_status, repeat)) = (open(""), open(""));
    assert_eq!(
        (status, &new["verdict"], bytes(&new["payload"])),
        (200, &json!("new"), b"21".into())
    );
    assert_eq!(
        (repeat_status, &repeat["verdict"]),
        (409, &json!("repeated"))
    );
    assert_eq!(
        (&repeat["id"], &repeat["payload"]),
        (&new["id"], &new["payload"])
    );
    let command = gateway.ok(
        "POST",
        "/devices/sensor/seal",
        json!({ "payload": "6f6e", "associated_data": "02" }),
    );
    let buffer = &mut [0; 32];
    let opened = sensor.lease.open_message(
        &&*sensor.cipher,
        NoRecords,
        &bytes(&command["message"]),
        &[2],
        buffer,
    );
    assert_eq!(opened.unwrap(), b"on");
}

#[test]
fn a_sensor_on_an_old_secret_is_sent_a_new_key() {
    let (site, next) = (Site::new(), new_key());
    site.write_key(
        "ring.key",
        &wbc::Key::ring([next, site.ring.clone()]).unwrap(),
    );
    let gateway = site.start(&[]);
    let terms =
        json!({ "kind": "plain", "suite": "aes-128", "secret": site.ring.secret_id().to_string() });
    gateway.ok("PUT", "/devices/sensor", terms);
    let key = site
        .ring
        .device_with("sensor", "aes-128".parse().unwrap(), &wbc::Options::new())
        .unwrap();
    let mut sensor = Sensor::joined(&gateway, "sensor", key.shared());
    let opened = gateway.ok(
        "POST",
        "/devices/sensor/open",
        json!({ "message": sensor.reading(b"21") }),
    );
    assert_eq!(opened["needs_new_key"], true);
    let message = bytes(&gateway.ok("POST", "/devices/sensor/new-key", Value::Null)["message"]);
    assert!(
        sensor
            .lease
            .open_new_key(&&*sensor.cipher, NoRecords, &message)
            .is_ok()
    );
}

#[test]
fn an_unleased_device_is_heard_only_once_its_records_are_started() {
    let site = Site::new();
    let (gateway, tables, records) = (site.start(&[]), site.tables("beacon"), MemoryStore::new());
    tables.start_records(&records).unwrap();
    let reading =
        json!({ "message": hex::encode(tables.seal_compact(&records, b"21", b"").unwrap()) });
    for (start_records, field, value) in [
        (false, "code", "NoRecord"),
        (true, "verdict", "new"),
        (true, "verdict", "repeated"),
    ] {
        gateway.ok(
            "PUT",
            "/devices/beacon",
            json!({ "kind": "unleased", "suite": SUITE, "start_records": start_records }),
        );
        assert_eq!(
            gateway
                .admin("POST", "/devices/beacon/open", reading.clone())
                .1[field],
            value
        );
    }
}
