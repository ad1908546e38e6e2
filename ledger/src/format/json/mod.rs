//! JSON that every implementation reads alike: strict on the way in, RFC 8785 on the way out.

mod canonical;
mod object;
mod size;
mod strict;

pub(crate) use canonical::write_canonical;
pub use object::Object;
pub(crate) use object::wrong_type;
pub use size::parsed_bytes;
pub(crate) use strict::{depth, parse, too_deep};
pub use strict::{parse_body, parse_file};
