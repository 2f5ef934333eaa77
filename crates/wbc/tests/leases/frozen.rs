//! Messages that a release made. They must be taken for good: never make them again.

use std::sync::Arc;

use wbc::lease::*;
use wbc::message::TagLen;
use wbc::{Key, Tables};
use wbc_testkit::{Salt, vector_file};

use crate::pair::stored;

const NAME: &str = "frozen/1";
const TIME: u64 = 1_800_000_000;
const ID: CallId = CallId([4; 16]);

fn message(name: &str) -> Vec<u8> {
    vector_file(&format!("format-3/{name}"))
}

fn key(name: &str) -> Key {
    Key::read(&vector_file(name)[..]).unwrap()
}

fn counting(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

fn clock() -> Clock {
    Clock::new(|| TIME)
}

/// With the challenge key that the frozen handshakes began from.
fn registration(change: impl FnOnce(&mut Registration)) -> Registration {
    let mut registration = Registration::new(NAME, &mut SysRng).unwrap();
    change(&mut registration);
    registration.challenge_key = StoredSecret::from_bytes(&[1; 32]);
    registration
}

#[test]
fn a_bound_lease_with_its_calls() {
    let (ring, anchors) = (key("format-1/server.key"), key("format-3/anchor.key"));
    let (device_key, secret) = (SigningKey::from_seed(&[2; 32]), ring.secret_id());
    let server = server(ring, Some(&anchors), clock()).unwrap();
    let mut registration = registration(|new| {
        (new.admit(
            &device_key.public_key(),
            Admission::Delivered,
            "space-8",
            secret,
            TIME,
            &mut SysRng,
        ))
        .unwrap();
    });
    let (challenge, anchor) = (
        server.challenge(NAME, Some(&registration)),
        anchor(&anchors).unwrap(),
    );
    let (state, rng) = (DeviceState::DELIVERED, &mut Salt([3; 32]));
    let handshake = Handshake::new(NAME, &anchor, &challenge, state, clock(), rng).unwrap();
    let signature = device_key.sign(handshake.to_sign());
    let asked = handshake.signed(&signature).unwrap();
    let outcome = server.ask(&mut registration, &message("bound.ask"), &mut SysRng);
    assert!(matches!(outcome, Ok(Outcome::Answer(_))));

    let terms = asked.open(&message("bound.answer")).unwrap();
    let tables = Tables::from_bytes(vector_file("format-1/space-8.tables")).unwrap();
    let mut confirming = stored(terms.with_tables(device(&tables)).unwrap());
    let made = confirming.confirm(&mut Salt([4; 32])).unwrap();
    // The server goes on from the lease that it stored then.
    let pending = &mut registration.leases[0];
    pending.id = CallReader::split(&made).0.claim().unwrap().lease();
    let secret = message("bound.secret").try_into().unwrap();
    pending.binding.as_mut().unwrap().secret = StoredSecret::from_bytes(&secret);
    let outcome = server.reserved_call(&mut registration, &message("bound.confirm"), &mut SysRng);
    assert!(matches!(outcome, Ok(Outcome::Answer(_))));
    let mut lease = stored(confirming.open(&message("bound.confirmed")).unwrap());

    let (_, awaited) = lease.call("frozen", ID).unwrap();
    let (call, held) = (message("bound.call"), &mut registration.leases[0]);
    let (reader, chunks) = CallReader::split(&call);
    let claimed = server
        .open_call(held, reader.claim().unwrap().head)
        .unwrap();
    let call = claimed.open(reader.header(), chunks).unwrap();
    let proof = call.proof();
    let (body, _) = call.release(held.accept(proof, TIME).unwrap()).unwrap();
    assert_eq!(body, counting(600));
    assert_eq!(awaited.open(&message("bound.reply")).unwrap(), counting(20));
    let window = Window::from_bytes(&message("bound.window").try_into().unwrap());
    assert_eq!(window, held.traffic.window);
}

#[test]
fn a_plain_lease_with_its_messages_and_a_new_key() {
    let (ring, old) = (key("format-2/ring.key"), key("format-1/server.key"));
    let exported = |key: &Key| {
        let device = key.device_with(NAME, "aes-128".parse().unwrap(), &wbc::Options::new());
        *device.unwrap().export().unwrap()
    };
    let aes = wbc_core::Aes128::new(&exported(&old));
    let cipher = Arc::new(wbc_device::Endpoint::new("aes-128", NAME, aes).unwrap());
    let server = server(ring.clone(), None, clock()).unwrap();
    let mut registration = registration(|new| {
        (new.register(Kind::Plain, "aes-128", old.secret_id(), &mut SysRng)).unwrap()
    });
    let mut lease = PlainLease::new(TagLen::default(), Counters::InMemory);
    let challenge = server.challenge(NAME, Some(&registration));
    let join = lease
        .join(&*cipher, &challenge, &mut Salt([3; 32]))
        .unwrap();
    assert_eq!(join[..], message("plain.join"));
    let joined = server.join(&mut registration, &join, &mut SysRng).unwrap();
    assert_eq!(joined[..], message("plain.joined"));
    lease.joined(&*cipher, NoRecords, &joined).unwrap();

    let opened = server.open_message(
        &registration.leases[0],
        &message("plain.to-server"),
        b"frozen",
    );
    assert_eq!(opened.unwrap().1, counting(20));
    let (command, buffer) = (message("plain.to-device"), &mut [0; 20]);
    let opened = lease.open_message(&*cipher, NoRecords, &command, b"frozen", buffer);
    assert_eq!(opened.unwrap(), counting(20));
    let new = lease
        .open_new_key(&*cipher, NoRecords, &message("plain.new-key"))
        .unwrap();
    let mut key = [new.pad_input()];
    wbc_core::BlockCipher::encrypt_batch(cipher.get_ref(), &mut key);
    wbc_core::xor_into(&mut key[0], &new.padded_key);
    assert_eq!(key, [exported(&ring)]);
}

#[test]
fn each_message_is_recognised_and_described() {
    for (name, field) in [
        ("bound.ask", ("name", NAME)),
        ("bound.call", ("route", "frozen")),
    ] {
        let fields = describe(&message(name)).unwrap().unwrap();
        assert!(fields.contains(&(field.0, field.1.into())), "{fields:?}");
        assert!(describe(&message(name)[..40]).is_err());
    }
    let [ask, answer] =
        ["bound.ask", "bound.answer"].map(|name| describe(&message(name)).unwrap().unwrap());
    assert!(ask.contains(&answer[0]));
    assert_eq!(describe(&message("bound.reply")).unwrap(), None);
}
