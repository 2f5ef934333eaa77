//! The native half of the Python package. `python/wbc/_native.pyi` documents it.
//!
//! All work is done with the GIL released, and each call back into Python takes it again.

mod arguments;
mod callback;
mod device;
mod endpoint;
mod error;
mod files;
mod key;
mod messenger;
mod paths;
mod service;
mod store;
mod stream;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        arguments::Options,
        device::Client,
        endpoint::{DeviceKey, Endpoint, Tables},
        error::{
            Error, NeedsAdmissionError, RecordError, RefusedError, ReplayedError, WrongKeyError,
            WrongUseError,
        },
        key::{Content, Key},
        messenger::Messenger,
        service::{Access, Service},
        store::MemoryStore,
        stream::{Opener, Sealer, sealed_by},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::callback::require_main_interpreter(module.py())
    }

    #[pyfunction]
    fn suites() -> Vec<String> {
        wbc::Suite::all().map(|suite| suite.to_string()).collect()
    }
}
