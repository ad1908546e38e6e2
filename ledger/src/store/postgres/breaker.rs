//! Failing at once while a server does not answer.
//!
//! Requests wait in line for a log's lock. If each of them then waited out its own deadline, the last would hang for as
//! long as the server does. So after one statement has been late, the others fail without being sent. Now and then one
//! is let through, to learn whether the server is back.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::store::StoreError;

/// For so long after a statement has been late, none is sent.
const REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Breaker(Mutex<Option<Stall>>);

struct Stall {
    error: StoreError,
    next_try: Instant,
}

impl Breaker {
    /// Fails unless a statement may be sent now. It would take no longer than `deadline`.
    pub fn admit(&self, deadline: Duration) -> Result<(), StoreError> {
        let now = Instant::now();
        match &mut *self.0.lock() {
            Some(stall) if now < stall.next_try => return Err(stall.error.clone()),
            Some(stall) => stall.next_try = now + deadline + REST,
            None => {}
        }
        Ok(())
    }

    pub fn note_answer(&self) {
        *self.0.lock() = None;
    }

    pub fn note_silence(&self, error: &StoreError) {
        *self.0.lock() = Some(Stall { error: error.clone(), next_try: Instant::now() + REST });
    }
}
