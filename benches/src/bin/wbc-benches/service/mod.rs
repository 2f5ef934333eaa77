//! `service`: what the command and the library add to the bare ciphers.

use std::path::PathBuf;

use anyhow::Result;

use crate::report::Report;

mod alternatives;
mod big_keys;
mod compile;
mod engine;
mod fleet;
mod latency;
mod leases;
mod memory;
mod sealing;
mod usage;
mod workshop;

pub(crate) use leases::enrol;
pub(crate) use usage::watch;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub(crate) fn measure(report: &mut Report, wbc: PathBuf) -> Result<()> {
    let workshop = workshop::Workshop::new(wbc)?;
    // First, while this process has freed no memory that they could reuse.
    fleet::idle_streams(report)?;
    fleet::compact_messages(report)?;
    fleet::batches(report)?;
    sealing::overhead(report, &workshop)?;
    sealing::two_threads(report, &workshop)?;
    alternatives::files(report, &workshop)?;
    alternatives::in_memory(report)?;
    leases::long_calls(report)?;
    leases::handshakes(report)?;
    leases::enrolment(report, &workshop)?;
    engine::utilisation(report)?;
    latency::first_message(report)?;
    latency::seeking(report, &workshop)?;
    memory::streams(report, &workshop)?;
    memory::compiling(report, &workshop)?;
    compile::spnbox_32(report, &workshop)?;
    fleet::contents(report, &workshop)?;
    fleet::provisioning(report, &workshop)?;
    big_keys::first_message(report)?;
    big_keys::compiling(report, &workshop)?;
    big_keys::sealing(report, &workshop)
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
