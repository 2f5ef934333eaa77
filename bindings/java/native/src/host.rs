//! A folder and the Java class `wbc.DeviceHost`, as the host of a client.

use getrandom::SysRng;
use jni::objects::{JByteArray, JObject};
use jni::sys::{jint, jlong};
use jni::{Env, JValueOwned, jni_sig, jni_str};
use wbc_device::client::{Folder, Host, KeySlot, MAX_ANSWER_LEN, Path};
use wbc_device::lease::{Growth, PublicKey, Terms};
use wbc_device::rand_core::TryCryptoRng;

use crate::arrays::copy_short;
use crate::failure::{Failure, Result};

/// Lasts for one step of the client, so Rust keeps no Java object from the collector.
pub struct JavaHost<'a, 'local> {
    pub env: &'a mut Env<'local>,
    pub object: &'a JObject<'a>,
    pub folder: &'a Folder,
    /// With none, the folder has the keys.
    pub has_key_store: bool,
}

/// What a method that returns a `byte[]` or null has returned.
fn returned(env: &mut Env, value: JValueOwned) -> Result<Option<Vec<u8>>> {
    // SAFETY: each caller's method returns a `byte[]`, whose local reference moves here.
    let array = unsafe { JByteArray::from_raw(env, value.l()?.into_raw()) };
    (!array.is_null())
        .then(|| copy_short(env, &array))
        .transpose()
}

impl JavaHost<'_, '_> {
    /// Takes any exception off the thread, since a client goes on after some failures.
    fn call_back<T>(&mut self, call: impl FnOnce(&mut Env, &JObject) -> Result<T>) -> Result<T> {
        let object = self.object;
        self.env.with_local_frame(16, |env| {
            let outcome = call(env, object);
            let Some(thrown) = env.exception_occurred() else {
                return outcome;
            };
            env.exception_clear();
            Err(Failure::Thrown(env.new_global_ref(thrown)?))
        })
    }

    pub fn admit(&mut self, admission: &JObject, key: PublicKey) -> Result<()> {
        self.call_back(|env, object| {
            let key = env.new_string(key.to_string())?;
            let signature = jni_sig!("(Ljava/lang/Object;Ljava/lang/String;)V");
            let arguments = [admission.into(), (&key).into()];
            env.call_method(object, jni_str!("admit"), signature, &arguments)?;
            Ok(())
        })
    }

    fn report(&mut self, done: u64, total: u64) -> Result<()> {
        self.call_back(|env, object| {
            let arguments = [(done as jlong).into(), (total as jlong).into()];
            env.call_method(object, jni_str!("report"), jni_sig!("(JJ)V"), &arguments)?;
            Ok(())
        })
    }
}

impl Host for JavaHost<'_, '_> {
    type Error = Failure;

    fn rng(&mut self) -> impl TryCryptoRng {
        SysRng
    }

    async fn post(&mut self, path: Path, body: &[u8]) -> Result<(u16, Vec<u8>)> {
        let answer = self.call_back(|env, object| {
            let path = env.new_string(path.as_str())?;
            let body = env.byte_array_from_slice(body)?;
            let most = MAX_ANSWER_LEN as jint;
            let arguments = [(&path).into(), (&body).into(), most.into()];
            let signature = jni_sig!("(Ljava/lang/String;[BI)[B");
            let answer = env.call_method(object, jni_str!("post"), signature, &arguments)?;
            returned(env, answer)
        })?;
        let (status, body) = (answer.as_deref().and_then(<[u8]>::split_first_chunk))
            .expect("an answer starts with its status");
        Ok((u16::from_be_bytes(*status), body.into()))
    }

    async fn make_key(&mut self, slot: KeySlot) -> Result<PublicKey> {
        if !self.has_key_store {
            return self.folder.make_key(slot, &mut SysRng);
        }
        let point = self.call_back(|env, object| {
            let (name, arguments) = (jni_str!("makeKey"), [(slot as jint).into()]);
            let point = env.call_method(object, name, jni_sig!("(I)[B"), &arguments)?;
            returned(env, point)
        })?;
        Ok(PublicKey::from_bytes(&point.unwrap_or_default())?)
    }

    async fn sign(&mut self, slot: KeySlot, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        if !self.has_key_store {
            return self.folder.sign(slot, bytes);
        }
        self.call_back(|env, object| {
            let bytes = env.byte_array_from_slice(bytes)?;
            let (name, arguments) = (jni_str!("sign"), [(slot as jint).into(), (&bytes).into()]);
            let signature = env.call_method(object, name, jni_sig!("(I[B)[B"), &arguments)?;
            returned(env, signature)
        })
    }

    wbc_device::store_in_folder!(folder);

    async fn grow_tables(&mut self, growth: Growth) -> Result<Terms> {
        let (folder, mut reported) = (self.folder, Ok(()));
        let grown = folder.grow_tables(growth, |done, total| {
            if reported.is_ok() {
                reported = self.report(done, total);
            }
        });
        reported.and(grown)
    }
}
