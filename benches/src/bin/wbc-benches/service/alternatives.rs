//! wbc beside what a user would pick instead: `age` on a file, and OpenSSL's AES-GCM in memory.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use wbc::{ChunkSize, Key, Options, Tables};
use wbc_benches::{Subject, Workload};

use super::MIB;
use super::usage::Usage;
use super::workshop::Workshop;
use crate::programs::output;
use crate::report::{Limit, Report, rounded};
use crate::timing::{contest, turn};

/// Plain AES, the gateway's default suite, and the command's.
fn subjects() -> Result<[Subject; 5]> {
    let (big_key, space) = ("bigkey-64m".parse()?, "space-16".parse()?);
    Ok([
        Subject::Key("aes-128".parse()?),
        Subject::Key(big_key),
        Subject::Tables(big_key),
        Subject::Key(space),
        Subject::Tables(space),
    ])
}

fn printed(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(output(command)?)?.trim().to_owned())
}

/// Each program's whole run from a cached file, on as many threads as it takes by itself.
pub(super) fn files(report: &mut Report, workshop: &Workshop) -> Result<()> {
    const LEN: u64 = 256 * MIB;
    let name = "alternatives: a file of 256 MiB";
    if !report.wants(name) {
        return Ok(());
    }
    let plaintext = workshop.plaintext(LEN)?;
    let save = |mut command: Command, path: &Path| output(command.arg("-o").arg(path)).map(drop);
    let identity = workshop.file("age.key", |path| save(Command::new("age-keygen"), path))?;
    // age takes no option after the name of its input.
    let age = |verb: &str, input: &Path, to: &Path| {
        let mut age = Command::new("age");
        age.args([verb, "-i"]).arg(&identity);
        age.arg("-o").arg(to).arg(input);
        age
    };
    let aged = workshop.file("sealed.age", |path| {
        output(&mut age("-e", &plaintext, path)).map(drop)
    })?;

    let (file, nowhere) = (workshop.path("output"), Path::new("/dev/null"));
    let mut runs = Vec::new();
    for to in [nowhere, &file] {
        runs.push((age("-e", &plaintext, to), "age".into(), "sealed", to));
        runs.push((age("-d", &aged, to), "age".into(), "opened", to));
        for subject in subjects()? {
            let label = subject.to_string();
            let sealed = workshop.file(&label.replace('/', "-sealed-from-"), |path| {
                save(workshop.stream("encrypt", subject, &plaintext)?, path)
            })?;
            for (verb, input, done) in [
                ("encrypt", &plaintext, "sealed"),
                ("decrypt", &sealed, "opened"),
            ] {
                let mut command = workshop.stream(verb, subject, input)?;
                command.arg("-o").arg(to);
                runs.push((command, label.clone(), done, to));
            }
        }
    }
    let best: Vec<f64> = contest(|| {
        let mut seconds = Vec::new();
        for (command, .., to) in &runs {
            let usage = Usage::of(command, Duration::ZERO)?;
            seconds.extend([usage.seconds, usage.cpu_seconds]);
            if *to == file {
                std::fs::remove_file(to)?;
            }
        }
        Ok(seconds)
    })?;
    for ((_, label, done, to), seconds) in runs.iter().zip(best.chunks(2)) {
        let place = if *to == file { "a file" } else { "/dev/null" };
        report.row(
            format_args!("{name}, {label}, {done} to {place}"),
            LEN as f64 / 1e6 / seconds[0],
            "MB/s",
            Limit::None,
            format_args!("CPU time {} s", rounded(seconds[1])),
        );
    }
    Ok(())
}

/// One thread's CPU time on chunks that stay in the cache, which is how `openssl speed` measures.
pub(super) fn in_memory(report: &mut Report) -> Result<()> {
    let name = "alternatives: sealing chunks of 64 KiB in memory";
    if !report.wants(name) {
        return Ok(());
    }
    let workloads = subjects()?.map(sealing);
    let mut workloads = workloads.into_iter().collect::<Result<Vec<_>>>()?;
    let best: Vec<f64> = contest(|| {
        let ours = workloads.iter_mut().map(turn);
        [openssl_gcm()].into_iter().chain(ours).collect()
    })?;
    let openssl = printed(Command::new("openssl").arg("version"))?;
    let labels = subjects()?.map(|subject| subject.to_string());
    for (label, ns_per_byte) in [openssl].into_iter().chain(labels).zip(&best) {
        report.row(
            format_args!("{name}, {label}"),
            1e3 / ns_per_byte,
            "MB/s",
            Limit::None,
            format_args!("{} × OpenSSL's time", rounded(ns_per_byte / best[0])),
        );
    }
    Ok(())
}

/// Nanoseconds for each byte.
fn openssl_gcm() -> Result<f64> {
    let arguments = "speed -mr -evp aes-128-gcm -bytes 65536 -seconds 1";
    let lines = printed(Command::new("openssl").args(arguments.split(' ')))?;
    let (_, bytes_a_second) = lines.rsplit_once(':').context("openssl gave no figure")?;
    Ok(1e9 / bytes_a_second.parse::<f64>()?)
}

/// Writes of one chunk keep all the work on this thread.
fn sealing(subject: Subject) -> Result<Workload> {
    let (Subject::Key(cipher) | Subject::Tables(cipher)) = subject else {
        anyhow::bail!("{subject} seals no streams");
    };
    let key = Key::generate(cipher.to_string().parse()?)?;
    let options = Options::new().chunk_size(ChunkSize::default());
    let device = key.device_with("", key.suite(), &options)?;
    let mut writer = if let Subject::Tables(_) = subject {
        let mut file = Vec::new();
        device.compile(&mut file)?;
        Tables::from_bytes(file)?.writer(io::sink(), b"")?
    } else {
        device.writer(io::sink(), b"")?
    };
    let chunk = vec![7; 1 << 16];
    Ok(Workload::new(chunk.len(), move || {
        Ok(writer.write_all(&chunk)?)
    }))
}
