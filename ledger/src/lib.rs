//! Signed commits, their verdicts, and the append-only log that holds them.
//!
//! [`Log::judge`] is the one function that decides: a verdict depends on the log so far and the next commit, and on
//! nothing else. A [`Sequencer`] puts its entries in a [`store::Store`]; a [`Replay`] calls it again to check them.
//! What is played on a log is a [`Game`], of which this crate knows only the trait.

mod charter;
mod checkpoint;
mod commit;
mod cosignature;
mod entry;
pub mod export;
pub mod files;
mod fork;
mod game;
mod ids;
pub mod json;
mod keys;
mod known_signatures;
pub mod limits;
mod log;
mod pool;
mod prepared;
mod receipt;
mod rejection;
mod replay;
mod sequencer;
pub mod store;
mod tile;
pub mod tree;
mod verify;
mod witness;

pub use charter::Charter;
pub use checkpoint::{Checkpoint, CheckpointError, Notary, Origin};
pub use commit::{Commit, Envelope};
pub use cosignature::WitnessKey;
pub use entry::{Body, Entry, EntryError, FORMAT_VERSION};
pub use fork::Prefix;
pub use game::{Foul, Game, NoGame};
pub use ids::{CommitId, HexError, LogId, PublicKey, Signature};
pub use keys::{KeyFileError, SecretKey};
pub use log::{Account, Log, Pending, Verdict};
pub use pool::Proposal;
pub use receipt::Receipt;
pub use rejection::Rejection;
pub use replay::{Checked, Fault, Replay};
pub use sequencer::{Acknowledgement, Sequencer};
pub use tile::Tile;
pub use verify::{Verified, Verifier};
pub use witness::{AddCheckpoint, Declined, Witness};
