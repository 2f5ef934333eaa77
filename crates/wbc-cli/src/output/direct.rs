//! An output that is written as it is: standard output, a descriptor, a pipe or a device.

use std::fs::File;
use std::io::{self, IsTerminal, Write};

use same_file::Handle;
use zeroize::Zeroizing;

use super::kind::OutputKind;
use crate::failure::{Failure, Result, Status, is_closed_pipe};

const MAX_TERMINAL_LEN: usize = 1 << 20;

pub(super) struct Direct {
    file: File,
    kind: OutputKind,
    has_written: bool,
    /// What is for a terminal waits here until it is known to be text.
    held: Option<Zeroizing<Vec<u8>>>,
}

impl Direct {
    pub(super) fn new(file: File, kind: OutputKind) -> Result<Self> {
        let is_terminal = file.is_terminal();
        if is_terminal && !kind.may_be_text() {
            return Err(not_for_a_terminal("binary output"));
        }
        Ok(Self {
            file,
            kind,
            has_written: false,
            // Sized at once, since growing would leave copies of a key behind.
            held: is_terminal.then(|| Vec::with_capacity(MAX_TERMINAL_LEN).into()),
        })
    }

    pub(super) fn is_standard_error(&self) -> bool {
        let own = self.file.try_clone().and_then(Handle::from_file);
        own.is_ok_and(|own| Handle::stderr().is_ok_and(|stderr| stderr == own))
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(held) = &mut self.held {
            if held.len() + bytes.len() > MAX_TERMINAL_LEN {
                return Err(io::Error::other(not_for_a_terminal("output over 1 MiB")));
            }
            return held.write(bytes);
        }
        let written = write_when_ready(&self.file, bytes);
        self.has_written |= matches!(written, Ok(1..));
        let may_be_enough = self.has_written && self.kind.is_of_use_in_part();
        written.map_err(|error| match is_closed_pipe(&error) && !may_be_enough {
            true => io::Error::other(Failure::new(Status::Undelivered, "the pipe was closed")),
            false => error,
        })
    }

    pub(super) fn commit(mut self) -> Result<()> {
        let Some(held) = self.held else { return Ok(()) };
        let is_safe = |text: &str| {
            text.lines()
                .flat_map(str::chars)
                .all(|c| c == '\t' || !c.is_control())
        };
        if !str::from_utf8(&held).is_ok_and(is_safe) {
            return Err(not_for_a_terminal("binary output"));
        }
        // A Windows console takes bytes in its own code page. `Stdout` gives it UTF-16.
        if cfg!(windows) && io::stdout().is_terminal() {
            io::stdout().write_all(&held)?;
            return Ok(io::stdout().flush()?);
        }
        Ok(self.file.write_all(&held)?)
    }
}

/// Whoever opened the descriptor may have made it non-blocking.
fn write_when_ready(mut file: &File, bytes: &[u8]) -> io::Result<usize> {
    #[cfg(unix)]
    loop {
        use rustix::event::{PollFd, PollFlags, poll};
        match file.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                poll(&mut [PollFd::new(file, PollFlags::OUT)], None)?;
            }
            written => return written,
        }
    }
    #[cfg(not(unix))]
    file.write(bytes)
}

fn not_for_a_terminal(what: &str) -> Failure {
    Failure::usage(format!("{what} is not written to a terminal")).advice("use -o FILE, or a pipe")
}
