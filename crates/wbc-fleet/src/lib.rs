#![doc = include_str!("../README.md")]

mod admission;
mod asks;
mod calls;
mod database;
mod devices;
mod error;
mod fleet;
mod gather;
mod messages;
mod packet;
mod pool;
mod rows;
mod sql;
mod store;
mod unleased;

pub use admission::Admit;
pub use calls::{Accepted, Call};
pub use database::Database;
pub use devices::{Device, SecretUse};
pub use error::{Error, Result};
pub use fleet::Fleet;
pub use packet::{Message, MessageId, Packet};
pub use sql::Connection;
pub use wbc::lease::{Admission, CallId, Kind, PublicKey, Verdict};
pub use {sqlx, wbc};

/// For the benchmark that runs them with no cryptography.
#[doc(hidden)]
pub mod statements {
    pub use crate::pool::POSTGRES_SESSION;
    pub use crate::rows::{LEASES_BY_ID, LEASES_BY_NAME};
    pub use crate::store::SWAP_TRAFFIC;
}
