//! Calls and replies through the adapters to `std::io` and tokio.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering;

use wbc::lease::*;
use wbc::{OpenReader, Result};
use wbc_testkit::random_bytes;

use crate::pair::Pair;

const ID: CallId = CallId([1; 16]);
/// Empty, within the first buffer, a whole chunk, and several batches for the engine.
const LENS: [usize; 5] = [0, 200, 5000, 65_536, 1_300_000];

fn written(outgoing: Outgoing<Cipher>, body: &[u8]) -> Vec<u8> {
    let mut writer = writer(outgoing, Vec::new()).unwrap();
    writer.write_all(body).unwrap();
    writer.finish().unwrap()
}

fn read(mut reader: impl Read) -> Vec<u8> {
    let mut body = Vec::new();
    reader.read_to_end(&mut body).unwrap();
    body
}

fn receive<R: Read>(pair: &mut Pair, source: R) -> Result<(OpenReader<R>, Outgoing<Cipher>)> {
    let (mut incoming, lease) = (IncomingCall::new(source), &mut pair.registration.leases[0]);
    let claimed = pair.server.open_call(lease, incoming.read_claim()?.head)?;
    let call = incoming.verify(claimed)?;
    let verdict = lease.accept(call.proof(), pair.server.now())?;
    Ok(call.release(verdict)?)
}

#[test]
fn bodies_of_any_length_stream_both_ways() {
    for suite in ["bigkey-1m", "space-16"] {
        let (mut pair, mut lease) = Pair::leased(suite);
        for body in LENS.map(|len| random_bytes(1, len)) {
            let (call, awaited) = lease.call(&"r".repeat(255), ID).unwrap();
            let call = written(call, &body);
            let (reader, reply) = receive(&mut pair, &call[..]).unwrap();
            assert!(read(reader) == body);
            assert!(read(reply_reader(awaited, &written(reply, &body)[..]).unwrap()) == body);
            assert_eq!(
                receive(&mut pair, &call[..]).unwrap_err().code(),
                "Replayed"
            );
        }
    }
}

#[test]
fn the_counter_is_marked_by_an_authentic_first_chunk_and_by_nothing_less() {
    let (mut pair, mut lease) = Pair::leased("bigkey-1m");
    let call = written(lease.call("up", ID).unwrap().0, &[7; 200_000]);
    let first_end = call.len() - 200_000 - 4 * 32 + 65_536 + 32;

    let (mut forged, before) = (call.clone(), pair.registration.clone());
    forged[first_end - 1] ^= 1;
    let mut source = &forged[..];
    assert_eq!(
        receive(&mut pair, &mut source).unwrap_err().code(),
        "Unauthentic"
    );
    assert_eq!(
        source.len(),
        call.len() - first_end,
        "a stranger's first chunk is read alone"
    );
    for len in [0, 20, 60, first_end - 65_560, first_end - 1] {
        assert!(
            receive(&mut pair, &call[..len])
                .unwrap_err()
                .kind()
                .is_refusal()
        );
    }
    assert_eq!(pair.registration, before);

    let (mut cut, mut released) = (
        receive(&mut pair, &call[..first_end]).unwrap().0,
        Vec::new(),
    );
    cut.read_to_end(&mut released).unwrap_err();
    assert_eq!(released.len(), 65_536);
    assert_eq!(
        receive(&mut pair, &call[..]).unwrap_err().code(),
        "Replayed"
    );
}

#[test]
fn open_streams_stop_when_the_lease_ends() {
    let (mut pair, mut lease) = Pair::leased("bigkey-1m");
    let call = written(lease.call("up", ID).unwrap().0, &[7; 200_000]);
    let (mut reader, _) = receive(&mut pair, &call[..]).unwrap();
    let mut writer = writer(lease.call("up", ID).unwrap().0, io::sink()).unwrap();
    writer.write_all(&[7; 70_000]).unwrap();
    pair.time.fetch_add(3600, Ordering::Relaxed);
    assert_eq!(writer.finish().unwrap_err().code(), "NoLease");
    let error = io::copy(&mut reader, &mut io::sink()).unwrap_err();
    assert_eq!(wbc::Error::from(error).code(), "NoLease");
}

#[test]
fn a_reserved_call_is_handed_back_whole() {
    let (pair, mut lease) = Pair::leased("space-8");
    let (call, _) = pair
        .ask(&mut SysRng)
        .enrol(&mut lease, &mut SysRng)
        .unwrap();
    let mut incoming = IncomingCall::new(&call[..]);
    assert!(incoming.read_claim().unwrap().head.is_reserved());
    let (start, rest) = incoming.into_parts();
    assert_eq!([&start, rest].concat(), call);
}

#[cfg(feature = "tokio-1")]
#[test]
fn bodies_stream_on_tokio_through_a_narrow_pipe() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, duplex};
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let (mut pair, mut lease) = Pair::leased("bigkey-1m");
    for body in LENS.map(|len| random_bytes(3, len)) {
        let ((up, from_device), (down, from_server)) = (duplex(100), duplex(7000));
        let ((call, awaited), sent) = (lease.call("echo", ID).unwrap(), body.clone());
        let sending = runtime.spawn(async move {
            let mut writer = async_writer(call, up).unwrap();
            writer.write_all(&sent).await.unwrap();
            writer.shutdown().await.unwrap();
        });
        let receiving = runtime.spawn(async move {
            let (mut reader, mut echo) = (
                async_reply_reader(awaited, from_server).await.unwrap(),
                Vec::new(),
            );
            AsyncReadExt::read_to_end(&mut reader, &mut echo)
                .await
                .unwrap();
            echo
        });
        runtime.block_on(async {
            let (mut incoming, stored) = (
                IncomingCall::new(from_device),
                &mut pair.registration.leases[0],
            );
            let claimed = pair
                .server
                .open_call(stored, incoming.read_claim_async().await.unwrap().head);
            let call = incoming.verify_async(claimed.unwrap()).await.unwrap();
            let verdict = stored.accept(call.proof(), 1).unwrap();
            let (mut reader, reply) = call.release(verdict).unwrap();
            let mut writer = async_writer(reply, down).unwrap();
            copy(&mut reader, &mut writer).await.unwrap();
            writer.shutdown().await.unwrap();
            sending.await.unwrap();
            assert!(receiving.await.unwrap() == body);
        });
    }
}
