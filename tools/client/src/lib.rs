//! A blocking client for a referee. Private keys stay with the caller: the client only carries signed envelopes.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (log, keys): (ledger::LogId, Vec<ledger::SecretKey>) = ("".parse()?, Vec::new());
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
mod drafts;
mod error;
mod game_shape;
mod transport;

pub use api::Client;
pub use cosign::Consent;
pub use documents::{
    Accepted, ContractStatus, ContractView, GameStatus, Identity, LegalMove, Logs, Page, Proposal, RuleText, Ruling,
    Status,
};
pub use error::{Error, Problem};
pub use game_shape::{GAME_ACTIONS, game_concerns, game_settings};
pub use transport::connection;
