//! Races, crashes, full disks and restores.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::thread::scope;
use std::time::Instant;

use serde_json::json;
use wbc_client::{Device, ErrorKind, Path, Transport};
use wbc_fleet::sqlx::{Connection, PgConnection, raw_sql};
use wbc_testkit::postgres::Postgres;

use crate::rig::{ADMIN_TOKEN, Running, Sensor, Site, copy_folder, eventually, request};

fn health(gateway: &Running) -> u16 {
    let answer = request("GET", &format!("{}/health", gateway.devices), &[], b"");
    answer.unwrap().status().as_u16()
}

fn assert_no_call_came_twice(site: &Site) {
    let requests = site.backend.requests();
    let ids = HashSet::<_>::from_iter(requests.iter().map(|(_, headers)| &headers["wbc-call-id"]));
    assert_eq!(ids.len(), requests.len());
}

#[test]
fn of_two_gateways_exactly_one_accepts_each_message() {
    let (site, Some(postgres)) = (Site::new(), Postgres::shared()) else {
        return;
    };
    let flags = ["--database", &postgres.new_database()];
    let gateways = [site.start(&flags), site.start(&flags)];
    let mut sensor = site.sensor(&gateways[0], "sensor");
    let race = |send: &(dyn Fn(&Running) -> u16 + Sync)| {
        let mut statuses = scope(|scope| {
            let racers = gateways
                .each_ref()
                .map(|gateway| scope.spawn(|| send(gateway)));
            racers.map(|racer| racer.join().unwrap())
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409]);
    };
    for _ in 0..50 {
        let (call, reading) = (
            sensor.call("echo", b""),
            json!({ "message": sensor.reading(b"21") }),
        );
        race(&|gateway| gateway.post("/call", &call).0);
        race(&|gateway| {
            gateway
                .admin("POST", "/devices/sensor/open", reading.clone())
                .0
        });
    }
    assert_eq!(site.backend.requests().len(), 50);
    site.phone(&gateways[0], "phone");
    assert_eq!(
        site.app(&gateways[1].devices, "phone", "phone")
            .call("echo", b"")
            .unwrap()
            .status,
        200
    );
}

/// Runs `crash` three times while a phone and four sensors call. Each sensor sends a call until the gateway
/// has it, and at the end sends them all again.
fn survives(site: &Site, mut gateway: Running, crash: impl Fn(Running) -> Running) {
    let (phone, url) = (
        site.phone(&gateway, "phone"),
        format!("{}/call", gateway.devices),
    );
    let sensors = ["a", "b", "c", "d"].map(|name| site.sensor(&gateway, name));
    let (sent, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let served = [(); 5].map(|()| AtomicUsize::new(0));
    let send = |call: &[u8]| {
        request("POST", &url, &[], call).map_or(503, |answer| answer.status().as_u16())
    };
    let keep_calling = |mut sensor: Sensor, served: &AtomicUsize| {
        while !is_over.load(Relaxed) {
            let call = sensor.call("echo", b"");
            eventually("a call is taken", || match send(&call) {
                200 | 409 => true,
                503 => false,
                status => panic!("{status}"),
            });
            sent.lock().unwrap().push(call);
            served.fetch_add(1, Relaxed);
        }
    };
    let gateway = scope(|scope| {
        let _ends_them_even_in_a_panic = SetOnDrop(&is_over);
        for (sensor, served) in sensors.into_iter().zip(&served) {
            scope.spawn(|| keep_calling(sensor, served));
        }
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                let outcome = || {
                    phone
                        .call("echo", b"")
                        .map_err(|error| assert_eq!(error.kind(), ErrorKind::TryAgain))
                };
                eventually("the phone is served", || outcome().is_ok());
                served[4].fetch_add(1, Relaxed);
            }
        });
        for round in 0..4 {
            if round > 0 {
                gateway = crash(gateway);
            }
            served.iter().for_each(|count| count.store(0, Relaxed));
            eventually("every device goes on", || {
                served.iter().all(|count| count.load(Relaxed) >= 5)
            });
        }
        gateway
    });
    for call in sent.into_inner().unwrap() {
        assert_eq!(gateway.post("/call", &call).0, 409);
    }
    assert_no_call_came_twice(site);
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

fn survives_kills_of_the_gateway(database: &str) {
    let site = Site::new();
    survives(&site, site.start(&["--database", database]), |gateway| {
        let address = gateway.same_address();
        drop(gateway);
        site.start(&["--database", database, &address])
    });
}

#[test]
fn a_gateway_on_sqlite_is_killed_under_load() {
    survives_kills_of_the_gateway("sqlite:fleet.sqlite");
}

#[test]
fn a_gateway_on_postgres_is_killed_under_load() {
    Postgres::shared().inspect(|postgres| survives_kills_of_the_gateway(&postgres.new_database()));
}

#[test]
fn postgres_is_killed_under_load() {
    let (site, Some(postgres)) = (Site::new(), Postgres::start()) else {
        return;
    };
    survives(
        &site,
        site.start(&["--database", &postgres.new_database()]),
        |gateway| {
            postgres.kill();
            let failures = || gateway.metric(r#"wbc_requests_total{path="/call",status="503"}"#);
            eventually("a call fails", || failures() > 0);
            postgres.restart();
            gateway
        },
    );
}

#[test]
fn a_database_that_hangs_gives_503_and_never_403() {
    let (site, Some(postgres)) = (Site::new(), Postgres::start()) else {
        return;
    };
    let gateway = site.start(&["--database", &postgres.new_database()]);
    let phone = site.phone(&gateway, "phone");
    postgres.freeze();
    scope(|scope| {
        scope.spawn(|| assert_eq!(health(&gateway), 503));
        for device in [&phone, &site.app(&gateway.devices, "phone", "phone")]
            .map(|device| device.call("echo", b""))
        {
            assert_eq!(device.unwrap_err().kind(), ErrorKind::TryAgain);
        }
    });
    postgres.thaw();
    eventually("it serves again", || phone.call("echo", b"").is_ok());
    eventually("it is well again", || health(&gateway) == 200);
}

#[test]
fn health_needs_a_database_that_can_be_written_and_seldom_writes() {
    let (site, Some(postgres)) = (Site::new(), Postgres::shared()) else {
        return;
    };
    let address = postgres.new_database();
    let gateway = site.start(&["--database", &address]);
    let writer = || postgres.sql(&address, "SELECT xmin FROM wbc_state");
    let (before, start) = (writer(), Instant::now());
    let writers = HashSet::<_>::from_iter((0..10).map(|_| {
        assert_eq!(health(&gateway), 200);
        writer()
    }));
    assert!(!writers.contains(&before));
    assert!(writers.len() as u64 <= 1 + start.elapsed().as_secs());
    assert_eq!(
        postgres.sql(&address, "SELECT answers_from FROM wbc_state"),
        "0\n"
    );

    let read_only = format!("{address}&options[default_transaction_read_only]=on");
    let gateway = site.start(&["--database", &read_only]);
    assert_eq!(gateway.post("/challenge", b"stranger").0, 200);
    assert_eq!(health(&gateway), 503);
    gateway.await_log("read-only");
}

/// A device's link that hands over the ask, and sends only what comes before it.
struct KeepsTheAsk(String, Sender<Vec<u8>>);

impl Transport for KeepsTheAsk {
    fn post(
        &self,
        path: Path,
        body: &mut dyn Read,
        _: Option<u64>,
    ) -> io::Result<(u16, Box<dyn Read + Send>)> {
        let mut bytes = Vec::new();
        body.read_to_end(&mut bytes)?;
        if path == Path::Ask {
            self.1.send(bytes).unwrap();
            return Err(io::ErrorKind::TimedOut.into());
        }
        let answer = request("POST", &format!("{}/challenge", self.0), &[], &bytes).unwrap();
        Ok((200, Box::new(io::Cursor::new(answer.into_body()))))
    }
}

#[test]
fn an_alarm_and_a_revocation_are_logged_though_their_clients_hang_up() {
    let (site, Some(postgres)) = (Site::new(), Postgres::shared()) else {
        return;
    };
    let address = postgres.new_database();
    let gateway = site.start(&["--database", &address]);
    site.phone(&gateway, "phone");
    copy_folder(&site.path("phone"), &site.path("clone"));
    let clone = site.app(&gateway.devices, "phone", "clone");
    clone.call("echo", b"").unwrap();

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let mut other = runtime.block_on(PgConnection::connect(&address)).unwrap();
    let mut run = |sql: &'static str| runtime.block_on(raw_sql(sql).execute(&mut other)).unwrap();
    let mut hang_up_while_it_is_stored = |listener: &str, line: &str, body: &[u8]| {
        run("BEGIN; LOCK wbc_devices IN EXCLUSIVE MODE");
        let mut socket = TcpStream::connect(&listener["http://".len()..]).unwrap();
        let head = format!(
            "{line} HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n\
             Content-Length: {}\r\n\r\n",
            body.len()
        );
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let waiting = "SELECT 1 FROM pg_locks JOIN pg_database ON oid = database \
                       WHERE datname = current_database() AND NOT granted";
        eventually("it waits", || !postgres.sql(&address, waiting).is_empty());
        socket.shutdown(Shutdown::Write).unwrap();
        let _until_the_gateway_has_noticed = socket.read_to_end(&mut Vec::new());
        run("ROLLBACK");
    };

    let (keep, kept) = channel();
    let link = KeepsTheAsk(gateway.devices.clone(), keep);
    let anchors = [wbc::lease::anchor(&site.anchor).unwrap()];
    let phone = Device::with_transport(link, "phone", &anchors, site.path("phone")).unwrap();
    phone.call("echo", b"").unwrap_err();
    hang_up_while_it_is_stored(&gateway.devices, "POST /ask", &kept.try_recv().unwrap());
    gateway.await_log("clone alarm");
    hang_up_while_it_is_stored(&gateway.admin, "DELETE /devices/phone", b"");
    gateway.await_log("revoked");
}

/// A limit of no bytes on the gateway's files stands for the full disk.
#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_nothing_is_accepted_and_nothing_is_lost() {
    let site = Site::new();
    let gateway = site.start(&[]);
    let limit_files = |limit| {
        let id = gateway.process.0.id().to_string();
        assert!(
            Command::new("prlimit")
                .args(["--pid", &id, limit])
                .status()
                .unwrap()
                .success()
        );
    };
    site.phone(&gateway, "phone");
    let call = site.sensor(&gateway, "sensor").call("echo", b"");
    let restarted = site.app(&gateway.devices, "phone", "phone");
    limit_files("--fsize=0:");
    assert_eq!(gateway.post("/call", &call).0, 503);
    assert_eq!(
        restarted.call("echo", b"").unwrap_err().kind(),
        ErrorKind::TryAgain
    );
    assert_eq!(gateway.admin("DELETE", "/devices/phone", json!({})).0, 503);
    assert_eq!(health(&gateway), 503);
    // A stranger's requests write nothing, so they fail as they always do.
    assert_eq!(gateway.post("/challenge", b"stranger").0, 200);
    assert_eq!(gateway.post("/call", &call[..call.len() - 1]).0, 403);
    let stranger = site
        .app(&gateway.devices, "stranger", "stranger")
        .enrol(|_| Ok(()));
    assert_eq!(stranger.unwrap_err().kind(), ErrorKind::NeedsAdmission);
    assert!(site.backend.requests().is_empty());
    limit_files("--fsize=unlimited:");
    assert_eq!(gateway.post("/call", &call).0, 200);
    assert_eq!(restarted.call("echo", b"").unwrap().status, 200);
    eventually("it is well again", || health(&gateway) == 200);
}

/// Takes a backup, has a call accepted, restores, and replays the call.
fn survives_a_restore(
    site: &Site,
    flags: &[&str],
    back_up: impl Fn(),
    restore: impl Fn(Running) -> Running,
) {
    let gateway = site.start(flags);
    let (phone, mut sensor) = (
        site.phone(&gateway, "phone"),
        site.sensor(&gateway, "sensor"),
    );
    back_up();
    let call = sensor.call("echo", b"");
    assert_eq!(gateway.post("/call", &call).0, 200);
    site.app(&gateway.devices, "phone", "phone")
        .call("echo", b"")
        .unwrap();
    let gateway = restore(gateway);
    eventually("the database is back", || health(&gateway) == 200);
    eventually("the phone has a new lease", || {
        phone
            .call("echo", b"")
            .map_err(|error| assert_eq!(error.kind(), ErrorKind::TryAgain))
            .is_ok()
    });
    assert_eq!(gateway.post("/call", &call).0, 401);
    assert_no_call_came_twice(site);
}

#[test]
fn a_sqlite_file_is_restored_with_one_command() {
    let site = Site::new();
    let files = ["wbc-gateway.sqlite", "wbc-gateway.sqlite-wal"].map(|name| site.path(name));
    let backups = ["backup", "backup-wal"].map(|name| site.path(name));
    let copy = |from: &[_], to: &[_]| {
        from.iter()
            .zip(to)
            .for_each(|(from, to)| _ = fs::copy(from, to).unwrap())
    };
    survives_a_restore(
        &site,
        &[],
        || copy(&files, &backups),
        |gateway| {
            let address = gateway.same_address();
            drop(gateway);
            copy(&backups, &files);
            assert!(
                site.command(&["restored"])
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            site.start(&[&address])
        },
    );
}

#[test]
fn postgres_is_restored_under_a_running_gateway_with_no_command() {
    let (site, Some(postgres)) = (Site::new(), Postgres::start()) else {
        return;
    };
    survives_a_restore(
        &site,
        &["--database", &postgres.new_database()],
        || postgres.back_up(),
        |gateway| {
            postgres.restore();
            gateway
        },
    );
}
