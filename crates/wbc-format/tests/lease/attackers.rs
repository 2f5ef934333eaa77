//! The attackers of "What a lease gives" in `docs/security.md`, who own the network throughout.

use wbc_format::lease::*;
use wbc_format::{End, Error, Party};

use crate::plain::Sensor;
use crate::world::*;

/// Whether the holder of this cipher key and lease secret can read or forge, at each of the two ends.
fn powers(
    world: &mut World,
    lease: &mut BoundLease<Cipher>,
    key: &[u8; 16],
    secret: Option<StoredSecret>,
) -> [bool; 4] {
    let mut stolen = world
        .registration
        .leases
        .iter()
        .find(|stored| stored.id == lease.id())
        .unwrap()
        .clone();
    stolen.binding = stolen
        .binding
        .zip(secret)
        .map(|(binding, secret)| Binding { secret, ..binding });
    let [device, server] = [End::Device, End::Server].map(|end| Forger {
        tables: cipher(SUITE, NAME, key, end),
        lease: stolen.clone(),
    });
    let (to_server, _) = world.call(lease, b"a secret");
    let stored = world
        .registration
        .leases
        .iter_mut()
        .find(|stored| stored.id == lease.id());
    let (to_device, _) = world.server.call(stored.unwrap(), "a", ID).unwrap();
    let to_device = to_device.seal(b"a secret", &mut world.rng).unwrap();
    [
        server.read(&to_server).map(drop),
        device.read(&to_device).map(drop),
        world.receive(&device.call(500, "pay", b"thief")).map(drop),
        receive(lease, &server.call(500, "pay", b"thief")).map(drop),
    ]
    .map(|outcome| {
        outcome
            .inspect_err(|error| assert_eq!(*error, Error::Unauthentic(0)))
            .is_ok()
    })
}

fn tables() -> [u8; 16] {
    *secret(1).cipher_key(SUITE, NAME).unwrap()
}

fn lease_secret(world: &World) -> Option<StoredSecret> {
    Some(world.registration.leases[0].binding.clone()?.secret)
}

/// The server's secret gives no more than the tables do.
#[test]
fn the_tables_alone_read_no_call_and_pose_as_neither_end() {
    let (mut world, phone, mut lease) = World::leased();
    for guess in [None, Some(StoredSecret::from_bytes(&[0; 32]))] {
        assert_eq!(powers(&mut world, &mut lease, &tables(), guess), [false; 4]);
    }
    let thief = Phone {
        key: SigningKey::from_seed(&[6; 32]),
        ..phone
    };
    assert_eq!(world.terms(&thief).err(), Some(Error::UnauthenticAsk));
    let join = Sensor::new(1, Counters::InMemory).start_join(&mut world);
    assert_eq!(world.join(&join), Err(Error::NotAdmitted));
    assert_eq!(world.registration.unleased(), Err(Error::NotAdmitted));
}

/// A copy of the database has the leases' secrets, and no tables.
#[test]
fn the_lease_secret_alone_does_no_better() {
    let (mut world, _, mut lease) = World::leased();
    let secret = lease_secret(&world);
    assert_eq!(powers(&mut world, &mut lease, &[0; 16], secret), [false; 4]);
}

/// A tag that fails would not help if one part's keystream were enough to read.
#[test]
fn each_byte_of_keystream_needs_both() {
    let (world, phone, _) = World::leased();
    let insider = world.insider(&phone);
    let mixed = insider.call(2, "a", &[0; 64]);
    let (reader, chunk) = CallReader::split(&mixed);
    let (text, tag) = chunk.split_at(64);

    // The format's `n`, and the lease's part of the keystream, from the description.
    let data = &reader.taken()[0][8..];
    let context = blake3::derive_key("wbc 1 stream", &[reader.header().bytes(), data].concat());
    let mut keys = [0; 64];
    blake3::Hasher::new_keyed(&context)
        .update(&[0; 8])
        .finalize_xof()
        .fill(&mut keys);
    let n = blake3::keyed_hash(&keys.as_chunks().0[1], tag);
    let material = [
        &insider.lease.id[..],
        &[0],
        lease_secret(&world).unwrap().as_bytes(),
    ]
    .concat();
    let k = blake3::derive_key("wbc 3 lease key", &material);
    let key = blake3::keyed_hash(&k, &[&[0], &n.as_bytes()[..]].concat());
    let mut lease_part = [0; 64];
    wbc_core::counter_mode::apply_aes256(
        wbc_core::Backend::detect(),
        key.as_bytes(),
        &[0; 16],
        &mut lease_part,
    );
    let mut suite_part: [u8; 64] = std::array::from_fn(|i| match i % 16 {
        0 | 14 => 0,
        15 => i as u8 / 16,
        place => n.as_bytes()[place - 1],
    });
    insider
        .tables
        .cipher()
        .block_cipher()
        .unwrap()
        .encrypt_bytes(&mut suite_part)
        .unwrap();
    assert!(text != lease_part && text != suite_part);
    wbc_core::xor_into(&mut lease_part, &suite_part);
    assert_eq!(text, lease_part);
}

#[test]
fn the_tables_and_a_memory_dump_give_that_lease_until_it_ends() {
    let (mut world, mut phone, mut dumped) = World::leased();
    let (secret, thief) = (lease_secret(&world), world.insider(&phone));
    assert_eq!(
        powers(&mut world, &mut dumped, &tables(), secret.clone()),
        [true; 4]
    );
    let mut next = world.lease(&mut phone).unwrap();
    assert_eq!(powers(&mut world, &mut next, &tables(), secret), [false; 4]);
    world.wait(3600);
    assert_eq!(
        world.receive(&thief.call(501, "pay", b"")).err(),
        Some(Error::NoLease)
    );
}

#[test]
fn the_device_key_without_the_tables_confirms_nothing_but_can_lock_the_name() {
    let (mut world, mut phone, mut lease) = World::leased();
    world.rotate(2).unwrap();
    let mut thief = Phone {
        files: vec![delivered(SUITE, NAME, 9)],
        ..phone.clone()
    };
    thief.state.expects_tables = true;
    assert_eq!(
        world.terms(&thief).unwrap().due(),
        Due::Rotation,
        "and so no cipher key"
    );
    let confirm = world.insider(&thief).call(1, "wbc/confirm", b"");
    assert_eq!(world.reserved(&confirm), Err(Error::Unauthentic(0)));
    world.lease(&mut phone).unwrap();

    thief.state.last = 0;
    let asked = world.ask(&thief);
    assert_eq!(world.answer(asked.as_bytes()), Ok(Outcome::Clone));
    assert_eq!(world.ping(&mut lease), Err(Error::NoLease));
}

/// So does code on the device during an enrolment.
#[test]
fn the_device_key_gets_a_whole_table_while_an_admissions_offer_is_open() {
    let (mut world, thief) = World::with_phone(Admission::Offer);
    let mut terms = world.terms(&thief).unwrap();
    let expected = secret(1)
        .cipher_key(SUITE, terms.tables().device())
        .unwrap();
    assert_eq!(*terms.take_cipher_key().unwrap(), expected);
}

#[test]
fn a_clone_is_caught_at_the_real_devices_next_ask_and_both_stop() {
    let (mut world, mut phone, mut past) = World::leased();
    let mut thief = phone.clone();
    // He can claim any number, and still cannot hide.
    thief.state.last = u64::MAX;
    let mut stolen = world.lease(&mut thief).unwrap();
    world.ping(&mut stolen).unwrap();
    let his_secret = world
        .insider(&thief)
        .lease
        .binding
        .map(|binding| binding.secret);
    assert_eq!(
        powers(&mut world, &mut past, &tables(), his_secret),
        [false; 4]
    );
    let pending = world.pending(&mut thief);

    let asked = world.ask(&phone);
    assert_eq!(world.answer(asked.as_bytes()), Ok(Outcome::Clone));
    assert_eq!(world.ping(&mut stolen), Err(Error::NoLease));
    assert_eq!(
        world.confirm(&mut thief, pending).err(),
        Some(Error::NoLease)
    );
    assert_eq!(
        [world.lease(&mut thief).err(), world.lease(&mut phone).err()],
        [Some(Error::Locked); 2]
    );
    assert_eq!(world.registration.licensed(), Err(Error::Locked));
    let mut readmitted = world.admit(Admission::Offer);
    world.lease(&mut readmitted).unwrap();
}

/// A limit of the protocol, which the manual states: each of his asks voids the real device's challenge.
#[test]
fn a_clone_that_keeps_asking_holds_the_alarm_off() {
    let (mut world, phone, _) = World::leased();
    let mut thief = phone.clone();
    let mut stolen = world.lease(&mut thief).unwrap();
    for _ in 0..3 {
        let real = world.ask(&phone);
        drop(world.terms(&thief).unwrap());
        assert_eq!(world.answer(real.as_bytes()), Err(Error::Challenge));
        world.ping(&mut stolen).unwrap();
    }
}

#[test]
fn whoever_can_write_to_the_database_can_admit_himself() {
    let (mut world, _, _) = World::leased();
    let mut thief = world.admit(Admission::Offer);
    let mut lease = world.lease(&mut thief).unwrap();
    world.ping(&mut lease).unwrap();
}

/// A server of the attacker's own, with the anchor's key and the device's public one.
fn impostor(phone: &Phone, admission: Admission) -> World {
    let mut impostor = World::new();
    impostor.use_ring(&[9]);
    let (key, rng) = (phone.key.public_key(), &mut impostor.rng);
    (impostor
        .registration
        .admit(&key, admission, SUITE, secret(9).id(), START, rng))
    .unwrap();
    impostor
}

#[test]
fn the_anchors_key_takes_over_a_device_only_while_it_enrols() {
    let (mut world, mut phone) = World::with_phone(Admission::Offer);
    let mut fooled = phone.clone();
    let mut server = impostor(&phone, Admission::Offer);
    let mut lease = server.lease(&mut fooled).unwrap();
    server.ping(&mut lease).unwrap();

    world.lease(&mut phone).unwrap();
    assert_eq!(
        impostor(&phone, Admission::Offer).terms(&phone).err(),
        Some(Error::UnexpectedTables)
    );
    let terms = impostor(&phone, Admission::Delivered)
        .terms(&phone)
        .unwrap();
    assert!(terms.with_tables(phone.files[0].clone()).is_err());
}

#[test]
fn the_anchors_key_can_make_a_device_lock_itself() {
    let (mut world, mut phone, _) = World::leased();
    // The key id is public. Only to have it does this impostor use the true secret.
    let mut server = impostor(&phone, Admission::Delivered);
    server.use_ring(&[1]);
    server.registration.tables = world.registration.tables.clone();
    server.wait(-1000);
    drop(server.pending(&mut phone));
    let asked = world.ask(&phone);
    assert_eq!(world.answer(asked.as_bytes()), Ok(Outcome::Clone));
}

#[test]
fn a_plain_lease_does_nothing_against_a_thief_with_the_key() {
    let (mut world, mut sensor) = World::with_sensor(Counters::InMemory);
    let mut thief = Sensor::new(1, Counters::InMemory);
    thief.join(&mut world).unwrap();
    world.use_ring(&[2, 1]);
    thief.take_key(&world.new_key().unwrap()).unwrap();
    thief.join(&mut world).unwrap();
    assert_eq!(sensor.join(&mut world), Err(Error::UnauthenticJoin));
}
