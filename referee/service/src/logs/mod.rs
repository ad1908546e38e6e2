//! A [`Referee`]: any number of logs over one store. Nothing here knows of HTTP routes.

mod checkpoints;
mod clock;
mod declines;
mod error;
mod feed;
mod loading_turns;
mod metrics;
mod open;
mod open_log;
mod proposals;
mod referee;
mod register;
mod registering;
mod registrar;
mod release;
mod remote_witness;
mod submissions;
mod summaries;
mod witnesses;

pub use clock::{Clock, ClockLimits, system_time, time_text};
pub(crate) use clock::{is_clock_doubt, span_text};
pub use error::Error;
pub(crate) use feed::News;
pub(crate) use metrics::ResponseCounts;
pub(crate) use proposals::Bulletin;
pub use referee::Referee;
pub use remote_witness::RemoteWitness;
pub(crate) use submissions::Received;
