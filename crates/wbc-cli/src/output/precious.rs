//! Files that an output must not replace.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use same_file::Handle;
use wbc::FileKind;

use crate::failure::{Failure, Result};
use crate::input::Input;

/// Bytes that tell our formats apart.
pub(super) const MAGIC_LEN: usize = 8;

pub(super) fn refuse_if_in_use(output: &Handle, in_use: &[&Input]) -> Result<()> {
    match in_use.iter().find(|input| input.is(output)) {
        Some(input) => Err(Failure::usage(format!(
            "the output is the same file as {}",
            input.role
        ))),
        None => Ok(()),
    }
}

/// Nothing replaces a key, and any other file of ours gives way only to one of its own format. `new`
/// is the output's first bytes, if they are known yet.
pub(super) fn refuse_if_precious(mut old: &File, new: Option<&[u8]>) -> Result<()> {
    // On macOS, opening /dev/fd/N shares the descriptor's position.
    let position = old.stream_position()?;
    old.rewind()?;
    let mut magic = Vec::new();
    old.take(MAGIC_LEN as u64).read_to_end(&mut magic)?;
    let holds_key = wbc::holds_key(magic.chain(old))?;
    old.seek(SeekFrom::Start(position))?;
    if holds_key {
        return Err(Failure::usage(
            "this is a key file, which is never overwritten",
        ));
    }
    match (FileKind::of(&magic), new) {
        (Some(format), Some(new)) if FileKind::of(new) != Some(format) => {
            let cause = format!("this is a {format}, which only another {format} replaces");
            Err(Failure::usage(cause).advice("name another output, or delete this file first"))
        }
        _ => Ok(()),
    }
}
