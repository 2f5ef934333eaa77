//! Races, strangers, and databases that die, hang or fill up.

use std::io::Write;
use std::process::Command;
use std::sync::mpsc::Sender;
use std::task::Poll;
use std::time::Duration;

use tokio::task::JoinHandle;
use wbc::ErrorKind;
use wbc::lease::SigningKey;
use wbc_fleet::{Admission, Admit, Fleet, Packet};
use wbc_testkit::postgres::Postgres;

use crate::world::{RUNTIME, Sensor, World, code, plain, secret, suite, verdict, wait};

on_both_databases!(
    of_two_instances_exactly_one_accepts_each_message,
    of_two_instances_exactly_one_admits_a_key_and_no_counter_is_sent_twice,
    a_stranger_causes_no_write,
    a_request_that_is_given_up_leaves_no_transaction_open,
);

#[derive(Clone)]
enum Sent {
    Reading(Packet),
    Call(Vec<u8>),
}

/// Readings and calls of a few devices, so that most batches contend for the same rows.
fn traffic(world: &World) -> Vec<Sent> {
    let (phone, meter) = (world.phone("phone"), world.unleased("meter"));
    let mut sensors = ["a", "b", "c"].map(|name| world.sensor(name));
    wait(world.fleet.start_records("meter")).unwrap();
    let round = |_| {
        let readings = sensors
            .iter_mut()
            .map(|sensor| sensor.reading(b""))
            .chain([meter.reading(b"")]);
        Vec::from_iter(
            readings
                .map(Sent::Reading)
                .chain([Sent::Call(phone.held_call(b""))]),
        )
    };
    (0..60).flat_map(round).collect()
}

fn deliver(fleet: &Fleet, sent: &Sent) -> JoinHandle<&'static str> {
    let (fleet, sent) = (fleet.clone(), sent.clone());
    RUNTIME.spawn(async move {
        match sent {
            Sent::Reading(packet) => verdict(
                fleet
                    .open_message(&packet.name, &packet.message, &packet.associated_data)
                    .await,
            ),
            Sent::Call(call) => match code(fleet.accept_call(&call[..]).await) {
                "ok" => "new",
                "Replayed" => "repeated",
                other => other,
            },
        }
    })
}

fn of_two_instances_exactly_one_accepts_each_message(world: World) {
    let (traffic, twin) = (traffic(&world), world.twin());
    for some in traffic.chunks(50) {
        let race = |sent| [&world, &twin, &world].map(|at| deliver(&at.fleet, sent));
        for tasks in Vec::from_iter(some.iter().map(race)) {
            let mut outcomes = tasks.map(|task| wait(task).unwrap());
            outcomes.sort_unstable();
            assert_eq!(outcomes, ["new", "repeated", "repeated"]);
        }
    }
}

fn of_two_instances_exactly_one_admits_a_key_and_no_counter_is_sent_twice(world: World) {
    let fleets = [world.fleet.clone(), world.twin().fleet];
    let admit = |seed: u8| {
        let (fleet, key) = (
            fleets[usize::from(seed % 2)].clone(),
            SigningKey::from_seed(&[seed; 32]).public_key(),
        );
        let admit = Admit::bound("phone", suite("space-8"), key, Admission::Offer);
        RUNTIME.spawn(async move { code(fleet.admit(admit).await) })
    };
    let mut outcomes = [1, 2, 3, 4].map(admit).map(|task| wait(task).unwrap());
    outcomes.sort_unstable();
    assert_eq!(outcomes, ["NameTaken", "NameTaken", "NameTaken", "ok"]);

    world.sensor("sensor");
    world.unleased("meter");
    wait(world.fleet.start_records("meter")).unwrap();
    for name in ["sensor", "meter"] {
        let seal = |fleet: Fleet| {
            RUNTIME.spawn(async move { fleet.seal_message(name, b"", b"").await.unwrap() })
        };
        let tasks = Vec::from_iter(fleets.iter().cycle().take(12).cloned().map(seal));
        let sealed: std::collections::HashSet<_> =
            tasks.into_iter().map(|task| wait(task).unwrap()).collect();
        assert_eq!(sealed.len(), 12);
    }
}

/// Later counters would be marked inside such a transaction, where no other instance sees them.
fn a_request_that_is_given_up_leaves_no_transaction_open(world: World) {
    let (mut sensor, twin) = (world.sensor("sensor"), world.twin());
    for polls in 1.. {
        let list = [plain(&polls.to_string())];
        let (mut request, mut left) = (Box::pin(world.fleet.admit_all(&list)), polls);
        let finished = wait(std::future::poll_fn(|context| {
            left -= 1;
            match request.as_mut().poll(context) {
                Poll::Pending if left == 0 => Poll::Ready(None),
                progress => progress.map(Some),
            }
        }));
        wait(async { drop(request) });
        let reading = sensor.reading(b"");
        assert_eq!(
            [world.verdict(&reading), twin.verdict(&reading)],
            ["new", "repeated"]
        );
        if let Some(outcome) = finished {
            return outcome.unwrap();
        }
    }
}

/// Another connection holds every lock for writing, so a write would fail as `Database`.
fn a_stranger_causes_no_write(world: World) {
    let (phone, mut sensor) = (world.phone("phone"), world.sensor("sensor"));
    let (meter, confirm) = (world.unleased("meter"), phone.tap().last.clone());
    let (ask, seen_reading) = (phone.tap().last_ask.clone(), sensor.reading(b""));
    let (seen_call, call) = (phone.held_call(b""), phone.held_call(b""));
    wait(world.fleet.start_records("meter")).unwrap();
    assert_eq!(
        [world.replay(&seen_call), world.verdict(&seen_reading)],
        ["ok", "new"]
    );
    let mut own = world.own_connection();
    own.run(match world.cluster {
        Some(_) => "BEGIN; LOCK wbc_devices, wbc_leases, wbc_records, wbc_state IN EXCLUSIVE MODE",
        None => "BEGIN IMMEDIATE",
    });

    let flipped =
        |bytes: &[u8], at: usize| [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat();
    let is_refused =
        |code: &str| assert!(!["ok", "new", "Database", "Busy"].contains(&code), "{code}");
    for at in 0..call.len() {
        is_refused(world.replay(&flipped(&call, at)));
        is_refused(world.replay(&call[..at]));
    }
    for at in (0..confirm.len()).step_by(7) {
        is_refused(world.replay(&flipped(&confirm, at)));
    }
    for mut packet in [sensor.reading(b""), meter.reading(b"")] {
        packet.message[5] ^= 1;
        assert_eq!(world.verdict(&packet), "UnauthenticMessage");
    }
    for (name, cause) in [
        ("sensor", "UnauthenticJoin"),
        ("nobody", "NotAdmitted"),
        ("phone", "NotAdmitted"),
    ] {
        assert_eq!(
            code(Sensor::new(name, &secret(7)).join(&world.fleet)),
            cause
        );
    }
    let challenge = wait(world.fleet.challenge("phone")).unwrap();
    let at = "wbc-asks".len() + 2 + "phone".len() + 16;
    let fresh_ask = [&ask[..at], &challenge, &ask[at + 16..]].concat();
    assert_eq!(
        [ask, fresh_ask].map(|ask| code(wait(world.fleet.ask(&ask)))),
        ["Challenge", "UnauthenticAsk"]
    );
    let replays = [
        world.replay(&confirm),
        world.replay(&seen_call),
        world.verdict(&seen_reading),
    ];
    assert_eq!(replays, ["Replayed", "Replayed", "repeated"]);
    own.run("ROLLBACK");
    assert_eq!(world.replay(&call), "ok");
}

/// The fleet takes a suite from its own rows, which never hold one whose key holder needs tables.
#[test]
fn a_stranger_cannot_choose_the_suite() {
    struct Recorder(Sender<String>);

    impl wbc::KeyService for Recorder {
        fn secret_id(&self) -> wbc::SecretId {
            secret(1).secret_id()
        }

        fn cipher_key(&self, suite: &str, _: &str) -> std::io::Result<[u8; 16]> {
            self.0.send(suite.into()).unwrap();
            Ok([0; 16])
        }
    }

    let (world, (record, derived)) = (World::sqlite(), std::sync::mpsc::channel());
    let call = world.phone("phone").held_call(b"");
    let ring = wbc::Key::from_service(Recorder(record), suite("wem-16"));
    world.fleet.set_keys(ring, None).unwrap();
    derived.try_iter().for_each(drop);
    let at = call
        .windows(8)
        .position(|bytes| bytes == b"\x07space-8")
        .unwrap();
    let forged = [&call[..at], b"\x06wem-16", &call[at + 8..]].concat();
    assert!(world.replay(&forged) != "ok");
    assert_eq!(
        code(wait(world.fleet.rotate("phone", Some(suite("wem-16"))))),
        "NotEnrollable"
    );
    assert_eq!(Vec::from_iter(derived.try_iter()), ["space-8"]);
}

#[test]
fn killing_the_database_under_load_lets_nothing_in_twice() {
    // The fleet must overrule this, which would lose the last commits.
    let settings = "synchronous_commit = off\nwal_writer_delay = 10s";
    let Some(world) = Postgres::start_with(settings).map(World::postgres) else {
        return;
    };
    let (traffic, twin) = (traffic(&world), world.twin());
    let (mut tasks, mut first) = (Vec::new(), Vec::new());
    for (at, some) in traffic.chunks(50).enumerate() {
        tasks.extend(
            some.iter()
                .map(|sent| [&world, &twin].map(|to| deliver(&to.fleet, sent))),
        );
        let finished = if at == 2 { 10 } else { tasks.len() };
        first.extend(
            tasks
                .drain(..finished)
                .map(|tasks| tasks.map(|task| wait(task).unwrap())),
        );
        if at == 2 {
            world.cluster().kill();
            world.cluster().restart();
        }
    }
    world.wait_for_database();
    for (sent, first) in traffic.iter().zip(first) {
        assert!(
            first
                .iter()
                .all(|code| ["new", "repeated", "Database", "Busy"].contains(code)),
            "{first:?}"
        );
        assert!(first != ["new"; 2]);
        let again = wait(deliver(&world.fleet, sent)).unwrap();
        assert!(
            again == "repeated" || again == "new" && !first.contains(&"new"),
            "{first:?}, {again}"
        );
    }
    assert_eq!(world.app("phone").ping(), "ok");
}

#[test]
fn no_request_waits_for_ever_on_a_database_that_hangs() {
    let Some(world) = Postgres::start().map(World::postgres) else {
        return;
    };
    let (traffic, reading) = (traffic(&world), world.sensor("later").reading(b""));
    wait(world.database().check()).unwrap();
    world.cluster().freeze();
    let tasks = Vec::from_iter(
        traffic
            .iter()
            .cycle()
            .take(5000)
            .map(|sent| deliver(&world.fleet, sent)),
    );
    let (fleet, database) = (&world.fleet, world.database());
    let all = async {
        let outcomes = tokio::join!(
            async { fleet.challenge("a").await.map(drop) },
            async { fleet.seal_message("a", b"", b"").await.map(drop) },
            async { database.secrets().await.map(drop) },
            async { wbc_fleet::Database::connect(&world.address).await.map(drop) },
            fleet.admit(plain("new")),
            database.revoke("b"),
            database.check(),
        );
        for outcome in <[_; 7]>::from(outcomes) {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::TryAgain);
        }
        for task in tasks {
            assert!(["Database", "Busy"].contains(&task.await.unwrap()));
        }
    };
    wait(async { tokio::time::timeout(Duration::from_secs(90), all).await }).unwrap();
    world.cluster().thaw();
    world.wait_for_database();
    assert_eq!(world.verdict(&reading), "new");
}

/// Runs itself again, with a small disk of its own for its temporary folders.
#[test]
fn a_full_disk_fails_requests_and_loses_nothing() {
    if std::env::var_os("WBC_SMALL_DISK").is_some() {
        fill_the_disk(&World::sqlite());
        return Postgres::start()
            .map(World::postgres)
            .iter()
            .for_each(fill_the_disk);
    }
    let disk = tempfile::tempdir().unwrap();
    let is_root = std::os::unix::fs::MetadataExt::uid(&disk.path().metadata().unwrap()) == 0;
    let on_small_disk = |command: &[&str]| {
        let mut unshare = Command::new("unshare");
        unshare.args(if is_root {
            &["-m"][..]
        } else {
            &["-mc", "--keep-caps"]
        });
        unshare.args([
            "sh",
            "-c",
            r#"mount -t tmpfs -o size=128m tmpfs "$TMPDIR" && exec "$@""#,
            "sh",
        ]);
        unshare
            .args(command)
            .env("TMPDIR", disk.path())
            .env("WBC_SMALL_DISK", "1")
            .output()
    };
    let can_mount = on_small_disk(&["true"]).is_ok_and(|output| output.status.success());
    if wbc_testkit::run_or_say(can_mount, "a full disk, since this user cannot mount one") {
        let program = std::env::current_exe().unwrap();
        let output = on_small_disk(&[program.to_str().unwrap(), "a_full_disk"]).unwrap();
        std::io::stderr().write_all(&output.stderr).unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}

fn fill_the_disk(world: &World) {
    let mut sensor = world.sensor("sensor");
    let mut filler = tempfile::tempfile().unwrap();
    while filler.write_all(&[1; 4096]).is_ok() {}
    let mut sent = Vec::new();
    let error = loop {
        let reading = sensor.reading(b"");
        sent.push((world.verdict(&reading), reading));
        if let Err(error) = wait(world.fleet.admit(plain(&sent.len().to_string()))) {
            break error;
        }
    };
    let says_why = ["disk is full", "No space left"].map(|cause| error.to_string().contains(cause));
    assert!(
        error.kind() == ErrorKind::TryAgain && says_why.contains(&true),
        "{error}"
    );
    assert!(!world.state("sensor").is_revoked);
    let swept = wait(world.database().sweep());
    drop(filler);
    if world.cluster.is_none() {
        // A sweep that has failed leaves the connection willing to wait for another writer.
        swept.unwrap_err();
        let (mut own, fleet) = (world.own_connection(), world.fleet.clone());
        own.run("BEGIN IMMEDIATE");
        let admission = RUNTIME.spawn(async move { fleet.admit(plain("patient")).await });
        std::thread::sleep(Duration::from_millis(200));
        own.run("ROLLBACK");
        wait(admission).unwrap().unwrap();
    }
    for (first, reading) in &sent {
        let outcomes = [*first, world.verdict(reading)];
        assert!(
            [["new", "repeated"], ["Database", "new"]].contains(&outcomes),
            "{outcomes:?}"
        );
    }
    wait(world.fleet.admit(plain(&sent.len().to_string()))).unwrap();
}
