//! Errors and panics, as Java's exceptions.

use std::any::Any;
use std::io;

use jni::errors::{ErrorPolicy, JniError, ThrowRuntimeExAndDefault};
use jni::objects::JThrowable;
use jni::refs::Global;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, jni_sig, jni_str};
use wbc_device::client::{in_call, may_be_damage};
use wbc_device::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Wbc(Error),
    Jni(jni::errors::Error),
    Open(String, io::Error),
    State(&'static str),
    /// A device's folder failed.
    Io(io::Error),
    /// A device's callback threw this.
    Thrown(Global<JThrowable<'static>>),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Wbc(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

impl Failure {
    fn throw(self, env: &mut Env) -> jni::errors::Result<()> {
        let illegal_state = jni_str!("java/lang/IllegalStateException");
        let (class, message) = match self {
            Self::Wbc(error) => {
                // A device's calls are the only use of a lease here.
                let error = in_call(error);
                let message = match error {
                    Error::TableRead(Some(code)) => {
                        format!("{error}: {}", io::Error::from_raw_os_error(code))
                    }
                    _ => error.to_string(),
                };
                let words = [error.kind().name(), error.code(), &message];
                return throw_ours(env, words, may_be_damage(error));
            }
            Self::Io(error) => {
                let words = [ErrorKind::TryAgain.name(), "Io", &error.to_string()];
                return throw_ours(env, words, false);
            }
            Self::Thrown(thrown) => return env.throw(&*thrown),
            Self::Jni(jni::errors::Error::JniCall(JniError::NoMemory)) => (
                jni_str!("java/lang/OutOfMemoryError"),
                "the Java heap is full".into(),
            ),
            Self::Jni(error) => (illegal_state, error.to_string()),
            Self::Open(path, error) => (
                jni_str!("java/io/FileNotFoundException"),
                format!("{path}: {error}"),
            ),
            Self::State(message) => (illegal_state, message.into()),
        };
        let class = env.find_class(class)?;
        env.throw_new(class, JNIString::new(message))
    }
}

fn throw_ours(
    env: &mut Env,
    [kind, code, message]: [&str; 3],
    may_be_damage: bool,
) -> jni::errors::Result<()> {
    let message = env.new_string(message)?;
    let kind = env.new_string(kind)?;
    let code = env.new_string(code)?;
    let class = env.find_class(jni_str!("wbc/Failures"))?;
    let signature =
        jni_sig!("(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)Ljava/lang/Throwable;");
    let arguments = [
        (&kind).into(),
        (&code).into(),
        (&message).into(),
        may_be_damage.into(),
    ];
    let made = env.call_static_method(&class, jni_str!("of"), signature, &arguments)?;
    // SAFETY: the method returns a `Throwable`, whose local reference moves here.
    let throwable = unsafe { JThrowable::from_raw(env, made.l()?.into_raw()) };
    env.throw(throwable)
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'call, 'call> = ();

    fn on_error<'local: 'call, 'call>(
        env: &mut Env<'local>,
        _: &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        // What a callback threw goes to the caller as it is.
        if !env.exception_check() {
            // Throwing always gives an error, which says that an exception is pending.
            let _ = failure.throw(env);
        }
        // With no exception, Java would take the default value for a success.
        if !env.exception_check() {
            let message = jni_str!(
                "a call failed, and wbc.Failures cannot report why: a shrinker must apply the rules \
                 in the jar's META-INF/proguard/wbc.pro or the AAR's proguard.txt"
            );
            let _ = env.throw_new(jni_str!("java/lang/LinkageError"), message);
        }
        Ok(T::default())
    }

    fn on_panic<'local: 'call, 'call>(
        env: &mut Env<'local>,
        captures: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        <ThrowRuntimeExAndDefault as ErrorPolicy<T, Error>>::on_panic(env, captures, payload)
    }
}

/// The frame of every native method.
pub fn run<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    env.with_env(body).resolve::<Throw>()
}
