//! Trying other rules on the history in an export.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::sync::Arc;

use contract_lang::{Denial, Rule, Trial};
use ledger::{Body, Checkpoint, Entry, Log};

use super::export::replay_export;
use super::failure::Failure;
use super::names::KeyHistory;
use crate::plug::Plug;

/// What some rules would have made of one contract's history.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrialReport {
    /// How many accepted commits they judged. A contract's first commit is bound by no rule, and is not among them.
    pub judged: u64,
    /// Those that they would have refused, oldest first.
    pub refused: Vec<WouldBeRefused>,
}

/// An accepted commit that the rules on trial would have refused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WouldBeRefused {
    /// Its entry.
    pub entry: Entry,
    /// Its signers' names.
    pub signers: Vec<String>,
    /// The reason.
    pub denial: Denial,
}

/// Tries `rules` on each contract of an export, as if its first commit had added them. It gives a report for each name.
///
/// Every signature and verdict in the export is checked as in an audit. The referee's signature on the checkpoint is
/// not, so this does not show where the export came from.
pub fn try_rules<P: Plug>(
    file: impl Read + Seek + Send,
    rules: &[Arc<Rule>],
) -> Result<BTreeMap<String, TrialReport>, Failure> {
    let mut reports: BTreeMap<String, TrialReport> = BTreeMap::new();
    let mut trials: BTreeMap<String, Trial> = BTreeMap::new();
    let mut keys = KeyHistory::default();
    let mut observer = |log: &Log<P::Game>, entry: &Entry, _| {
        if let Body::Charter(charter) = &entry.body {
            reports.extend(charter.founders().keys().map(|name| (name.clone(), TrialReport::default())));
        }
        if let Body::Commit(envelope) = &entry.body {
            let name = envelope.commit.contract();
            if let Some(trial) = trials.get_mut(name) {
                let report = reports.entry(name.to_owned()).or_default();
                report.judged += 1;
                let signers = envelope.signatures.keys().map(ToString::to_string).collect();
                if let Err(denial) = trial.push(envelope.commit.change(), &signers, entry.time) {
                    report.refused.push(WouldBeRefused { entry: entry.clone(), signers: keys.signers(entry), denial });
                }
            } else if let Ok(account) = log.account(name) {
                trials.insert(name.to_owned(), Trial::new(account.contract().state().clone(), entry.time, rules));
            }
        }
        keys.add(entry);
    };
    replay_export(file, Checkpoint::unverified, &mut observer)?;
    Ok(reports)
}
