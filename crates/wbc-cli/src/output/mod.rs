//! Where a result goes. A file appears only once it is whole, and nothing precious is replaced.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use same_file::Handle;

use self::direct::Direct;
use self::place::Place;
use self::precious::{MAGIC_LEN, refuse_if_in_use, refuse_if_precious};
use self::staged::{Durable, IfTaken, Staged};
use crate::args::is_standard_stream;
use crate::failure::{Context, Failure, Result};
use crate::input::{Input, is_regular};

#[cfg(unix)]
mod access;
mod direct;
mod folder;
mod key_file;
mod kind;
mod lock;
mod place;
mod precious;
mod readers;
mod staged;
mod temporary;
#[cfg(windows)]
mod windows;

pub(crate) use folder::Folder;
pub(crate) use key_file::rewrite_key_file;
pub(crate) use kind::OutputKind;

enum Sink {
    Direct(Direct),
    Staged(Staged),
}

pub(crate) struct Output {
    pub(crate) name: String,
    kind: OutputKind,
    sink: Sink,
    /// What the command reads, none of which may change before the commit.
    sources: Vec<Input>,
    /// Its first bytes, which give its format.
    magic: Vec<u8>,
}

impl Output {
    /// `in_use` are the files that the command reads.
    pub(crate) fn create(path: &Path, kind: OutputKind, in_use: &[&Input]) -> Result<Self> {
        let advice = "`-o - >FILE` writes it in place, but a failure then loses what it held";
        let output =
            Self::open(path, kind, in_use).map_err(|failure| failure.if_irreplaceable(advice))?;
        if let Sink::Staged(file) = &output.sink {
            file.remove_leftovers(in_use);
        }
        Ok(output)
    }

    fn open(path: &Path, kind: OutputKind, in_use: &[&Input]) -> Result<Self> {
        let name = if is_standard_stream(path) {
            "standard output".into()
        } else {
            path.display().to_string()
        };
        let sink = Sink::open(path, kind, in_use).context(&name)?;
        Ok(Self {
            name,
            kind,
            sink,
            sources: in_use.iter().copied().cloned().collect(),
            magic: Vec::new(),
        })
    }

    pub(crate) fn is_standard_error(&self) -> bool {
        matches!(&self.sink, Sink::Direct(stream) if stream.is_standard_error())
    }

    pub(crate) fn sources(&self) -> &[Input] {
        &self.sources
    }

    /// Fails now if the disk cannot take `len` bytes, and not after minutes of work.
    pub(crate) fn check_space(&self, len: u64) -> Result<()> {
        match &self.sink {
            Sink::Direct(_) => Ok(()),
            Sink::Staged(file) => file.check_space(len).context(&self.name),
        }
    }

    /// Asks for `len` bytes of the disk in one piece, which makes writing them a third cheaper.
    pub(crate) fn reserve(&self, len: u64) -> Result<()> {
        match &self.sink {
            Sink::Direct(_) => Ok(()),
            Sink::Staged(file) => file.reserve(len).context(&self.name),
        }
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.commit_as(Durable::Now)
    }

    fn commit_as(self, durable: Durable) -> Result<()> {
        self.sources.iter().try_for_each(Input::check_unchanged)?;
        (self.sink.commit(self.kind, &self.magic, durable)).context(&self.name)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = match &mut self.sink {
            Sink::Direct(stream) => stream.write(bytes)?,
            Sink::Staged(file) => file.write(bytes)?,
        };
        // A key replaces nothing, and this copy would not be wiped.
        if self.kind.if_taken() == IfTaken::Replace {
            (self.magic).extend(bytes[..len].iter().take(MAGIC_LEN - self.magic.len()));
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink {
    fn open(path: &Path, kind: OutputKind, in_use: &[&Input]) -> Result<Self> {
        let direct = |file| Direct::new(file, kind).map(Self::Direct);
        let magic = kind.format().map(|format| &format.magic()[..]);
        let stdout = Handle::stdout()?;
        if is_standard_stream(path) {
            if is_regular(stdout.as_file()) {
                refuse_if_in_use(&stdout, in_use)?;
            }
            return direct(stdout.as_file().try_clone()?);
        }
        let target = match Place::of(path)? {
            Place::Open(file) => {
                if is_regular(&file) {
                    refuse_if_in_use(&Handle::from_file(file.try_clone()?)?, in_use)?;
                    // A descriptor can be given to a user who may not open its file.
                    if let Ok(old) = File::open(path) {
                        refuse_if_precious(&old, magic)?;
                    }
                }
                return direct(file);
            }
            Place::Named(target) => target,
        };
        if let Some(old) = open_old(&target)? {
            refuse_if_in_use(&old, in_use)?;
            refuse_if_precious(old.as_file(), magic)?;
            if old == stdout {
                // Renaming would lose what the shell has already put there.
                return direct(stdout.as_file().try_clone()?);
            } else if kind.if_taken() == IfTaken::Fail {
                return Err(Failure::usage(
                    "the file exists, and a key is only written to a new one",
                ));
            }
        }
        Staged::create(target, kind.readers()).map(Self::Staged)
    }

    fn commit(self, kind: OutputKind, magic: &[u8], durable: Durable) -> Result<()> {
        match self {
            Self::Direct(stream) => stream.commit(),
            Self::Staged(file) => {
                // Another program may have put something there during the work.
                if let Some(old) = open_old(file.target())? {
                    refuse_if_precious(old.as_file(), Some(magic))?;
                }
                file.commit(kind.if_taken(), durable)
            }
        }
    }
}

fn open_old(target: &Path) -> Result<Option<Handle>> {
    if !fs::metadata(target).is_ok_and(|old| old.is_file()) {
        return Ok(None);
    }
    let old = Handle::from_path(target);
    old.map(Some)
        .context("it cannot be read, to make sure that it is no key")
}
