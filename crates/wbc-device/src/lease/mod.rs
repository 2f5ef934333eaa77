//! A device's side of leases and calls.
//!
//! A *lease* is a relation between the device and the server, with counters of its own. A microcontroller
//! takes a [`PlainLease`]. A device with a signing key takes a bound one, with the feature `bound`. A *call*
//! is a request under a lease, which is accepted once and has a reply. Nothing here opens a bare stream.

use core::ops::Deref;

use wbc_format::rand_core::TryCryptoRng;
use wbc_format::{Error, Party, Sealer};

use crate::stream::{BATCH_LEN, Buffer};

#[cfg(feature = "enrol")]
mod growth;

#[cfg(feature = "enrol")]
pub use growth::Growth;
#[cfg(feature = "bound")]
pub use wbc_format::lease::{
    Anchor, Asked, BoundLease, Clock, Confirming, DeviceState, Due, Enrolling, Handshake,
    PublicKey, SigningKey, Terms, Unstored,
};
pub use wbc_format::lease::{
    Authentic, Awaited, CHALLENGE_LEN, CallHead, CallId, CallReader, Challenge, Claim, Claimed,
    Counters, FirstChunk, JOIN_LEN, JOINED_LEN, KeyChoice, LeaseId, Leased, NewKey, NoRecords,
    Outgoing, Owned, PlainLease, Proof, TwoKeys, Verdict, check_name, name_of,
};

/// How a stream under a lease holds the device's endpoint `P`.
pub type Under<P> = Owned<Leased<P>>;

/// Starts to seal a call or a reply, in its [usual chunks](Outgoing::chunk_size).
///
/// # Errors
/// [`Error::Rng`], [`Error::ShortBuffer`] or [`Error::OutOfMemory`].
pub fn sealer<P: Deref<Target: Party>, B: Buffer>(
    outgoing: Outgoing<P>,
    rng: &mut (impl TryCryptoRng + ?Sized),
    mut buffer: B,
) -> Result<Sealer<Under<P>, B>, Error> {
    let chunk_size = outgoing.chunk_size();
    buffer.grow(outgoing.buffer_len(chunk_size, BATCH_LEN)?)?;
    outgoing.sealer(chunk_size, rng, buffer)
}
