//! What the workspace's tests share: vector files, seeded randomness, the ciphers' readable twins
//! and the conformance suite.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Once;
use std::time::{Duration, Instant};

use proptest::test_runner::{Config, RngSeed};
use rand_core::{Rng, SeedableRng};
use sha3::{Digest, Sha3_256};
use wbc_core::Backend;
use wbc_core::cipher_05::cipher::AlgorithmName;

pub mod conformance;
#[cfg(all(feature = "postgres", unix))]
pub mod postgres;
pub mod twins;
mod vectors;

pub use vectors::{Record, records, vector_file};

/// Every back end of this CPU. The first call says which ones the tests cannot run.
///
/// Where `WBC_EXPECTED_BACKENDS` is set, as in CI, they must be exactly those that it names.
pub fn backends() -> Vec<Backend> {
    if let Ok(expected) = std::env::var("WBC_EXPECTED_BACKENDS") {
        let expected: BTreeSet<_> = expected.split(' ').collect();
        let found: BTreeSet<_> = Backend::available().map(Backend::name).collect();
        assert_eq!(found, expected, "WBC_EXPECTED_BACKENDS names others");
    }
    static REPORTED: Once = Once::new();
    REPORTED.call_once(|| {
        let (run, absent): (Vec<&str>, Vec<&str>) = Backend::NAMES
            .iter()
            .partition(|name| name.parse::<Backend>().is_ok());
        // Written past the harness, which hides what a passing test prints.
        let report = format!(
            "back ends tested: {}; NOT RUN on this CPU: {}\n",
            run.join(", "),
            absent.join(", ")
        );
        std::io::stderr().write_all(report.as_bytes()).unwrap();
    });
    Backend::tokens().collect()
}

/// A generator that gives the same stream for the same seed.
pub fn rng(seed: u64) -> rand_chacha::ChaCha8Rng {
    SeedableRng::seed_from_u64(seed)
}

/// The first `len` bytes of [`rng`].
pub fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng(seed).fill_bytes(&mut bytes);
    bytes
}

/// The first `N` bytes of [`rng`].
pub fn random_array<const N: usize>(seed: u64) -> [u8; N] {
    random_bytes(seed, N).try_into().unwrap()
}

/// A proptest configuration that runs the same `cases` every time.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x77_62_63),
        failure_persistence: None,
        ..Config::default()
    }
}

/// SHA3-256, by which the vector files give long values.
pub fn sha3_256(bytes: &[u8]) -> Vec<u8> {
    Sha3_256::digest(bytes).to_vec()
}

/// Gives back `can_run`. If it is false, says what is left out, past the harness.
pub fn run_or_say(can_run: bool, what: &str) -> bool {
    if !can_run {
        let notice = format!("NOT RUN: {what}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    can_run
}

/// Long enough for a machine that is heavily loaded. No test waits for it unless it fails.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `what` holds, and panics if that takes longer than [`PATIENCE`].
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Copies a folder with all that is below it.
pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

/// Whether a table of this length can be in memory at all. If not, it says so.
pub fn is_addressable(len: u64) -> bool {
    let what = "tables of 16 GiB and more, which a 32-bit CPU cannot address";
    run_or_say(isize::try_from(len).is_ok(), what)
}

/// Whether a test can make this much of a table in seconds. If not, it says so.
pub fn is_quick_to_compile(len: usize) -> bool {
    let has_aes = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    let what = "hashes of whole 24-bit tables, which take minutes with no AES instructions";
    run_or_say(has_aes || len < 16 << 20, what)
}

/// A table of zeros. WebAssembly has no mappings.
#[cfg(target_family = "wasm")]
pub fn sparse_table(len: u64) -> Vec<u8> {
    vec![0; len.try_into().unwrap()]
}

/// A table of zeros that takes memory only where it is written, so that a test can fill in the
/// few entries it needs of 48 GiB.
#[cfg(not(target_family = "wasm"))]
pub fn sparse_table(len: u64) -> memmap2::MmapMut {
    let mut options = memmap2::MmapOptions::new();
    let table = options
        .len(len.try_into().unwrap())
        .no_reserve_swap()
        .map_anon()
        .unwrap();
    #[cfg(target_os = "linux")]
    table.advise(memmap2::Advice::NoHugePage).ok();
    table
}

/// What RustCrypto's `AlgorithmName` calls a cipher.
pub fn algorithm_name<C: AlgorithmName>() -> String {
    struct Name(fn(&mut fmt::Formatter<'_>) -> fmt::Result);

    impl fmt::Display for Name {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0(f)
        }
    }
    Name(C::write_alg_name).to_string()
}

/// A generator that gives these bytes each time, as a vector's salt.
#[derive(Debug)]
pub struct Salt(pub [u8; 32]);

impl rand_core::TryRng for Salt {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(&self.0[..bytes.len()]);
        Ok(())
    }
}

impl rand_core::TryCryptoRng for Salt {}
