//! Sending a request again, after the pause that the server asks for.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use backon::{BackoffBuilder, BlockingRetryable};
use ureq::http::HeaderMap;
use ureq::http::header::RETRY_AFTER;

/// How one attempt at a request failed.
#[derive(Debug)]
pub enum Attempt<E> {
    /// Another attempt would fail in the same way.
    Failed(E),
    /// Another attempt may succeed. The duration is the pause that the server asked for, if it did.
    MayPass(E, Option<Duration>),
}

/// The pause that an answer with these headers asks for.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok().map(Duration::from_secs)
}

/// Makes attempts until one succeeds, one fails for good, or `pauses` has run out.
///
/// A pause that the server asks for takes the place of the next of `pauses`.
pub fn retry<T, E>(pauses: impl BackoffBuilder, mut attempt: impl FnMut() -> Result<T, Attempt<E>>) -> Result<T, E> {
    let asked_pause = Rc::new(Cell::new(None));
    let sleep = {
        let asked_pause = asked_pause.clone();
        move |planned: Duration| std::thread::sleep(asked_pause.take().unwrap_or(planned))
    };
    let may_pass = |failure: &Attempt<E>| match failure {
        Attempt::Failed(_) => false,
        Attempt::MayPass(_, pause) => {
            asked_pause.set(*pause);
            true
        }
    };
    let outcome = (&mut attempt).retry(pauses).sleep(sleep).when(may_pass).call();
    outcome.map_err(|(Attempt::Failed(error) | Attempt::MayPass(error, _))| error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_passing_failure_is_tried_again_and_only_so_often() {
        let pauses = || [Duration::ZERO; 2].into_iter();
        let mut attempts = 0;
        let mut fail = |failure: fn(u32) -> Attempt<u32>| {
            attempts = 0;
            retry::<(), _>(pauses(), || {
                attempts += 1;
                Err(failure(attempts))
            })
        };
        assert_eq!(fail(Attempt::Failed), Err(1));
        assert_eq!(fail(|attempts| Attempt::MayPass(attempts, None)), Err(3));
    }
}
