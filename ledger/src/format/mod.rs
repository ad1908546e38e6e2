//! What is signed and what is logged: how each document is read, checked for its shape, and written.

mod charter;
mod commit;
mod entry;
mod envelope;
pub mod export;
pub mod ids;
pub mod json;
pub mod limits;
mod origin;
mod public_key;
mod rejection;

pub use charter::Charter;
pub use commit::Commit;
pub use entry::{Body, Entry, EntryError, FORMAT_VERSION};
pub use envelope::Envelope;
pub use ids::{CommitId, HexError, LogId, PublicKey, Signature};
pub use origin::{Origin, is_key_name};
pub use rejection::{Foul, Rejection};
