//! The audit of a referee that plays chess. It is [`service::audit`], with [`Chess`] for the plug.

use std::io::{Read, Seek};

use ledger::store::DataFolder;
use ledger::{Checkpoint, PublicKey};
pub use service::audit::{
    ContractKeys, ContractReport, DoubleSigner, Expectations, Expected, Failure, Fault, KeyHistory, ReplacedKey,
    RuleReport, SignerReport, TimeCheck, TimeWarning, signer_names,
};

use crate::plug::Chess;
pub use crate::plug::GameReport;

/// An audit in progress.
pub type Auditor<'a> = service::audit::Auditor<'a, Chess>;

/// Is told of each entry that has passed. The pair is the work done so far and all that there is, in any one unit.
pub type Observer<'a> = service::audit::Observer<'a, chess::Game>;

/// A summary of a sound log.
pub type Report = service::audit::Report<GameReport>;

/// Audits an export against the referee's public key. It returns the verified checkpoint too.
pub fn audit_export(
    file: impl Read + Seek + Send,
    key: &PublicKey,
    expectations: &Expectations,
    observer: Observer<'_>,
) -> Result<(Checkpoint, Report), Failure> {
    service::audit::audit_export::<Chess>(file, key, expectations, observer)
}

/// Audits the logs in a stopped referee's folder, or only the one that `expectations` names by its id.
pub fn audit_folder(
    folder: &DataFolder,
    expectations: &Expectations,
    observer: Observer<'_>,
) -> Result<Vec<Report>, Failure> {
    service::audit::audit_folder::<Chess>(folder, expectations, observer)
}
