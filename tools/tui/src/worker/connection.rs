//! The way to the referee, which is found anew whenever the referee has gone.

use std::time::Duration;

use anyhow::Result;
use player::{Remote, referee_is_away};

/// How long a referee that does not answer is left alone.
pub const OFFLINE_PAUSE: Duration = Duration::from_millis(500);

pub struct Connection {
    connect: Box<dyn Fn() -> Result<Remote> + Send>,
    remote: Option<Remote>,
}

impl Connection {
    pub fn new(connect: Box<dyn Fn() -> Result<Remote> + Send>) -> Self {
        Self { connect, remote: None }
    }

    /// Runs `work`. If the referee has gone, it connects again and runs `work` once more. That happens when the referee
    /// was served by another board, which has quit.
    pub fn run(&mut self, mut work: impl FnMut(&Remote) -> Result<()>) -> Result<()> {
        if let Some(remote) = &self.remote {
            match work(remote) {
                Err(error) if referee_is_away(&error) => self.remote = None,
                outcome => return outcome,
            }
        }
        let remote = (self.connect)()?;
        work(self.remote.insert(remote))
    }
}
