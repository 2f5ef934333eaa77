//! A device as an app uses it, against the server's own rules.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use tempfile::TempDir;
use wbc_client::{CallId, Device, ErrorKind};

use gateway::{Gateway, NAME, new_key};

mod failures;
mod gateway;

fn device_in(gateway: &Gateway, folder: &Path) -> Device {
    Device::with_transport(gateway.clone(), NAME, &[gateway.state().anchor], folder).unwrap()
}

fn enrolled(suite: &'static str) -> (Gateway, TempDir, Device) {
    let (gateway, folder) = (Gateway::new(suite), TempDir::new().unwrap());
    let device = device_in(&gateway, folder.path());
    device.enrol(|key| gateway.admit(key)).unwrap();
    (gateway, folder, device)
}

fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let read = |entry: fs::DirEntry| {
        (
            entry.file_name().into_string().unwrap(),
            fs::read(entry.path()).unwrap(),
        )
    };
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(Result::unwrap)
        .map(read)
        .collect();
    files.sort();
    files
}

fn table_files(folder: &Path) -> Vec<String> {
    (files(folder)
        .into_iter()
        .map(|file| file.0)
        .filter(|name| name.ends_with(".tables")))
    .collect()
}

fn ping(device: &Device) -> &'static str {
    device
        .call("ping", b"")
        .map_or_else(|error| error.code(), |_| "answered")
}

#[test]
fn a_device_enrols_once_and_its_calls_write_nothing() {
    for suite in ["space-8", "bigkey-1m"] {
        let (gateway, folder, device) = enrolled(suite);
        let (before, body) = (files(folder.path()), vec![7; 200_000]);
        let reply = device.call("echo", &body).unwrap();
        assert!(reply.status == 201 && reply.body == body);
        for len in [0, 65_534, 200_000] {
            let (mut reply, mut echo) = (
                device.call_stream("echo", &body[..len]).unwrap(),
                Vec::new(),
            );
            assert_eq!(
                (reply.status(), reply.read_to_end(&mut echo).unwrap()),
                (201, len)
            );
        }
        assert!(files(folder.path()) == before);

        let restarted = device_in(&gateway, folder.path());
        restarted
            .enrol(|_| panic!("it is enrolled already"))
            .unwrap();
        assert_eq!([ping(&restarted), ping(&device)], ["answered"; 2]);
    }
}

#[test]
fn only_enrol_makes_a_key_and_one_that_is_not_admitted_replaces_nothing() {
    let (gateway, folder) = (Gateway::new("space-8"), TempDir::new().unwrap());
    let device = device_in(&gateway, folder.path());
    assert_eq!(
        device.call("ping", b"").unwrap_err().kind(),
        ErrorKind::NeedsAdmission
    );
    assert_eq!(files(folder.path()), [("lock".into(), Vec::new())]);
    device.enrol(|key| gateway.admit(key)).unwrap();

    gateway.state().forged = Some(403);
    assert_eq!(
        device
            .enrol(|_| Err(io::Error::other("no login")))
            .unwrap_err()
            .to_string(),
        "no login"
    );
    gateway.state().forged = None;
    assert_eq!(ping(&device_in(&gateway, folder.path())), "answered");
}

#[test]
fn a_refusal_deletes_nothing_and_repeats_only_what_may_be_repeated() {
    let (gateway, folder, device) = enrolled("space-8");
    let tables = table_files(folder.path());
    for (status, code) in [
        (401, "Gateway"),
        (403, "Gateway"),
        (409, "Gateway"),
        (503, "Gateway"),
    ] {
        assert_eq!(ping(&device), "answered");
        gateway.state().forged = Some(status);
        let before = gateway.state().delivered.len();
        assert_eq!(
            ping(&device),
            if status == 401 { "LeaseLost" } else { code }
        );
        assert_eq!(gateway.state().delivered.len(), before + 1);
        gateway.state().forged = None;
    }
    assert_eq!(table_files(folder.path()), tables);

    gateway.state().registration.leases.clear();
    assert_eq!([ping(&device), ping(&device)], ["LeaseLost", "answered"]);
    gateway.state().registration.leases.clear();
    assert_eq!(
        device
            .call_repeatable("echo", b"x", CallId([1; 16]))
            .unwrap()
            .body,
        b"x"
    );
}

#[test]
fn revocation_eviction_and_damage_ask_for_admission() {
    let faults: [fn(&Gateway, &Path); 5] = [
        |gateway, _| gateway.state().registration.revoke(),
        |_, folder| fs::remove_file(folder.join(&table_files(folder)[0])).unwrap(),
        |_, folder| fs::remove_file(folder.join("key-0")).unwrap(),
        |_, folder| flip(&folder.join("state"), 10..11),
        |_, folder| flip(&folder.join(&table_files(folder)[0]), 4096..100_000),
    ];
    for fault in faults {
        let (gateway, folder, _) = enrolled("bigkey-1m");
        fault(&gateway, folder.path());
        let device = device_in(&gateway, folder.path());
        assert_eq!(
            (ping(&device), gateway.state().admissions),
            ("NeedsAdmission", 1)
        );
        assert!(!gateway.state().registration.is_locked);
        device.enrol(|key| gateway.admit(key)).unwrap();
        assert_eq!(
            (ping(&device), table_files(folder.path()).len()),
            ("answered", 1)
        );
    }
}

#[test]
fn old_tables_go_although_another_process_has_them_open() {
    let (gateway, folder, idle) = enrolled("bigkey-1m");
    for suite in ["bigkey-2m", "space-8"] {
        gateway.rotate(suite);
        for _ in 0..2 {
            assert_eq!(ping(&device_in(&gateway, folder.path())), "answered");
        }
        assert_eq!(table_files(folder.path()).len(), 1);
    }
    drop(idle);
    // The tables, the key, the lock and the state.
    assert_eq!(files(folder.path()).len(), 4);
}

fn flip(file: &Path, range: std::ops::Range<usize>) {
    let mut bytes = fs::read(file).unwrap();
    bytes[range].iter_mut().for_each(|byte| *byte ^= 1);
    fs::write(file, bytes).unwrap();
}

#[test]
fn tables_that_are_damaged_under_a_lease_are_named_as_the_cause() {
    let (_gateway, folder, device) = enrolled("bigkey-1m");
    flip(
        &folder.path().join(&table_files(folder.path())[0]),
        4096..1 << 20,
    );
    assert_eq!(ping(&device), "NeedsAdmission");
}

#[test]
fn a_route_that_the_gateway_would_refuse_is_never_sent() {
    let (gateway, _folder, device) = enrolled("space-8");
    for route in [
        "/order",
        "order/",
        "",
        "a/../b",
        "a b",
        "a?b",
        "wbc/confirm",
    ] {
        assert_eq!(device.call(route, b"").unwrap_err().code(), "Route");
    }
    assert!(gateway.state().delivered.is_empty());
}

#[test]
fn a_copy_of_the_folder_raises_the_alarm() {
    let (gateway, folder, _) = enrolled("space-8");
    let copy = TempDir::new().unwrap();
    for (name, bytes) in files(folder.path()) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    let clone = device_in(&gateway, copy.path());
    assert_eq!(ping(&clone), "answered");
    assert_eq!(
        [ping(&device_in(&gateway, folder.path())), ping(&clone)],
        ["NeedsAdmission"; 2]
    );
    assert!(gateway.state().registration.is_locked);
}

#[test]
fn eight_processes_at_once_enrol_once_and_raise_no_alarm() {
    let (gateway, folder) = (Gateway::new("space-8"), TempDir::new().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let device = device_in(&gateway, folder.path());
                device.enrol(|key| gateway.admit(key)).unwrap();
                assert_eq!(ping(&device), "answered");
            });
        }
    });
    assert_eq!(gateway.state().admissions, 1);
}

#[test]
fn either_pinned_anchor_serves_and_a_table_over_the_limit_is_refused() {
    let (gateway, folder) = (Gateway::new("bigkey-2m"), TempDir::new().unwrap());
    let anchors = [
        wbc::lease::anchor(&new_key()).unwrap(),
        gateway.state().anchor,
    ];
    let device = || Device::with_transport(gateway.clone(), NAME, &anchors, folder.path()).unwrap();
    let refusal = device()
        .max_table_len(2 << 20)
        .enrol(|key| gateway.admit(key));
    assert_eq!(
        (
            refusal.unwrap_err().code(),
            table_files(folder.path()).len()
        ),
        ("TablesOverLimit", 0)
    );
    assert_eq!(ping(&device()), "answered");
}
