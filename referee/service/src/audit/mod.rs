//! Checks what a referee wrote, trusting none of it: the checkpoint, the tree, every signature, every verdict and
//! every move. Only the times are the referee's word, and a [`TimeCheck`] warns of those that cannot be true.

mod auditor;
mod cosigned;
mod expect;
mod export;
mod failure;
mod folder;
mod follow;
mod fork;
pub mod monitor;
mod names;
mod pipeline;
mod receipt;
mod register;
mod report;
mod tally;
mod terms;
mod times;
mod trial;

pub use auditor::{Auditor, Observer};
pub use cosigned::check_cosigned;
pub use expect::{Expectations, Expected};
pub use export::{audit_export, examine_export};
pub use failure::Failure;
pub use folder::audit_folder;
pub use follow::{FollowError, Followed, LiveLog, follow};
pub use fork::{Comparison, ForkProof, compare_statements};
pub use ledger::Fault;
pub use names::{ContractKeys, KeyHistory, ReplacedKey, signer_names};
pub use receipt::{Receipted, audit_receipt};
pub use register::{Coverage, audit_register, check_coverage};
pub use report::{ContractReport, DoubleSigner, Report, RuleReport, SignerReport};
pub use times::{TimeCheck, TimeWarning};
pub use trial::{TrialReport, WouldBeRefused, try_rules};
