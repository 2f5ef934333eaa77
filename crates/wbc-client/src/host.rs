//! A folder, a transport and a signer, as the host of a client.

use std::io::{self, Read};

use getrandom::SysRng;
use wbc_device::client::{Folder, Host, KeySlot, MAX_ANSWER_LEN, Path};
use wbc_device::lease::{Growth, PublicKey, Terms};
use wbc_device::rand_core::TryCryptoRng;

use crate::{Error, Result};

/// Carries a device's requests to the gateway.
pub trait Transport: Send + Sync {
    /// Posts all of `body` to this `path` of the gateway, and returns the status and the answer's body.
    /// `len` is the body's length, if that is known.
    ///
    /// It must time out, and must not send the request again by itself.
    ///
    /// # Errors
    /// If the network or the body fails. A status other than 200 is no error.
    fn post(
        &self,
        path: Path,
        body: &mut dyn Read,
        len: Option<u64>,
    ) -> io::Result<(u16, Box<dyn Read + Send>)>;
}

/// Holds a device's signing keys in hardware, such as a TPM or a PKCS#11 token. They must sign nothing else.
pub trait Signer: Send + Sync {
    /// Makes a new key on P-256, in place of any that `slot` has, and returns its public half.
    ///
    /// # Errors
    /// If the hardware fails.
    fn make_key(&self, slot: KeySlot) -> io::Result<PublicKey>;

    /// Signs by ECDSA with SHA-256, and returns the signature raw or in DER, or `None` if the key is gone.
    ///
    /// # Errors
    /// If the hardware fails.
    fn sign(&self, slot: KeySlot, bytes: &[u8]) -> io::Result<Option<Vec<u8>>>;
}

pub(crate) struct Parts {
    pub(crate) folder: Folder,
    pub(crate) transport: Box<dyn Transport>,
    /// With none, the folder has the keys.
    pub(crate) signer: Option<Box<dyn Signer>>,
    pub(crate) on_progress: Box<dyn Fn(u64, u64) + Send + Sync>,
}

impl Host for &Parts {
    type Error = Error;

    fn rng(&mut self) -> impl TryCryptoRng {
        SysRng
    }

    async fn post(&mut self, path: Path, mut body: &[u8]) -> Result<(u16, Vec<u8>)> {
        let (len, mut answer) = (body.len() as u64, Vec::new());
        let (status, source) = self.transport.post(path, &mut body, Some(len))?;
        source
            .take(MAX_ANSWER_LEN as u64)
            .read_to_end(&mut answer)?;
        Ok((status, answer))
    }

    async fn make_key(&mut self, slot: KeySlot) -> Result<PublicKey> {
        match &self.signer {
            Some(signer) => Ok(signer.make_key(slot)?),
            None => self.folder.make_key(slot, &mut SysRng),
        }
    }

    async fn sign(&mut self, slot: KeySlot, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        match &self.signer {
            Some(signer) => Ok(signer.sign(slot, bytes)?),
            None => self.folder.sign(slot, bytes),
        }
    }

    wbc_device::store_in_folder!(folder);

    async fn grow_tables(&mut self, growth: Growth) -> Result<Terms> {
        self.folder.grow_tables(growth, &self.on_progress)
    }
}
