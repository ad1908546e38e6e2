//! Signed commits, their verdicts, and the append-only log that holds them.
//!
//! [`Log::judge`] is the one function that decides: a verdict depends on the log so far and the next commit, and on
//! nothing else. A [`Sequencer`] puts its entries in a [`store::Store`]; a [`Replay`] calls it again to check them.
//! What is played on a log is a [`Game`], of which this crate knows only the trait.
//!
//! The source is in layers, and each imports only those that come before it here:
//!
//! | folder | what it holds |
//! |---|---|
//! | `format` | commits, charters, entries and strict JSON |
//! | `crypto` | private keys and signature checks |
//! | `tlog` | the transparency log: the tree, checkpoints, tiles, receipts, cosignatures, forks, and the entries of a register |
//! | `log` | the verdict, and replay |
//! | `store` | where entries are kept, and the sequencer that puts them there |
//!
//! The feature `sled`, which is on by default, adds the store in a data folder. The feature `postgres` adds the store
//! in a PostgreSQL database. The store in memory is always there.

mod crypto;
pub mod files;
mod format;
mod log;
mod released;
pub mod store;
mod tlog;

pub use crypto::{KeyFileError, SecretKey, Verified, VerifiedDecline, Verifier, signature_backend};
pub use format::{
    Body, Charter, Commit, CommitId, Entry, EntryError, Envelope, FORMAT_VERSION, Foul, HexError, LogId, Origin,
    PublicKey, Rejection, Signature, export, json, limits,
};
pub use log::{Account, Checked, Declining, Fault, Game, Log, NoGame, Pending, Replay, Verdict};
pub use released::tree;
pub use store::sequencer::{Acknowledgement, Assessed, Assessment, Listing, Proposal, Sequencer, Whereabouts};
pub use tlog::{
    AddCheckpoint, Checkpoint, CheckpointError, Cosigned, Declined, HashFile, Notary, Policy, PolicyError, Prefix,
    ProvedEntry, Receipt, RegisterEntry, Registration, Statement, Tile, Witness, WitnessKey,
};
