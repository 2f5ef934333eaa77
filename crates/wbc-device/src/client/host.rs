//! What a platform does for a client.

use alloc::vec::Vec;
use core::ops::Deref;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use wbc_format::rand_core::TryCryptoRng;
use wbc_format::{Error, Party};

use crate::lease::{Growth, PublicKey, Terms};

/// The most bytes in an answer to [`Host::post`]. A host need read no more.
pub const MAX_ANSWER_LEN: usize = 2048;

/// One of the gateway's routes for devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Gives a challenge for a name.
    Challenge,
    /// Answers an ask.
    Ask,
    /// Takes a call.
    Call,
}

impl Path {
    /// What follows the gateway's address and a slash.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Challenge => "challenge",
            Self::Ask => "ask",
            Self::Call => "call",
        }
    }
}

/// Where a signing key is kept. A device has two places, so that its present key outlives a new one
/// that is not admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeySlot {
    /// The first enrolment's.
    First = 0,
    /// The second enrolment's. The third has the first again.
    Second = 1,
}

impl KeySlot {
    pub(super) fn other(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }
}

/// The network, the signing key and the storage of one device.
#[allow(async_fn_in_trait, reason = "a client's step stays on its thread")]
pub trait Host {
    /// Why the host or the client failed.
    type Error: From<Error>;
    /// Points to loaded tables.
    type Tables: Deref<Target: Party> + Clone;
    /// Gives up the device's lock when it is dropped.
    type Lock;

    /// A cryptographic random number generator.
    fn rng(&mut self) -> impl TryCryptoRng;

    /// Sends `body` to the gateway, and returns the status and the answer's first [`MAX_ANSWER_LEN`]
    /// bytes. It must not send the request again by itself, and must time out.
    async fn post(&mut self, path: Path, body: &[u8]) -> Result<(u16, Vec<u8>), Self::Error>;

    /// Makes a new key on P-256, in place of any that `slot` has. The key is durable when this returns.
    async fn make_key(&mut self, slot: KeySlot) -> Result<PublicKey, Self::Error>;

    /// Signs by ECDSA with SHA-256, and returns the signature raw or in DER, or `None` if the key is gone.
    async fn sign(&mut self, slot: KeySlot, bytes: &[u8]) -> Result<Option<Vec<u8>>, Self::Error>;

    /// Waits for a lock that all the device's processes and tabs share, and that a crash gives up.
    async fn lock(&mut self) -> Result<Self::Lock, Self::Error>;

    /// What [`Self::store_state`] last stored, or no bytes.
    async fn load_state(&mut self) -> Result<Vec<u8>, Self::Error>;

    /// Replaces the state in one atomic step, and returns when that is durable.
    async fn store_state(&mut self, state: &[u8]) -> Result<(), Self::Error>;

    /// The key ids of the table files, whole or not.
    async fn list_tables(&mut self) -> Result<Vec<[u8; 16]>, Self::Error>;

    /// Deletes a table file. One that is in use may be left for a later time.
    async fn delete_tables(&mut self, key_id: [u8; 16]) -> Result<(), Self::Error>;

    /// Writes a new table file under the key id in its terms, makes it durable, and reads it back.
    async fn grow_tables(&mut self, growth: Growth) -> Result<Terms, Self::Error>;

    /// Loads a table file, and checks its checksum only if it must `verify`. The answer is `None` if the
    /// file is missing or [damaged](usable).
    async fn load_tables(
        &mut self,
        key_id: [u8; 16],
        verify: bool,
    ) -> Result<Option<Self::Tables>, Self::Error>;
}

/// Writes the part of a [`Host`] that only passes storage on to the `Folder` in one of its fields.
#[cfg(feature = "folder")]
#[doc(hidden)]
#[macro_export]
macro_rules! store_in_folder {
    ($folder:ident) => {
        type Tables = $crate::SharedEndpoint;
        type Lock = $crate::client::FolderLock;

        async fn lock(&mut self) -> core::result::Result<Self::Lock, Self::Error> {
            Ok(self.$folder.lock()?)
        }

        async fn load_state(&mut self) -> core::result::Result<Vec<u8>, Self::Error> {
            self.$folder.load_state()
        }

        async fn store_state(&mut self, state: &[u8]) -> core::result::Result<(), Self::Error> {
            Ok(self.$folder.store_state(state)?)
        }

        async fn list_tables(&mut self) -> core::result::Result<Vec<[u8; 16]>, Self::Error> {
            Ok(self.$folder.list_tables()?)
        }

        async fn delete_tables(
            &mut self,
            key_id: [u8; 16],
        ) -> core::result::Result<(), Self::Error> {
            Ok(self.$folder.delete_tables(key_id)?)
        }

        async fn load_tables(
            &mut self,
            key_id: [u8; 16],
            verify: bool,
        ) -> core::result::Result<Option<Self::Tables>, Self::Error> {
            self.$folder.load_tables(key_id, verify)
        }
    };
}

/// Tells tables that are damaged from a failure to load them, for [`Host::load_tables`].
///
/// # Errors
/// That failure.
pub fn usable<T>(loaded: Result<T, Error>) -> Result<Option<T>, Error> {
    match loaded {
        Err(Error::TableChanged) => Ok(None),
        Err(error) if error.kind().is_refusal() => Ok(None),
        loaded => loaded.map(Some),
    }
}

/// Runs a client's step on a host that blocks, and so never awaits anything.
///
/// # Panics
/// If the host does await.
pub fn run_blocking<T>(step: impl Future<Output = T>) -> T {
    match pin!(step).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("a host that awaits needs an executor"),
    }
}
