//! What every route is made of: reading a request, letting it in, answering it, and describing it. No route is here.

mod access;
pub(crate) mod admission;
mod answer;
mod limits;
mod openapi;
mod problem;
mod request;
mod shared_work;

pub use access::Access;
pub use admission::Caller;
pub use answer::{Answer, EVENTS, JSON, KEEP_ALIVE_COMMENT, TEXT, json, json_bytes, next_size, typed};
pub(crate) use answer::{LONGEST_SILENCE, json_with_status};
pub use limits::Limits;
pub(crate) use limits::WORKERS;
pub use openapi::{Operation, Routes};
pub use problem::Problem;
pub use request::{LogPath, Payload, Query};
pub(crate) use request::{Page, accepts_gzip, last_event_id, preferred_wait};
pub use shared_work::{SharedWork, Ticket};
