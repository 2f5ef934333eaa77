//! What the user is told when a command fails, and its exit status.

use std::io;
use std::process::ExitCode;

use wbc::{ErrorKind, ListError};

use crate::advice::advice_for;
use crate::terminal::tell;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Whoever read our output has all that they want.
    ClosedPipe,
    /// They left before they had anything, or a whole key or table.
    Undelivered,
    /// A file may be written, but no other can take its place. What to do depends on the command.
    Irreplaceable,
    System,
    Usage,
    Refused,
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::WrongUse => Self::Usage,
            kind if kind.is_refusal() => Self::Refused,
            _ => Self::System,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct Failure {
    pub(crate) status: Status,
    pub(crate) cause: String,
    advice: Option<String>,
}

impl Failure {
    pub(crate) fn new(status: Status, cause: impl Into<String>) -> Self {
        Self {
            status,
            cause: cause.into(),
            advice: None,
        }
    }

    pub(crate) fn usage(cause: impl Into<String>) -> Self {
        Self::new(Status::Usage, cause)
    }

    pub(crate) fn advice(self, advice: impl Into<String>) -> Self {
        Self {
            advice: Some(advice.into()),
            ..self
        }
    }

    pub(crate) fn if_irreplaceable(self, advice: &str) -> Self {
        match self.status {
            Status::Irreplaceable => self.advice(advice),
            _ => self,
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        if !matches!(self.status, Status::ClosedPipe | Status::Undelivered) {
            tell("error", &self.cause);
            if let Some(advice) = &self.advice {
                tell("hint", advice);
            }
        }
        ExitCode::from(match self.status {
            Status::ClosedPipe => 0,
            Status::Undelivered | Status::Irreplaceable | Status::System => 1,
            Status::Usage => 2,
            Status::Refused => 3,
        })
    }
}

impl From<wbc::Error> for Failure {
    fn from(error: wbc::Error) -> Self {
        use wbc::Error;
        // The library hands back, as its own, what `Output` reported to it.
        let error = match error {
            Error::Io(error) => match error.downcast() {
                Ok(failure) => return failure,
                Err(error) => Error::Io(error),
            },
            other => other,
        };
        let status = match &error {
            Error::Io(error) if is_closed_pipe(error) => Status::ClosedPipe,
            _ => error.kind().into(),
        };
        Self {
            status,
            cause: error.to_string(),
            advice: advice_for(&error),
        }
    }
}

pub(crate) fn is_closed_pipe(error: &io::Error) -> bool {
    const WINDOWS_PIPE_NOT_CONNECTED: i32 = 233;
    error.kind() == io::ErrorKind::BrokenPipe
        || cfg!(windows) && error.raw_os_error() == Some(WINDOWS_PIPE_NOT_CONNECTED)
}

impl From<ListError> for Failure {
    fn from(error: ListError) -> Self {
        Self {
            status: error.kind().into(),
            cause: error.to_string(),
            advice: error.advice().map(Into::into),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        wbc::Error::from(error).into()
    }
}

pub(crate) trait Context<T> {
    /// Names the file or stream that a failure is about.
    fn context(self, subject: &str) -> Result<T>;
}

impl<T, E: Into<Failure>> Context<T> for Result<T, E> {
    fn context(self, subject: &str) -> Result<T> {
        self.map_err(|error| {
            let failure = error.into();
            Failure {
                cause: format!("{subject}: {}", failure.cause),
                ..failure
            }
        })
    }
}
