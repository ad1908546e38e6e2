//! The measurements behind `referee bench`: a real server over HTTP, with durable writes.
//!
//! A [`Suite`] runs them. Each gives a [`Figure`]: a value beside a reference, such as the rate at which the same
//! machine checks the signatures alone. The caller prints the figures, and starts the processes through a [`Launcher`].
//!
//! Figures are compared between releases, so what is timed, and in which order, has to stay the same.

mod allowance;
mod ceiling;
mod connection;
mod figure;
mod launcher;
mod long_log;
mod parts;
mod suite;
mod timing;
mod workload;

pub use figure::{Figure, Target};
pub use launcher::{Launcher, RunningReferee};
pub use suite::{Suite, cores};
