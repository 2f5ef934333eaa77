//! Licences that end.

use std::io::{Cursor, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use wbc::{Endpoint, Error, FormatError, Licence, Tables};
use wbc_format::envelope::{Issuer, Summary, Unpacker};
use wbc_format::{RangeOpener, Secret, Transform};
use wbc_testkit::{Salt, vector_file};

use crate::{counting, device, ends_of, key};

const END: u64 = 1_800_086_400;

/// The next plaintext, which stays unconsumed.
fn next(unpacker: &mut Unpacker, content: &[u8]) -> Result<Vec<u8>, FormatError> {
    while unpacker.ready()?.is_empty()
        && let Some(wanted) = unpacker.wanted()
    {
        unpacker.feed(&content[wanted.start as usize..wanted.end as usize])?;
    }
    unpacker.ready().map(Vec::from)
}

fn first_chunk_at(
    now: u64,
    end: &Endpoint,
    [content, licence, name]: [&[u8]; 3],
) -> Result<Vec<u8>, FormatError> {
    let unpacker =
        (end.shared()).unpacker_with_clock(licence, name, content.len() as u64, move || now);
    next(&mut unpacker?, content)
}

/// A device, a content of 600 bytes named `film`, and a licence until `end`.
fn licensed(end: SystemTime) -> (wbc::DeviceKey, Vec<u8>, Vec<u8>) {
    let mut writer = key().pack(Vec::new(), b"film").unwrap();
    writer.write_all(&counting(600)).unwrap();
    let (tv, content) = (device("aes-128", "tv", 0), writer.finish().unwrap());
    let checked = key().content(Cursor::new(&content), b"film").unwrap();
    let licence = checked.licence_until(&tv, end).unwrap();
    (tv, content, licence)
}

#[test]
fn the_vectors_pass() {
    let mut records = wbc_testkit::records("formats-3");
    records.retain(|record| record.text("kind") == "ending licence");
    assert!(!records.is_empty());
    for record in records {
        let [content, licence, name] =
            ["content", "licence", "content_name"].map(|field| record.bytes(field));
        let until: u64 = record.parsed("end");
        let secret = record.text("key_line").split(':').nth(2).unwrap();
        let secret = Secret::from_bytes(&hex::decode(secret).unwrap().try_into().unwrap());
        let summary = Summary::read(content.len() as u64, |offset, buffer| {
            (&content[offset as usize..])
                .read_exact(buffer)
                .map_err(Error::from)
        });
        let issuer = Issuer::new(&secret, &summary.unwrap(), &name).unwrap();
        for end in ends_of(&record) {
            let salt = &mut Salt(record.array("licence_salt"));
            assert_eq!(issuer.licence(&end, Some(until), salt).unwrap(), licence);
            let at = |now| first_chunk_at(now, &end, [&content, &licence, &name]);
            assert_eq!(at(until - 1), Ok(counting(record.parsed("length"))));
            assert_eq!(at(until), Err(FormatError::LicenceEnded(until)));
        }
    }
}

#[test]
fn the_frozen_licence_opens_until_its_end() {
    let tables = Tables::from_bytes(vector_file("format-1/space-8.tables")).unwrap();
    let content = vector_file("format-2/film.content");
    let licence = vector_file("format-3/space-8.ending-licence");
    let at = |now| first_chunk_at(now, &tables, [&content, &licence, b"film"]);
    assert_eq!(at(END - 1), Ok(counting(256)));
    assert_eq!(at(END), Err(FormatError::LicenceEnded(END)));
}

#[test]
fn an_open_reader_stops_at_the_end_even_within_a_chunk() {
    let (tv, content, licence) = licensed(UNIX_EPOCH + Duration::from_millis(END * 1000 + 999));
    let now = Arc::new(AtomicU64::new(END - 1));
    let clock = Arc::clone(&now);
    let clock = move || clock.load(Ordering::SeqCst);
    let unpacker =
        (tv.shared()).unpacker_with_clock(&licence, b"film", content.len() as u64, clock);
    let mut unpacker = unpacker.unwrap();
    assert_eq!(next(&mut unpacker, &content), Ok(counting(600)));
    unpacker.consume(10);
    now.store(END, Ordering::SeqCst);
    let ended = Err(FormatError::LicenceEnded(END));
    assert_eq!(next(&mut unpacker, &content), ended);
    assert!(!unpacker.is_finished());
    unpacker.select(0..5);
    assert_eq!(next(&mut unpacker, &content), ended);
}

#[test]
fn a_reader_with_no_clock_refuses_any_end() {
    let (tv, content, licence) = licensed(SystemTime::now() + Duration::from_secs(1 << 30));
    let grant = Licence::parse(&licence).unwrap().open(&*tv, b"film");
    let unpacker = Unpacker::new(grant.unwrap(), content.len() as u64, None);
    assert_eq!(unpacker.unwrap_err(), FormatError::NoClock);
}

#[test]
fn the_system_clock_is_the_default() {
    let (now, day) = (SystemTime::now(), Duration::from_secs(86_400));
    for (end, has_ended) in [(now + day, false), (now, true), (UNIX_EPOCH - day, true)] {
        let (tv, content, licence) = licensed(end);
        let on_device = (tv.shared()).unpacker(&licence, b"film", content.len() as u64);
        assert_eq!(on_device.is_err(), has_ended);
        match tv.unpack(Cursor::new(content), &licence, b"film") {
            Ok(mut reader) if !has_ended => assert_eq!(reader.read(&mut [0; 999]).unwrap(), 600),
            Err(Error::Format(FormatError::LicenceEnded(_))) if has_ended => {}
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn the_end_can_be_neither_changed_nor_cut_off() {
    let (tv, content, licence) = licensed(UNIX_EPOCH + Duration::from_secs(END));
    let open = |licence: &[u8]| first_chunk_at(0, &tv, [&content, licence, b"film"]);
    assert!(open(&licence).is_ok());
    for at in 0..licence.len() {
        let mut changed = licence.clone();
        changed[at] ^= 1;
        assert!(open(&changed).is_err() && open(&licence[..at]).is_err());
    }
    let tag = licence.len() - 32;
    let endless = [&licence[..tag - 8], &licence[tag..]].concat();
    assert_eq!(open(&endless), Err(FormatError::UnauthenticLicence));
}
