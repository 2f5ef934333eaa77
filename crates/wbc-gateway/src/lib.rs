#![doc = include_str!("../README.md")]

mod admin;
mod call;
mod caller;
mod gateway;
mod health;
mod metrics;
mod refusal;
mod routes;
mod serve;
mod source;
mod token;
mod upstream;

pub use admin::{Contents, device_json};
pub use caller::{Caller, DeviceCall};
pub use gateway::{Gateway, Limits};
pub use token::{InvalidToken, Token};
pub use upstream::{InvalidUpstream, upstream};
pub use {axum, wbc_fleet};

// Here, and not with the manual's other pages, so that those need no database.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/fleet.md")]
mod tutorial {}
