//! What to do about an error of the library, in the command's own words.

use jiff::Timestamp;
use wbc::{Error, ErrorKind, FileKind, FormatError};

pub(crate) fn advice_for(error: &Error) -> Option<String> {
    if let Error::Format(FormatError::LicenceEnded(end)) = *error {
        let end = Timestamp::from_second(end.try_into().ok()?).ok()?;
        return Some(format!("it ended at {end}; `wbc license` makes a new one"));
    }
    (for_cause(error).or(for_kind(error.kind()))).map(Into::into)
}

fn for_kind(kind: ErrorKind) -> Option<&'static str> {
    (kind == ErrorKind::WrongKey).then_some("`wbc info FILE` says which key a file is for")
}

fn for_cause(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::NotASuite(_) => "`wbc raw` and `wbc bench` run it; `wbc ciphers` lists the others",
        Error::NoTables(_) => "`wbc export` writes such a device's key",
        Error::NotExportable(_) => {
            "`wbc compile` makes its tables; for firmware that holds a key, add --cipher aes-128"
        }
        Error::NoBlockCipher(_) => "`wbc encrypt` and `wbc raw tables` take it",
        Error::UnknownSecret(_) => "`wbc info KEY` lists a key file's secrets",
        Error::KeyMismatch { .. } => {
            "after `wbc rotate`, seal and license for old tables with --secret"
        }
        Error::Format(FormatError::Version(..)) | Error::UnknownSuite(..) => {
            "a newer wbc may read it"
        }
        Error::Format(FormatError::TextConversion(_)) => "make it again with -o in place of >",
        Error::Format(FormatError::WrongKind { found, .. }) => place_of(*found)?,
        Error::Format(FormatError::NotForStorage) => "leave out --on-storage",
        Error::Format(
            FormatError::TableKeyId
            | FormatError::TableChecksum
            | FormatError::TableFileLength { .. },
        ) => "copy or compile the tables again",
        _ => return None,
    })
}

fn place_of(kind: FileKind) -> Option<&'static str> {
    Some(match kind {
        FileKind::Key => "a key file goes after --key",
        FileKind::Tables => "a table file goes after --tables",
        FileKind::Sealed => "a sealed file is the input of `wbc decrypt`",
        FileKind::Content => "a content is the input of `wbc license` and `wbc unpack`",
        FileKind::Licence => "a licence goes after --license, in `wbc unpack`",
        FileKind::Call | FileKind::Ask | FileKind::Answer => {
            "it belongs to a lease, and only `wbc info` reads it"
        }
        _ => return None,
    })
}
