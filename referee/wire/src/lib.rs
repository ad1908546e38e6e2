//! The documents of a referee's HTTP interface. The server writes these types, its clients read them, and the schemas
//! in `/openapi.json` are derived from them. A reader ignores members that a later referee adds.
//!
//! Commits, charters and entries are not here. They are the log's own format, which the `ledger` crate defines.

mod answers;
mod budgets;
pub mod chess;
mod contract;
mod problem;
mod proposals;
pub mod schema;
mod source;
mod status;

pub use answers::{Acceptance, Created, DeclineReceipt, EntryPage, Health, History, Identity, Preview};
pub use budgets::{Budget, Budgets};
pub use contract::{Contract, ContractReading, ListedProposal, Proposal, Rule};
pub use problem::Problem;
pub use proposals::{
    Cosignatures, EventKind, Member, NotCounted, ProposalEvent, ProposalEvents, ProposalStatus, ProposalView,
    StoredValue,
};
pub use source::LogSource;
pub use status::{ContractStatus, LogStatus, Logs, Status};
