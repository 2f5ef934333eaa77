//! The device alone, on the frozen files. The `wbc` crate runs the vectors through this one.
#![cfg(all(
    feature = "space",
    feature = "spnbox",
    feature = "wem",
    feature = "bigkey",
    feature = "envelope"
))]

use std::ops::Range;

use wbc_device::{
    ChunkSize, Error, FileKind, LoadOptions, Party, RangeOpener, StoredTables, Tables, Transform,
    opener, range_opener, sealer, verify_stored,
};
use wbc_testkit::{backends, rng};

const AD: &[u8] = b"frozen";

fn file(name: &str) -> Vec<u8> {
    wbc_testkit::vector_file(&format!("format-{name}"))
}

fn phone() -> Tables<Vec<u8>> {
    Tables::load(file("1/space-8.tables")).unwrap()
}

fn counting(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

fn keep(output: &mut Vec<u8>) -> impl FnMut(&[u8]) -> Result<(), Error> {
    |bytes| {
        output.extend(bytes);
        Ok(())
    }
}

/// The range, and each fetch that it took from a `source` that may be cut short.
fn fetched(
    opener: &mut impl RangeOpener,
    source: &[u8],
    range: Range<u64>,
) -> Result<(Vec<u8>, Vec<Range<u64>>), Error> {
    let (mut plaintext, mut fetches) = (Vec::new(), Vec::new());
    opener.select(range);
    while let Some(wanted) = opener.wanted() {
        let Some(bytes) = source.get(wanted.start as usize..wanted.end as usize) else {
            break;
        };
        opener.push(bytes, keep(&mut plaintext))?;
        fetches.push(wanted);
    }
    opener.push_last(b"", keep(&mut plaintext))?;
    assert!(opener.is_finished());
    Ok((plaintext, fetches))
}

mod frozen {
    use super::*;

    #[test]
    fn every_table_opens_its_stream_on_every_back_end_copied_or_in_place() {
        for suite in [
            "1/space-8",
            "1/spnbox-8",
            "1/wem-8",
            "1/warx-r10",
            "2/bigkey-1m",
        ] {
            let [tables, sealed] =
                ["tables", "wbc"].map(|ending| file(&format!("{suite}.{ending}")));
            for (backend, in_place) in backends()
                .into_iter()
                .flat_map(|backend| [(backend, true), (backend, false)])
            {
                let options = LoadOptions::new().backend(backend).in_place(in_place);
                let device = Tables::load_with(&tables[..], options).unwrap();
                assert_eq!(
                    (device.identity().suite(), device.identity().device()),
                    (&suite[2..], "frozen/1")
                );
                assert_eq!(device.open(&sealed, AD).unwrap(), counting(600));
            }
        }
    }

    #[test]
    fn a_content_names_the_bytes_that_a_range_needs() {
        let content = file("2/film.content");
        let mut film = phone()
            .unpacker(&file("2/space-8.licence"), b"film", content.len() as u64)
            .unwrap();
        let mut fetch = |range: Range<u64>| {
            let (plaintext, fetches) = fetched(&mut film, &content, range.clone()).unwrap();
            assert!(plaintext == counting(70_000)[range.start as usize..range.end as usize]);
            fetches
                .iter()
                .map(|fetch| fetch.end - fetch.start)
                .collect::<Vec<_>>()
        };
        // The header, the end, a page and a box; then boxes alone; then on into the second group.
        assert_eq!(fetch(300..310), [58, 64 + 40, 8192, 272]);
        assert_eq!(fetch(256..768), [2 * 272]);
        assert_eq!(fetch(65_535..70_000), [272, 18 * 32, 17 * 272 + 128]);
        assert_eq!(
            fetched(&mut film, &content, 0..70_001),
            Err(Error::RangePastEnd {
                end: 70_001,
                len: 70_000
            })
        );
        assert_eq!(
            fetched(&mut film, &content[..999], 0..9),
            Err(Error::ContentLength)
        );
        assert_eq!(fetched(&mut film, &content, 0..3).unwrap().0, [0, 1, 2]);
    }
}

#[test]
fn a_stream_needs_no_heap_and_takes_any_pieces() {
    let (phone, chunk_size) = (phone(), ChunkSize::new(256).unwrap());
    for piece_len in [1, 77, 1000] {
        let (mut sealed, mut opened) = (Vec::new(), Vec::new());
        let mut sealer = sealer(&phone, chunk_size, AD, &mut rng(0), [0; 320]).unwrap();
        for piece in counting(900).chunks(piece_len) {
            sealer.push(piece, keep(&mut sealed)).unwrap();
        }
        sealer.push_last(b"", keep(&mut sealed)).unwrap();
        assert_eq!(
            sealed,
            phone
                .seal(chunk_size, &counting(900), AD, &mut rng(0))
                .unwrap()
        );
        let mut opener = opener(&phone, AD, [0; 320]);
        for piece in sealed.chunks(piece_len) {
            opener.push(piece, keep(&mut opened)).unwrap();
        }
        assert!(!opener.is_finished());
        opener.push_last(b"", keep(&mut opened)).unwrap();
        assert_eq!(opened, counting(900));
    }
}

#[test]
fn a_message_fits_its_stated_length_and_a_refused_one_leaves_nothing() {
    let (phone, chunk_size) = (phone(), ChunkSize::default());
    for len in [0, 64, 65_536, 300_000] {
        let sealed_len = phone
            .geometry(chunk_size)
            .unwrap()
            .sealed_len(len as u64)
            .unwrap() as usize;
        let (mut sealed, mut opened) = (vec![0; sealed_len], vec![0; len]);
        let seal_into =
            |buffer| phone.seal_into(chunk_size, &counting(len), AD, &mut rng(0), buffer);
        let mut short = vec![0; sealed_len - 1];
        assert_eq!(seal_into(&mut short), Err(Error::ShortBuffer(sealed_len)));
        assert_eq!(seal_into(&mut sealed), Ok(sealed_len));
        assert_eq!(phone.open_into(&sealed, AD, &mut opened), Ok(len));
        assert!(opened == counting(len));
        sealed[sealed_len - 1] ^= 1;
        opened.fill(0);
        assert_eq!(
            phone.open_into(&sealed, AD, &mut opened),
            Err(Error::Unauthentic(len as u64 >> 16))
        );
        assert!(opened.iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_range_takes_one_fetch_for_the_header_and_one_for_its_chunks() {
    let (phone, sealed) = (phone(), file("1/space-8.wbc"));
    let mut ranges = range_opener(&phone, AD, sealed.len() as u64, Vec::new());
    assert_eq!(
        fetched(&mut ranges, &sealed[..9], 0..1),
        Err(Error::NotThisKind(FileKind::Sealed))
    );
    let mut of_another_key = sealed.clone();
    of_another_key[30] ^= 1;
    assert_eq!(
        fetched(&mut ranges, &of_another_key, 0..1),
        Err(Error::KeyMismatch)
    );
    assert_eq!(
        fetched(&mut ranges, &sealed, 300..303),
        Ok((vec![49, 50, 51], vec![0..75, 363..651]))
    );
    assert_eq!(ranges.verified_len(), None);
    assert_eq!(fetched(&mut ranges, &sealed, 0..0).unwrap().1.len(), 1);
    assert_eq!(ranges.verified_len(), Some(600));
    fetched(&mut ranges, &sealed, 0..1).unwrap();
    assert_eq!(ranges.verified_len(), Some(600));
    assert_eq!(
        fetched(&mut ranges, &sealed, 9..601),
        Err(Error::RangePastEnd { end: 601, len: 600 })
    );
}

#[test]
fn every_truncation_and_a_flip_in_every_byte_of_a_stream() {
    let (device, sealed) = (
        Tables::load(file("1/wem-8.tables")).unwrap(),
        file("1/wem-8.wbc"),
    );
    for at in 0..sealed.len() {
        let mut flipped = sealed.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &sealed[..at]] {
            let mut ranges = range_opener(&device, AD, damaged.len() as u64, Vec::new());
            let errors = [
                device.open(damaged, AD).unwrap_err(),
                fetched(&mut ranges, damaged, 0..600).unwrap_err(),
            ];
            assert_eq!(errors.map(|error| error.kind().is_refusal()), [true; 2]);
        }
    }
}

#[test]
fn each_fault_of_a_table_file_has_its_own_error() {
    let tables = file("1/warx-r10.tables");
    let edited = |at: usize, bytes: &[u8], options| {
        let mut tables = tables.clone();
        tables[at..][..bytes.len()].copy_from_slice(bytes);
        Tables::load_with(tables, options).unwrap_err()
    };
    let (checked, unchecked) = (LoadOptions::new(), LoadOptions::new().skip_checksum(true));
    assert_eq!(edited(5000, b"junk", checked), Error::TableChecksum);
    assert_eq!(edited(28, b"F", unchecked), Error::TableKeyId);
    for name in [b"warx-r07", b"warx-r+9", b"warx-r65", b"yoroi-16"] {
        assert!(matches!(
            edited(19, name, checked),
            Error::UnknownSuite | Error::Malformed(..)
        ));
    }
    assert!(matches!(
        Tables::load(&tables[..9000]),
        Err(Error::TableFileLength { found: 9000, .. })
    ));
    let (expected, found) = (FileKind::Tables, FileKind::Licence);
    assert_eq!(
        Tables::load(file("2/space-8.licence")).unwrap_err(),
        Error::WrongKind { expected, found }
    );
    let as_text = String::from_utf8_lossy(&tables).into_owned();
    assert_eq!(
        Tables::load(as_text).unwrap_err(),
        Error::TextConversion(expected)
    );
}

#[test]
fn opening_stored_tables_finds_their_damage_unless_told_to_skip_that() {
    let mut tables = file("2/bigkey-1m.tables");
    let (len, buffer) = (tables.len() as u64, &mut [0; 5000]);
    assert_eq!(verify_stored(&tables[..], len, buffer), Ok(()));
    assert_eq!(
        verify_stored(&tables[..9000], len, buffer),
        Err(Error::TableRead(None))
    );
    StoredTables::from_storage(&tables[..], len).unwrap();
    tables[5000] ^= 1;
    assert_eq!(
        verify_stored(&tables[..], len, buffer),
        Err(Error::TableChecksum)
    );
    let damaged = StoredTables::from_storage(&tables[..], len);
    assert_eq!(damaged.unwrap_err(), Error::TableChecksum);
    let unchecked = LoadOptions::new().skip_checksum(true);
    let device = StoredTables::from_storage_with(&tables[..], len, unchecked).unwrap();
    assert_eq!(
        device.open(&file("2/bigkey-1m.wbc"), AD).unwrap(),
        counting(600)
    );
}

#[test]
fn a_header_alone_gives_the_length_of_its_file() {
    for name in ["1/space-8", "1/warx-r10", "2/bigkey-1m"] {
        let tables = file(&format!("{name}.tables"));
        let info = wbc_device::TableInfo::parse(&tables[..4096]).unwrap();
        assert_eq!(info.file_len(), tables.len() as u64);
        assert_eq!(info.identity().suite(), &name[2..]);
        assert_eq!(
            wbc_device::TableInfo::parse(&tables[..4095]).unwrap_err(),
            Error::TruncatedHeader(FileKind::Tables)
        );
    }
}
