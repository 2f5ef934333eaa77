//! A folder and the app's callbacks, as the host of a client.

use alloc::vec::Vec;
use core::ffi::{c_int, c_void};

use wbc_device::client::{Folder, Host, KeySlot, Path};
use wbc_device::lease::{Growth, PublicKey, Terms};
use wbc_device::rand_core::TryCryptoRng;

use super::exchange::{Answer, Body, Source, wbc_transport};
use crate::callbacks::{Rng, succeeded};
use crate::memory::{wbc_buffer, wbc_bytes};
use crate::status::{Fault, Result, given, misuse};

/// Bytes in a public key: an uncompressed point on P-256.
pub const WBC_PUBLIC_KEY_LEN: usize = 65;
/// The longest signature in DER.
const MAX_SIGNATURE_LEN: usize = 72;

/// Holds a device's signing keys in hardware, such as a TPM or the Secure Enclave. There are two
/// slots, 0 and 1, so that the present key outlives a new one that is not admitted. The keys must sign
/// nothing else.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct wbc_signer {
    context: *mut c_void,
    /// Makes a new key on P-256, in place of any that `slot` has, and writes its public half.
    make_key:
        Option<extern "C" fn(context: *mut c_void, slot: c_int, public_key: *mut u8) -> c_int>,
    /// Signs by ECDSA with SHA-256. It writes 64 raw bytes or DER into `signature`, and sets its `len`,
    /// which it leaves at 0 if the key is gone.
    sign: Option<
        extern "C" fn(
            context: *mut c_void,
            slot: c_int,
            bytes: wbc_bytes,
            signature: *mut wbc_buffer,
        ) -> c_int,
    >,
}

impl wbc_signer {
    pub(super) fn checked(self) -> Result<Self> {
        if self.make_key.is_some() || self.sign.is_some() {
            given(self.make_key, "make_key").and(given(self.sign, "sign"))?;
        }
        Ok(self)
    }
}

pub(super) struct Parts {
    pub(super) folder: Folder,
    pub(super) transport: wbc_transport,
    pub(super) signer: wbc_signer,
    pub(super) on_progress: Option<(extern "C" fn(*mut c_void, u64, u64), *mut c_void)>,
}

impl Host for &Parts {
    type Error = Fault;

    fn rng(&mut self) -> impl TryCryptoRng {
        Rng::SYSTEM
    }

    async fn post(&mut self, path: Path, body: &[u8]) -> Result<(u16, Vec<u8>)> {
        let (source, mut answer) = (Source::Bytes(body), Vec::new());
        let len = source.len();
        let status =
            self.transport
                .post(path, Body::Plain(source), len, Answer::Kept(&mut answer))?;
        Ok((status, answer))
    }

    async fn make_key(&mut self, slot: KeySlot) -> Result<PublicKey> {
        let Some(make_key) = self.signer.make_key else {
            return self.folder.make_key(slot, &mut { Rng::SYSTEM });
        };
        let mut key = [0; WBC_PUBLIC_KEY_LEN];
        succeeded(
            "make_key",
            make_key(self.signer.context, slot as c_int, key.as_mut_ptr()),
        )?;
        Ok(PublicKey::from_bytes(&key)?)
    }

    async fn sign(&mut self, slot: KeySlot, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(sign) = self.signer.sign else {
            return self.folder.sign(slot, bytes);
        };
        let mut room = [0; MAX_SIGNATURE_LEN];
        let mut signature = wbc_buffer::over(&mut room);
        succeeded(
            "sign",
            sign(
                self.signer.context,
                slot as c_int,
                wbc_bytes::of(bytes),
                &mut signature,
            ),
        )?;
        let signature = room
            .get(..signature.len)
            .ok_or(misuse("`sign` gave more than fits"))?;
        Ok((!signature.is_empty()).then(|| signature.into()))
    }

    wbc_device::store_in_folder!(folder);

    async fn grow_tables(&mut self, growth: Growth) -> Result<Terms> {
        self.folder.grow_tables(growth, |done, total| {
            if let Some((report, context)) = self.on_progress {
                report(context, done, total);
            }
        })
    }
}
