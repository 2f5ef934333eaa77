use core::fmt;

use crate::ErrorKind;

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A server's secret, as text.
    Key,
    /// A device's tables.
    Tables,
    /// Encrypted and authenticated data.
    Sealed,
    /// Data that is sealed once, for all the devices that get a licence.
    Content,
    /// What lets one device read one content.
    Licence,
    /// A request under a lease.
    Call,
    /// A device's request for a bound lease.
    Ask,
    /// The server's answer to that.
    Answer,
}

impl FileKind {
    /// The bytes that start such a file, or a key file's key line.
    pub const fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Key => b"wbc-key-",
            Self::Tables => b"wbc-tabl",
            Self::Sealed => b"wbc-seal",
            Self::Content => b"wbc-cont",
            Self::Licence => b"wbc-lcns",
            Self::Call => b"wbc-call",
            Self::Ask => b"wbc-asks",
            Self::Answer => b"wbc-term",
        }
    }

    /// The kind whose magic string `bytes` start with. A key file may start otherwise.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        [
            Self::Key,
            Self::Tables,
            Self::Sealed,
            Self::Content,
            Self::Licence,
            Self::Call,
            Self::Ask,
            Self::Answer,
        ]
        .into_iter()
        .find(|kind| bytes.starts_with(kind.magic()))
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Key => "key file",
            Self::Tables => "table file",
            Self::Sealed => "sealed file",
            Self::Content => "content",
            Self::Licence => "licence",
            Self::Call => "call",
            Self::Ask => "handshake's ask",
            Self::Answer => "handshake's answer",
        })
    }
}

/// Why data was refused, or a call failed. A variant's name is its [code](Self::code), and so stays.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr, strum::VariantNames,
)]
#[non_exhaustive]
// With a narrower tag, a Cortex-M0+ passes each error on byte by byte, in kilobytes of code.
#[repr(u32)]
pub enum Error {
    /// The input does not start as this kind of file does.
    #[error("this is not a wbc {0}")]
    NotThisKind(FileKind),
    /// The file is of another format version.
    #[error("the {0} has format version {1}, and this release reads only version 1")]
    Version(FileKind, u32),
    /// The file ends within its header.
    #[error("the {0} is cut short within its header")]
    TruncatedHeader(FileKind),
    /// A field has a value that the format forbids. The text says which.
    #[error("the {0} is damaged: {1}")]
    Malformed(FileKind, &'static str),
    /// The key line does not match its check digits.
    #[error("the key does not match its check digits: it was mistyped or changed")]
    KeyCheck,
    /// A sound key has more after it on its line. The text says what.
    #[error("{0} follows the key on its line: give each key its own line, with nothing else")]
    AfterKey(&'static str),
    /// The table file is not as long as its header says.
    #[error(
        "the table file is cut short or extended: it has {found} bytes, and should have {expected}"
    )]
    TableFileLength {
        /// Bytes by the header.
        expected: u64,
        /// Bytes present.
        found: u64,
    },
    /// The table file does not match its checksum.
    #[error("the table file is damaged: it does not match its checksum")]
    TableChecksum,
    /// The stream was sealed with another suite.
    #[error("the stream was sealed with another cipher")]
    SuiteMismatch,
    /// The stream was sealed for another device.
    #[error("the stream was sealed for another device")]
    DeviceMismatch,
    /// The stream was sealed under another key.
    #[error("the stream was sealed with another key")]
    KeyMismatch,
    /// The stream ends before this chunk's tag does. Chunks are counted from 0.
    #[error("the sealed file is cut short at chunk {0}: its end is missing")]
    Truncated(u64),
    /// This chunk, counted from 0, does not match its tag.
    #[error(
        "chunk {0} is not authentic: the file was changed, cut, extended or reordered, \
         the associated data differs, or the sender's or receiver's tables are damaged"
    )]
    Unauthentic(u64),
    /// The stream would pass the limit on one key's use.
    #[error("a stream has at most 2^32 chunks")]
    TooManyChunks,
    /// The caller's suite name has the wrong form.
    #[error("a suite name is 1 to 32 lower-case letters, digits and hyphens")]
    SuiteName,
    /// The caller's device ID has the wrong form.
    #[error("a device ID is at most 255 bytes of UTF-8, with no control character")]
    DeviceId,
    /// The caller's chunk size is not allowed.
    #[error("a chunk size is a power of two from 256 to 65536")]
    ChunkSize,
    /// The caller's cipher has the wrong block size.
    #[error("the cipher's block must have 15 or 16 bytes, the same throughout a stream")]
    BlockSize,
    /// One of the caller's buffers is too short.
    #[error("a buffer is too short: it needs at least {0} bytes")]
    ShortBuffer(usize),
    /// The caller's random number generator failed.
    #[error("the random number generator failed")]
    Rng,
    /// A binary file was decoded as text and saved again.
    #[error("this {0} was rewritten as text, as PowerShell's > does, and cannot be recovered")]
    TextConversion(FileKind),
    /// The caller fed a stream whose input had ended.
    #[error("the stream has ended, and takes no more input")]
    Ended,
    /// The range ends after the plaintext, whose length has been authenticated.
    #[error("the range ends at byte {end}, past the end of the {len} bytes of plaintext")]
    RangePastEnd {
        /// Where the range ends.
        end: u64,
        /// Bytes of plaintext.
        len: u64,
    },
    /// One kind of file was given for another.
    #[error("this is a {found}, not a {expected}")]
    WrongKind {
        /// What was needed.
        expected: FileKind,
        /// What was given.
        found: FileKind,
    },
    /// The table file is for a suite that this build does not have.
    #[error("the table file is for a cipher that this build does not have")]
    UnknownSuite,
    /// The tables do not compute the key id in their header.
    #[error("the table file is damaged: its tables do not give its key id")]
    TableKeyId,
    /// The tables belong to a block cipher, whose look-ups are far too many for storage.
    #[error("only the tables of a bigkey suite can stay on storage; load these into memory")]
    NotForStorage,
    /// A read from the tables' storage failed or was short. This is the system's error code, if any.
    #[error("the tables could not be read from their storage")]
    TableRead(Option<i32>),
    /// The tables' file was changed while it was in use, or their storage reads as blank.
    #[error(
        "the tables have changed since they were opened, or their storage is blank: \
         load a good table file again"
    )]
    TableChanged,
    /// A message, or a faster copy of a table, could not be allocated.
    #[error("there is not enough memory")]
    OutOfMemory,
    /// Chunks that were handed to another thread did not come back.
    #[error("part of the stream was lost with its thread, to a panic or a fork")]
    WorkLost,
    /// The caller's key ring has no secret, or too many.
    #[error("a key ring has 1 to 8 secrets")]
    RingSize,
    /// The caller's key ring has one secret twice.
    #[error("a secret is in the key ring twice")]
    RepeatedSecret,
    /// The caller's text is not a secret id.
    #[error("a secret id is 32 hex digits")]
    SecretId,
    /// The caller's tag length is not allowed.
    #[error("a compact message's tag has 6 to 14 bytes")]
    TagLen,
    /// The caller's payload is over the limit.
    #[error("a compact message holds at most 1024 bytes; seal more as a stream")]
    PayloadTooLong,
    /// No compact message has this length.
    #[error("the message is too short or too long to be a compact message")]
    MessageLength,
    /// The message is authentic, but its counter is not new.
    #[error("message {0} is not new: it was accepted before, or has come too late")]
    Replayed(u32),
    /// The compact message does not match its tag.
    #[error(
        "the message is not authentic: it was changed, or its key, direction, tag length \
         or associated data differs"
    )]
    UnauthenticMessage,
    /// The store has no record for this key and direction.
    #[error(
        "there is no record of this key's counters: provision a new device first, \
         and give one whose records were lost a new ID"
    )]
    NoRecord,
    /// The stored record does not match its check.
    #[error("the record of this key's counters is damaged: give the device a new ID")]
    DamagedRecord,
    /// The records show use, so provisioning changed nothing.
    #[error("this key's counters are in use, and are provisioned only once")]
    AlreadyProvisioned,
    /// The store reported a conflict, though it held the record that was expected.
    #[error(
        "the record store reports conflicts that are none: it must compare records' bytes, \
         and answer true when it has written"
    )]
    FalseConflict,
    /// The last counter has been used.
    #[error("all counters have been used: provision the device under a new ID")]
    CountersExhausted,
    /// The content would pass its limit.
    #[error("a content has at most 2^24 chunks, which is under 1 TiB")]
    ContentTooLong,
    /// The content is not as long as its end or its licence says.
    #[error("the content is cut short or extended: its end or its licence gives another length")]
    ContentLength,
    /// The content's stamp is not that of this secret and name.
    #[error("the content was packed under another name, or its header or its end was changed")]
    Stamp,
    /// The licence does not vouch for the content's header and end.
    #[error("the content is not the one that was licensed, or its header or its end was changed")]
    ContentMismatch,
    /// This chunk of a content, counted from 0, does not match its hash.
    #[error("chunk {0} of the content is not authentic: the file was changed")]
    UnauthenticContent(u64),
    /// The licence does not match its tag.
    #[error("the licence is for another name, or was changed")]
    UnauthenticLicence,
    /// The licence ended at this time, in seconds since 1970.
    #[error("the licence has ended, by this machine's clock")]
    LicenceEnded(u64),
    /// The licence has an end, and the caller gave no clock.
    #[error("the licence has an end, and this reader has no clock to compare it with")]
    NoClock,
    /// The stream or licence bears the mark of the end that is opening it.
    #[error("this end sealed it, so it did not come from the other end")]
    Reflected,
    /// The stream or licence has no mark, and this end demands one.
    #[error("it does not say which end sealed it: an earlier release made it")]
    Unmarked,
    /// A process has forked, and the child would use its parent's counters.
    #[error("this belongs to the process that was forked: make a new one in the child")]
    Forked,
    /// The caller asked for ranges of a stream that is read or written in order.
    #[error("this stream runs from start to end, and has no ranges")]
    NoRanges,
    /// The caller's name could not be a device's.
    #[error("a name is a device ID that does not end in a slash and 32 hex digits")]
    Name,
    /// The caller's route is not allowed.
    #[error(
        "a route has at most 255 bytes, and does not start with wbc/. For the gateway it is also \
         parts of letters, digits, -, _ and . with one / between them, as in orders/new"
    )]
    Route,
    /// The caller's public key or anchor has the wrong form.
    #[error("a public key is an uncompressed point on P-256: 65 bytes, or 130 hex digits")]
    PublicKey,
    /// The caller's signature has the wrong form.
    #[error("a signature is ECDSA on P-256, as 64 bytes or in DER")]
    Signature,
    /// The caller asked a lease or a registration for what its kind does not do.
    #[error("this kind of lease or device does not do that")]
    LeaseKind,
    /// The caller would register a name as less than it is.
    #[error("a name's kind only rises, from unleased to plain to bound")]
    LowerKind,
    /// The admission's key is an earlier one of this name.
    #[error("this name has had that key before: the device must make a new one")]
    KeyUsedBefore,
    /// The caller's offer could not be enrolled for.
    #[error("enrolment needs a bigkey or space suite, and a name of 1 to 222 bytes")]
    NotEnrollable,
    /// The caller went on with an enrolment before its table was whole.
    #[error("the new table file must be written and read back first")]
    NotGrown,
    /// The caller went on with a handshake before the device's state was stored.
    #[error("the device's storage does not hold its new state")]
    NotStored,
    /// The caller's anchor has a secret from which tables are derived too.
    #[error("an anchor needs a key file of its own, whose secret is not in the ring")]
    AnchorInRing,
    /// The lease has ended, or there never was one. The device takes a new one.
    #[error("there is no such live lease: the device must take a new one")]
    NoLease,
    /// The message or call is authentic, but too far behind the others.
    #[error("message {0} has come too late to tell whether it is new")]
    TooLate(u32),
    /// The call's route starts with `wbc/`, and is not one that this end and lease answer.
    #[error("the call's route belongs to the protocol, and is not answered here")]
    ReservedRoute,
    /// The name is of another kind, is revoked, or has neither tables nor an open offer.
    #[error("the name has no tables or open offer for this kind of lease: it must be admitted")]
    NotAdmitted,
    /// A clone has been reported for this name.
    #[error("the name is locked, since two devices have used its key: it must be admitted again")]
    Locked,
    /// The ask names an anchor that the server does not have.
    #[error("the device has pinned an anchor that this server does not have")]
    UnknownAnchor,
    /// The ask or the join was not made from a challenge that is still good.
    #[error("the challenge is wrong, late or used: the device must get a new one")]
    Challenge,
    /// The ask was not signed by the name's key.
    #[error("the ask was not signed by this name's key")]
    UnauthenticAsk,
    /// The answer is not the anchor's to this ask.
    #[error("the answer is to another ask, is not from the pinned anchor, or was changed")]
    UnauthenticAnswer,
    /// The join, or the answer to one, does not match its tag.
    #[error("the join or its answer was changed, or is under another key")]
    UnauthenticJoin,
    /// The answer would enrol a device that has not asked for tables.
    #[error("the server sent new tables, which this device does not expect")]
    UnexpectedTables,
    /// The enrolment's table file has this many bytes, which the device does not allow.
    #[error("the new table file would have {0} bytes, which is over this device's limit")]
    TablesOverLimit(u64),
    /// The server's database was restored, and its clock has not passed that time yet.
    #[error("the server has just been restored, and answers no ask yet")]
    JustRestored,
    /// An enrolment's table file could not be written. This is the system's error code, if any.
    #[error("the new table file could not be written")]
    TableWrite(Option<i32>),
    /// The device has no key or tables that the server accepts. Only its app can mend that.
    #[error(
        "the device must be enrolled: it is new, its storage was lost or damaged, \
         it is revoked or locked, or the server lacks its name or anchors"
    )]
    NeedsAdmission,
    /// The gateway said that the call's lease had ended. Anyone on the network can say that.
    #[error("the lease had ended, and the call may or may not have been carried out")]
    LeaseLost,
    /// The gateway answered with this HTTP status, which nothing has authenticated.
    #[error("the gateway answered with status {0}{cause}", cause = gateway_cause(*.0))]
    Gateway(u16),
    /// The answer had status 200, but not a gateway's form.
    #[error(
        "the answer is not a gateway's: check the address, and whether the network wants a login"
    )]
    NotAGateway,
    /// The caller's address for the gateway has the wrong form.
    #[error("the gateway's address is a URL that starts with https:// or http://, with no query")]
    GatewayAddress,
    /// The caller gave a device no anchor.
    #[error("a device needs at least one anchor, which `wbc anchor` prints")]
    NoAnchor,
    /// A device's callback used that device, which is waiting for the callback.
    #[error("a callback cannot use the device that called it")]
    Reentered,
}

fn gateway_cause(status: u16) -> &'static str {
    match status {
        403 => ": it refused the call, and its log says why",
        409 => ": it has had this call before, or the call came too late",
        413 => ": the call is over its limit",
        429 | 500.. => ": it is busy or failing, so try again later",
        _ => ": check its address",
    }
}

impl Error {
    /// A name for this error that is the same in every language and every release.
    pub fn code(&self) -> &'static str {
        self.into()
    }

    /// What the caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NeedsAdmission => ErrorKind::NeedsAdmission,
            Self::Gateway(403) => ErrorKind::Refused,
            Self::Gateway(409) => ErrorKind::Repeated,
            Self::Gateway(300..=400 | 408 | 429 | 500..) | Self::LeaseLost | Self::NotAGateway => {
                ErrorKind::TryAgain
            }
            Self::Gateway(_) | Self::GatewayAddress | Self::NoAnchor | Self::Reentered => {
                ErrorKind::WrongUse
            }
            Self::Rng
            | Self::TableRead(_)
            | Self::OutOfMemory
            | Self::WorkLost
            | Self::JustRestored
            | Self::TableWrite(_) => ErrorKind::TryAgain,
            Self::NoRecord | Self::DamagedRecord | Self::CountersExhausted => {
                ErrorKind::RecordsLost
            }
            Self::SuiteMismatch | Self::DeviceMismatch | Self::KeyMismatch => ErrorKind::WrongKey,
            Self::Replayed(_) | Self::TooLate(_) => ErrorKind::Repeated,
            Self::SuiteName
            | Self::DeviceId
            | Self::ChunkSize
            | Self::BlockSize
            | Self::ShortBuffer(_)
            | Self::TooManyChunks
            | Self::Ended
            | Self::RangePastEnd { .. }
            | Self::NotForStorage
            | Self::RingSize
            | Self::RepeatedSecret
            | Self::SecretId
            | Self::TagLen
            | Self::PayloadTooLong
            | Self::AlreadyProvisioned
            | Self::FalseConflict
            | Self::Forked
            | Self::NoRanges
            | Self::ContentTooLong
            | Self::Name
            | Self::Route
            | Self::PublicKey
            | Self::Signature
            | Self::LeaseKind
            | Self::LowerKind
            | Self::KeyUsedBefore
            | Self::NotEnrollable
            | Self::NotGrown
            | Self::NotStored
            | Self::AnchorInRing => ErrorKind::WrongUse,
            Self::NotThisKind(_)
            | Self::Version(..)
            | Self::TruncatedHeader(_)
            | Self::Malformed(..)
            | Self::KeyCheck
            | Self::AfterKey(_)
            | Self::TableChanged
            | Self::TableFileLength { .. }
            | Self::TableChecksum
            | Self::Truncated(_)
            | Self::Unauthentic(_)
            | Self::TextConversion(_)
            | Self::WrongKind { .. }
            | Self::UnknownSuite
            | Self::TableKeyId
            | Self::MessageLength
            | Self::Reflected
            | Self::Unmarked
            | Self::UnauthenticMessage
            | Self::ContentLength
            | Self::Stamp
            | Self::ContentMismatch
            | Self::LicenceEnded(_)
            | Self::NoClock
            | Self::UnauthenticContent(_)
            | Self::UnauthenticLicence
            | Self::NoLease
            | Self::ReservedRoute
            | Self::NotAdmitted
            | Self::Locked
            | Self::UnknownAnchor
            | Self::Challenge
            | Self::UnauthenticAsk
            | Self::UnauthenticAnswer
            | Self::UnauthenticJoin
            | Self::UnexpectedTables
            | Self::TablesOverLimit(_) => ErrorKind::Refused,
        }
    }

    /// Says what a file with this `start` is, if it was refused for being another kind.
    #[doc(hidden)]
    #[must_use]
    pub fn naming(self, start: &[u8]) -> Self {
        match (self, FileKind::of(start)) {
            (Self::NotThisKind(expected), Some(found)) => Self::WrongKind { expected, found },
            _ => self,
        }
    }
}
