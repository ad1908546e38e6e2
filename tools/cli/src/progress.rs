//! Progress with the time left: a bar on a terminal, and elsewhere a line now and then.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

/// Work that ends sooner shows no progress.
const AFTER: Duration = Duration::from_secs(1);
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const LINE_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    /// The word before the percentage, such as "audited".
    verb: &'static str,
    bar: ProgressBar,
    started: Instant,
    next_update: Instant,
}

impl Progress {
    pub fn new(verb: &'static str) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
        let started = Instant::now();
        Self { verb, bar: ProgressBar::no_length().with_style(style), started, next_update: started + AFTER }
    }

    /// Runs `print` with the bar out of the way.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// Tells it that `done` units of the work are finished, out of `all`.
    pub fn update(&mut self, done: u64, all: u64) {
        if Instant::now() < self.next_update || done >= all {
            return;
        }
        let left_per_done = (all - done) as f64 / done.max(1) as f64;
        let time_left = self.started.elapsed().mul_f64(left_per_done);
        let percent = done.saturating_mul(100) / all;
        let message = format!("{} {percent}%, {} left", self.verb, HumanDuration(time_left));
        if std::io::stderr().is_terminal() {
            self.bar.set_length(all);
            self.bar.set_position(done);
            self.bar.set_message(message);
            self.next_update = Instant::now() + REDRAW_EVERY;
        } else {
            note!("{message}");
            self.next_update = Instant::now() + LINE_EVERY;
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
