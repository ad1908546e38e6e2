//! Waiting for a peer or a referee that has gone away.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use backon::{BlockingRetryable, ConstantBuilder};

/// How long to wait before asking a peer again.
const PAUSE: Duration = Duration::from_millis(400);
/// How long a peer or its referee may stay away.
const PATIENCE: Duration = Duration::from_secs(300);

/// Does `work`, and tries it again for as long as it fails because of an outage, up to [`PATIENCE`].
pub fn retry<T>(work: impl FnMut() -> Result<T>) -> Result<T> {
    // The patience is measured on the clock, and not in tries, since one try may itself take long to fail.
    let mut outage_began = None;
    let is_worth_retrying = |error: &anyhow::Error| {
        if !is_outage(error) {
            return false;
        }
        let began = outage_began.get_or_insert_with(|| {
            note!("the peer or its referee does not answer; trying for five minutes");
            Instant::now()
        });
        began.elapsed() < PATIENCE
    };
    work.retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times())
        .when(is_worth_retrying)
        .call()
        .context("stopped, with nothing lost; the same command goes on from here")
}

fn is_outage(error: &anyhow::Error) -> bool {
    error.is::<peer::Unreachable>() || player::referee_is_away(error)
}
