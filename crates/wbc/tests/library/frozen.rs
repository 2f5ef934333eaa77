//! Files written by releases. They must open for good: never make them again.

use std::io::{Cursor, Read};

use wbc::message::{MemoryStore, RecordStore, Slot, Toward};
use wbc::{Cipher, Key, Options, Party, Suite, Tables};

use crate::{counting, table_file};

fn frozen(name: &str) -> Vec<u8> {
    wbc_testkit::vector_file(&format!("format-1/{name}"))
}

#[test]
fn the_key_opens_a_file_of_every_suite() {
    let key = Key::read(&frozen("server.key")[..]).unwrap();
    let suites = Cipher::all().filter_map(|cipher| Suite::try_from(cipher).ok());
    for suite in suites.chain("warx-r10".parse()) {
        let server = key.device_with("frozen/1", suite, &Options::new()).unwrap();
        assert_eq!(
            server
                .open(&frozen(&format!("{suite}.wbc")), b"frozen")
                .unwrap(),
            counting(600),
            "{suite}"
        );
    }
}

#[test]
fn the_tables_open_their_files_and_are_what_the_key_compiles_to() {
    let key = Key::read(&frozen("server.key")[..]).unwrap();
    for (suite, inverse) in [
        ("space-8", false),
        ("spnbox-8", true),
        ("wem-8", false),
        ("warx-r10", false),
    ] {
        let file = frozen(&format!("{suite}.tables"));
        let tables = Tables::read(&file[..]).unwrap();
        assert_eq!(
            tables
                .open(&frozen(&format!("{suite}.wbc")), b"frozen")
                .unwrap(),
            counting(600)
        );
        let options = Options::new().inverse_tables(inverse);
        assert!(
            file == table_file(
                &key.device_with("frozen/1", tables.suite(), &options)
                    .unwrap()
            ),
            "{suite}"
        );
    }
}

#[test]
fn the_ring_and_the_tables_open_what_was_added_to_format_1() {
    let later = |name: &str| frozen(&format!("../format-2/{name}"));
    let ring = Key::read(&later("ring.key")[..]).unwrap();
    let service = wbc::Service::with_access_policy(ring.clone(), |_| {
        Ok(Some(
            wbc::Access::new()
                .suite("bigkey-1m".parse()?)
                .suite("space-8".parse()?),
        ))
    });
    let big_key = Tables::read(&later("bigkey-1m.tables")[..]).unwrap();
    assert!(later("bigkey-1m.tables") == table_file(&ring.device("frozen/1").unwrap()));
    assert_eq!(
        big_key.open(&later("bigkey-1m.wbc"), b"frozen").unwrap(),
        counting(600)
    );
    assert_eq!(
        service.open(&frozen("space-8.wbc"), b"frozen").unwrap().1,
        counting(600)
    );
    let content = ring
        .content(Cursor::new(later("film.content")), b"film")
        .unwrap();
    assert_eq!(content.plaintext_len(), 70_000);

    for tables in [
        big_key,
        Tables::read(&frozen("space-8.tables")[..]).unwrap(),
    ] {
        let of_suite = |ending| later(&format!("{}.{ending}", tables.suite()));
        let mut film = Vec::new();
        let reader = tables.unpack(
            Cursor::new(later("film.content")),
            &of_suite("licence"),
            b"film",
        );
        reader.unwrap().read_to_end(&mut film).unwrap();
        assert!(film == counting(70_000));

        let (at_device, at_server) = (MemoryStore::new(), MemoryStore::new());
        tables.start_records(&at_device).unwrap();
        tables.start_records(&at_server).unwrap();
        let received = tables.open_compact(&at_device, &of_suite("to-device"), b"frozen");
        assert_eq!(received.unwrap(), counting(20));
        let record = (&at_device).load(Slot::new(tables.identity(), Toward::Device));
        assert_eq!(record.unwrap().unwrap()[..], of_suite("record"));
        let received =
            service.open_compact(&at_server, "frozen/1", &of_suite("to-server"), b"frozen");
        assert_eq!(received.unwrap().1, counting(20));
    }
}
