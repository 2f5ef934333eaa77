//! Bound devices and their calls.

use std::io::{Cursor, Write};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use wbc::Key;
use wbc_fleet::{Accepted, Admission, Admit, Fleet};

use crate::world::{World, anchor, code, copy_folder, secret, suite, wait};

on_both_databases!(
    a_call_is_accepted_once_by_any_instance_and_a_forgery_uses_no_counter,
    an_ended_lease_is_refused_and_then_deleted,
    a_clone_locks_the_name_until_a_new_admission,
    a_clone_that_asks_in_a_loop_cannot_hold_off_the_alarm,
    revoking_stops_even_a_call_that_is_under_way,
    a_new_first_line_moves_a_phone_and_its_licences,
);

fn a_call_is_accepted_once_by_any_instance_and_a_forgery_uses_no_counter(world: World) {
    let (phone, twin) = (world.phone("phone"), world.twin());
    let long = vec![7; 300_000];
    assert!(phone.device.call("echo", &long).unwrap().body == long);
    assert_eq!(twin.replay(&phone.tap().last), "Replayed");

    let [first, second] = [b"1", b"2"].map(|body| phone.held_call(body));
    let mut forged = first.clone();
    *forged.last_mut().unwrap() ^= 1;
    assert_eq!(world.replay(&forged), "Unauthentic");
    assert_eq!(
        [twin.replay(&second), world.replay(&second)],
        ["ok", "Replayed"]
    );
    let Ok(Accepted::Call(call)) = wait(world.fleet.accept_call(&first[..])) else {
        panic!("a call that was overtaken is still new");
    };
    assert_eq!((&*call.name, &*call.route), ("phone", "held"));
    assert_eq!([twin.app("phone").ping(), phone.ping()], ["ok"; 2]);
}

fn an_ended_lease_is_refused_and_then_deleted(world: World) {
    let (phone, mut sensor) = (world.phone("phone"), world.sensor("sensor"));
    let call = phone.held_call(b"");
    world.pass(3599);
    assert_eq!(wait(world.database().sweep()).unwrap(), 0);
    world.pass(1);
    assert_eq!(world.replay(&call), "NoLease");
    assert_eq!(wait(world.database().sweep()).unwrap(), 1);
    assert_eq!(world.own_connection().count("wbc_leases"), 1);
    assert_eq!([phone.ping(), phone.ping()], ["LeaseLost", "ok"]);
    assert_eq!(world.verdict(&sensor.reading(b"")), "new");
}

fn a_clone_locks_the_name_until_a_new_admission(world: World) {
    world.phone("phone");
    let stolen = world.folder.path().join("stolen");
    copy_folder(&world.folder.path().join("phone"), &stolen);
    let (thief, owner) = (world.app_in("phone", &stolen), world.twin().app("phone"));
    assert_eq!(thief.ping(), "ok");
    assert!(owner.ping() != "ok" && thief.ping() != "ok");
    assert_eq!(owner.tap().refusals, ["Clone", "Locked"]);
    assert!(world.state("phone").is_locked);
    assert_eq!(
        code(wait(world.fleet.licence("phone", &film().1, None))),
        "Locked"
    );
    let key = world.state("phone").public_key.unwrap();
    let again = Admit::bound("phone", suite("space-8"), key, Admission::Offer).replacing(true);
    assert_eq!(code(wait(world.fleet.admit(again))), "KeyUsedBefore");

    assert_eq!(world.phone("phone").ping(), "ok");
    assert!(thief.ping() != "ok" && !world.state("phone").is_locked);
}

fn a_clone_that_asks_in_a_loop_cannot_hold_off_the_alarm(world: World) {
    let _same: Fleet = world.fleet.clone().with_ask_burst(3.try_into().unwrap());
    world.phone("phone");
    let stolen = world.folder.path().join("stolen");
    copy_folder(&world.folder.path().join("phone"), &stolen);
    let ask = || {
        let thief = world.app_in("phone", &stolen);
        thief.ping();
        thief.tap().refusals.first().copied()
    };
    let refused = Some("TooManyAsks");
    assert_eq!([ask(), ask(), ask()], [None, None, refused]);
    world.pass(5);
    assert_eq!([ask(), ask()], [None, refused]);
    assert_eq!(world.phone("another").ping(), "ok");
    world.app("phone").ping();
    assert!(world.state("phone").is_locked);
}

fn revoking_stops_even_a_call_that_is_under_way(world: World) {
    let phone = world.phone("phone");
    let (long, short) = (phone.held_call(&vec![0; 40 << 16]), phone.held_call(b""));
    let Ok(Accepted::Call(mut call)) = wait(world.fleet.accept_call(&long[..])) else {
        panic!("the call is new");
    };
    wait(world.twin().database().revoke("phone")).unwrap();
    assert_eq!(world.replay(&short), "NoLease");
    assert!(phone.ping() != "ok" && world.state("phone").is_revoked);
    let mut chunk = vec![0; 1 << 16];
    let error = loop {
        std::thread::sleep(Duration::from_secs(1));
        match wait(call.body.read_exact(&mut chunk)) {
            Ok(_) => {}
            Err(error) => break error,
        }
    };
    assert_eq!(wbc::Error::from(error).code(), "NoLease");
    assert_eq!(code(wait(world.database().revoke("nobody"))), "UnknownName");
}

fn film() -> (Vec<u8>, wbc::Content) {
    let mut writer = secret(9).pack(Vec::new(), b"film").unwrap();
    writer.write_all(b"scene").unwrap();
    let packed = writer.finish().unwrap();
    let content = secret(9).content(Cursor::new(&packed), b"film").unwrap();
    (packed, content)
}

fn a_new_first_line_moves_a_phone_and_its_licences(world: World) {
    let (phone, (packed, content)) = (world.phone("phone"), film());
    world.phone("asleep");
    let licence = || wait(world.fleet.licence("phone", &content, None)).unwrap();
    let opens = |licence: &[u8]| {
        let device = world.app("phone").device;
        device
            .unpacker(licence, b"film", packed.len() as u64)
            .is_ok()
    };
    let set_ring = |ring: &[u8]| {
        let ring = Key::ring(ring.iter().copied().map(secret)).unwrap();
        world.fleet.set_keys(ring, Some(&anchor())).unwrap();
    };
    set_ring(&[2, 1]);
    let old_licence = licence();
    assert!(phone.ping() == "ok" && opens(&old_licence));
    assert_eq!(world.devices_on([1, 2]), [2, 0]);

    assert_eq!(world.app("phone").ping(), "ok");
    assert_eq!(world.devices_on([1, 2]), [1, 1]);
    // Its next handshake deletes the old tables.
    assert_eq!(world.app("phone").ping(), "ok");
    assert!(opens(&licence()) && !opens(&old_licence));

    set_ring(&[2]);
    wait(world.fleet.rotate("phone", Some(suite("bigkey-1m")))).unwrap();
    assert_eq!(world.app("phone").ping(), "ok");
    assert_eq!(world.state("phone").tables.unwrap().suite, "bigkey-1m");
    assert!(world.app("asleep").ping() != "ok");
    assert!(world.fleet.set_keys(anchor(), Some(&anchor())).is_err());
    assert_eq!(world.fleet.ring().secret_id(), secret(2).secret_id());
}

#[test]
fn a_deleted_lease_s_secret_is_in_none_of_sqlite_s_files() {
    let world = World::sqlite();
    world.phone("phone");
    let secret = world
        .own_connection()
        .bytes("SELECT secret FROM wbc_leases");
    let is_on_disk = || {
        let read = |name| std::fs::read(world.folder.path().join(name)).unwrap();
        let files = ["fleet.db", "fleet.db-wal"].map(read).concat();
        files.windows(secret.len()).any(|bytes| bytes == secret)
    };
    assert!(is_on_disk());
    world.pass(3600);
    wait(world.database().sweep()).unwrap();
    assert!(!is_on_disk());
}
