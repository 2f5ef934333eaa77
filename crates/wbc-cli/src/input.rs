//! A file or standard input, opened for reading.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use same_file::Handle;

use crate::args::is_standard_stream;
use crate::failure::{Context, Failure, Result, Status};

#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) name: String,
    /// What it is to the command, such as "the key".
    pub(crate) role: &'static str,
    opened: Arc<Opened>,
    is_standard: bool,
    /// As it was when it was opened, if it is a regular file.
    stamp: Option<Stamp>,
}

enum Opened {
    Known(Handle),
    /// On Windows a device such as `NUL` has no identity.
    Nameless(File),
}

impl Opened {
    fn at(path: &Path) -> io::Result<Self> {
        // Windows would only say that access is denied.
        let file = File::open(path).map_err(|error| match path.is_dir() {
            true => io::ErrorKind::IsADirectory.into(),
            false => error,
        })?;
        match cfg!(unix) || is_regular(&file) {
            true => Handle::from_file(file).map(Self::Known),
            false => Ok(Self::Nameless(file)),
        }
    }

    fn file(&self) -> &File {
        match self {
            Self::Known(handle) => handle.as_file(),
            Self::Nameless(file) => file,
        }
    }
}

/// A file's length, and when it was last written. The time of its last change would also move when
/// another file is renamed over it, which leaves what we read as it was.
#[derive(Clone, PartialEq, Eq)]
struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self(metadata.len(), metadata.modified().ok()))
    }
}

impl Input {
    pub(crate) fn open(path: &Path, role: &'static str) -> Result<Self> {
        let (name, opened) = if is_standard_stream(path) {
            ("standard input".into(), Handle::stdin().map(Opened::Known))
        } else {
            (path.display().to_string(), Opened::at(path))
        };
        // A Windows console has no metadata.
        let opened = opened.and_then(|opened| match opened.file().metadata() {
            Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ => Ok(opened),
        });
        let opened = opened.context(&name)?;
        let stamp = is_regular(opened.file()).then(|| Stamp::of(opened.file()));
        Ok(Self {
            stamp: stamp.transpose().context(&name)?,
            opened: Arc::new(opened),
            name,
            role,
            is_standard: is_standard_stream(path),
        })
    }

    pub(crate) fn open_if_given(path: Option<&Path>, role: &'static str) -> Result<Option<Self>> {
        path.map(|path| Self::open(path, role)).transpose()
    }

    /// The files that a command reads. Two cannot share a stream, since the first would drain it.
    pub(crate) fn all<const N: usize>(inputs: [Option<&Self>; N]) -> Result<Vec<&Self>> {
        let inputs: Vec<&Self> = inputs.into_iter().flatten().collect();
        for (at, input) in inputs.iter().enumerate() {
            let shared = inputs[..at].iter().find(|other| other.shares_with(input));
            if let Some(shared) = shared.filter(|_| input.is_standard || !is_regular(input.file()))
            {
                let failure = Failure::usage(format!(
                    "{} and {} cannot both come from {}",
                    shared.role, input.role, input.name
                ));
                return Err(failure.advice("name the input file, or put the key line in WBC_KEY"));
            }
        }
        Ok(inputs)
    }

    pub(crate) fn is(&self, file: &Handle) -> bool {
        matches!(&*self.opened, Opened::Known(own) if own == file)
    }

    /// A Windows console has no identity either, so it does not even equal itself.
    fn shares_with(&self, other: &Self) -> bool {
        self.is_standard && other.is_standard
            || matches!(&*other.opened, Opened::Known(file) if self.is(file))
    }

    pub(crate) fn refuse_pipe(&self, needed_by: &str) -> Result<()> {
        if is_regular(self.file()) {
            return Ok(());
        }
        let failure = Failure::usage(format!(
            "{needed_by} needs a file that can seek, and not a pipe"
        ));
        Err(failure.advice(format!("save {} to a file first", self.role))).context(&self.name)
    }

    /// Fails if the file has been written since it was opened, for what was read of it may be torn.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        match &self.stamp {
            Some(stamp) if *stamp != Stamp::of(self.file()).context(&self.name)? => {
                let cause = format!("{} changed during the run", self.role);
                let advice =
                    "run again once nothing writes to it; a file that only grows can be piped in";
                Err(Failure::new(Status::System, cause).advice(advice)).context(&self.name)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn file(&self) -> &File {
        self.opened.file()
    }

    /// The bytes left in a regular file, and `None` for a pipe or a device.
    pub(crate) fn remaining_len(&self) -> Option<u64> {
        let mut file = Some(self.file()).filter(|file| is_regular(file))?;
        let len = file.metadata().ok()?.len();
        Some(len.saturating_sub(file.stream_position().ok()?))
    }
}

/// Whether it is a file on a disk, and not a pipe, a terminal or a device.
pub(crate) fn is_regular(file: &File) -> bool {
    // There `is_file` is true of a pipe.
    #[cfg(windows)]
    if !winapi_util::file::typ(file).is_ok_and(|kind| kind.is_disk()) {
        return false;
    }
    file.metadata().is_ok_and(|metadata| metadata.is_file())
}
