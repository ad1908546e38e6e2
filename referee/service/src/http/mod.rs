//! What every route is made of: reading a request, letting it in, answering it, and describing it. No route is here.

mod access;
pub(crate) mod admission;
mod answer;
mod limits;
mod openapi;
mod problem;
mod request;

pub use access::Access;
pub use admission::Caller;
pub(crate) use answer::json_with_status;
pub use answer::{Answer, KEEP_ALIVE_COMMENT, TEXT, json, next_size, typed};
pub use limits::Limits;
pub(crate) use limits::WORKERS;
pub use openapi::{Operation, Routes};
pub use problem::Problem;
pub use request::{LogPath, Payload, Query};
pub(crate) use request::{Page, integer};
