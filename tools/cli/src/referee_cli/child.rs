//! A real referee in a process of its own, for the demonstration and the benchmark.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use client::Client;
use rustix::process::{Pid, Signal, getpid, kill_process};

/// This variable tells a referee that its standard input is a pipe from the process that needs it.
const IS_CHILD: &str = "COUNTERSIGN_STOP_WITH_PARENT";

/// If this process is a [`ChildReferee`], has it stop when its parent has ended. However that ends, the pipe closes.
pub fn stop_with_parent() {
    if std::env::var_os(IS_CHILD).is_some() {
        std::thread::spawn(|| {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            kill_process(getpid(), Signal::TERM)
        });
    }
}

/// A running `referee serve`. Dropping it stops it.
pub struct ChildReferee {
    process: Child,
    pub client: Client,
}

impl ChildReferee {
    /// Starts `program` on `data` and a free port, and waits until it is ready. Its logs are in the database at `store`
    /// if there is one. It is given the further `flags`.
    pub fn start(program: &Path, data: &Path, store: Option<&str>, flags: &[&str]) -> Result<Self> {
        let mut command = Command::new(program);
        match store {
            Some(url) => command.env("COUNTERSIGN_STORE", url),
            None => command.env_remove("COUNTERSIGN_STORE"),
        };
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--log-level", "warn", "--log-format", "text", "--data"])
            .arg(data)
            .args(flags);
        let mut process = command
            .env(IS_CHILD, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let Some(client) = connect_when_ready(&mut process) else {
            if process.kill().is_ok() {
                let _ = process.wait();
            }
            anyhow::bail!("the referee did not start");
        };
        Ok(Self { process, client })
    }

    /// The most memory that it has held, in MB.
    pub fn peak_memory(&self) -> Result<f64> {
        peak_memory(&self.process).context("cannot read the referee's memory from /proc")
    }

    /// Ends it as `kill -9` does.
    pub fn kill(mut self) -> Result<()> {
        Ok(self.process.kill()?)
    }
}

/// A referee prints its URL as its first line, once it is ready. This is `None` if it prints no URL.
fn connect_when_ready(process: &mut Child) -> Option<Client> {
    let output = BufReader::new(process.stdout.take()?);
    let url = output.lines().next()?.ok()?;
    Client::new(&url).ok()
}

/// The most memory that a running process has held, in MB.
pub fn peak_memory(process: &Child) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    // The line for the "high-water mark" of resident memory looks like `VmHWM:   1234 kB`.
    let amount = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = amount.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

impl Drop for ChildReferee {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}
