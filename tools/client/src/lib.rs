//! A blocking client for a referee. Private keys stay with the caller: the client only carries signed envelopes.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let log: ledger::LogId = "".parse()?;
//! # let keys: Vec<ledger::SecretKey> = Vec::new();
//! let referee = client::Client::new("http://127.0.0.1:7300")?;
//! let draft = referee.status(log)?.draft_move("e4")?;
//! match referee.submit(&draft.signed_by(&keys)) {
//!     Ok(accepted) => println!("entry {}", accepted.index),
//!     Err(client::Error::Refused(problem)) => println!("{}: {:?}", problem.code, problem.rules),
//!     Err(other) => return Err(other.into()),
//! }
//! # Ok(())
//! # }
//! ```

mod api;
mod cosign;
mod documents;
mod error;
mod following;
mod history;
pub mod keys;
mod proposals;
mod requests;
mod shared_draft;

pub use api::Client;
pub use cosign::Consent;
pub use documents::{Accepted, ContractView, Declined, LogStatus, Logs, Page, RuleText, Status};
pub use error::Error;
pub use following::Following;
pub use proposals::{Ending, Event, Sent};
pub use requests::connection;
pub use wire::chess::{FullStatus, GAME_ACTIONS, GameStatus, LegalMove, Ruling, game_concerns, game_settings};
pub use wire::{
    ContractStatus, EventKind, Identity, ListedProposal, Member, Problem, Proposal, ProposalStatus, ProposalView,
};
