//! The C library of `wbc`. Its manual is `include/wbc.h`, which cbindgen makes from these modules.
//!
//! Only C can call these functions or make their structures. So the rules at the top of the header
//! are the types' invariants, and each pointer that may be null arrives as an `Option`.
#![no_std]
#![allow(unsafe_code, reason = "this is the border with C")]
#![allow(non_camel_case_types, missing_debug_implementations)]

extern crate alloc;
#[cfg(not(all(unix, panic = "abort", not(feature = "std"))))]
extern crate std;

#[cfg(all(unix, panic = "abort", not(feature = "std")))]
mod runtime;

// In the header's order.
pub mod status;

pub mod memory;

pub mod callbacks;

pub mod endpoint;
mod exclusive;

pub mod stream;

pub mod messenger;

#[cfg(feature = "client")]
pub mod device;

#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "server")]
mod server_callbacks;

/// The library's version, such as "0.2.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn wbc_version() -> *const core::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
