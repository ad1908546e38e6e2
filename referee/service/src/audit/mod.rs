//! Checks what a referee wrote, trusting none of it: the checkpoint, the tree, every signature, every verdict and
//! every move. Only the times are the referee's word.

mod auditor;
mod expect;
mod names;
mod report;
mod sources;
mod terms;

pub use auditor::Auditor;
pub use expect::{Expectations, Expected};
pub use ledger::Fault;
pub use names::{ContractKeys, KeyHistory, ReplacedKey};
pub use report::{ContractReport, DoubleSigner, GameReport, Report, RuleReport, SignerReport, signer_names};
pub use sources::{Failure, Observer, audit_export, audit_folder};
