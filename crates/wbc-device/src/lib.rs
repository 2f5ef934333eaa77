#![doc = include_str!("../README.md")]
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

#[cfg(feature = "client")]
pub mod client;
mod endpoint;
#[cfg(feature = "alloc")]
mod handle;
#[cfg(feature = "lease")]
pub mod lease;
#[cfg(feature = "envelope")]
mod licence;
mod messenger;
#[cfg(feature = "alloc")]
mod one_call;
#[cfg(all(feature = "std", any(unix, windows)))]
#[doc(hidden)]
pub mod private_file;
#[doc(hidden)]
pub mod registry;
#[cfg(feature = "bigkey")]
mod stored;
mod stream;
mod tables;

pub use endpoint::Endpoint;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub use endpoint::SharedEndpoint;
#[cfg(feature = "alloc")]
pub use handle::StreamHandle;
#[cfg(feature = "envelope")]
pub use licence::system_clock;
pub use messenger::{Messenger, MessengerSettings};
pub use registry::TableCipher;
#[cfg(feature = "bigkey")]
pub use stored::{StoredTables, verify_stored};
pub use stream::{Buffer, StreamOpener, StreamRanges, opener, range_opener, sealer};
pub use tables::{LoadOptions, TableInfo, Tables};
#[cfg(feature = "bigkey")]
pub use wbc_bigkey::Storage;
#[cfg(all(feature = "bigkey", feature = "std", any(unix, windows)))]
pub use wbc_bigkey::TableFile;
pub use wbc_core::Backend;
#[cfg(feature = "envelope")]
pub use wbc_format::envelope::Unpacker;
pub use wbc_format::{
    ChunkSize, End, Error, ErrorKind, FileKind, Geometry, Header, Identity, Party, Process,
    RangeOpener, Sealer, Senders, SuiteCipher, Transform, message, rand_core,
};
