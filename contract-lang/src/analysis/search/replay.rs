//! Running commits through the real checker. Nothing is shown to a user that has not been through here.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::evidence::Evidence;
use crate::analysis::goal::Deed;
use crate::analysis::model::{Attempt, Baseline, NamedKey};
use crate::analysis::solver::Budget;
use crate::{Action, Change, Contract, Denial, Signers};

/// Commits that the real checker has judged, and the contract after them.
///
/// Each method gives `None` if the verdict is not the one that it expects, or if the work has run out.
#[derive(Clone)]
pub struct Replay {
    pub contract: Rc<Contract>,
    evidence: Evidence,
    budget: Budget,
}

impl Replay {
    pub fn new(baseline: &Baseline, budget: &Budget) -> Self {
        Self {
            contract: baseline.contract.clone(),
            evidence: Evidence::empty(baseline.names.clone(), baseline.contract.time()),
            budget: budget.clone(),
        }
    }

    /// The same commits, which must all have been accepted, run on another contract at the same times.
    pub fn repeated_on(mut self, contract: Rc<Contract>) -> Option<Self> {
        let end = std::mem::replace(&mut self.contract, contract).time();
        let commits = std::mem::take(&mut self.evidence.commits);
        let times = std::mem::take(&mut self.evidence.times);
        for ((attempt, _), time) in commits.iter().zip(times) {
            self = self.waits_until(time)?.accepts(attempt)?;
        }
        self.waits_until(end)
    }

    /// Lets time pass.
    pub fn waits_until(mut self, time: u64) -> Option<Self> {
        if time > self.contract.time() {
            self.own_contract()?.wait_until(time);
        }
        Some(self)
    }

    /// Whether any time has passed since its start.
    pub fn has_waited(&self) -> bool {
        self.contract.time() > self.evidence.start
    }

    /// The contract, to be changed. It pays for a copy if the contract is shared.
    fn own_contract(&mut self) -> Option<&mut Contract> {
        if Rc::strong_count(&self.contract) > 1 {
            let state = self.contract.state();
            self.budget.spend(16 * (state.len() + self.contract.rules().len()) + state.bytes() / 8).ok()?;
        }
        Some(Rc::make_mut(&mut self.contract))
    }

    /// Takes the names of those of `keys` that `attempts` post or that sign them.
    pub fn naming<'a>(mut self, keys: &[NamedKey], attempts: impl IntoIterator<Item = &'a Attempt>) -> Self {
        let mut used: BTreeSet<&str> = BTreeSet::new();
        for attempt in attempts {
            used.extend(attempt.signers.iter().map(String::as_str));
            used.extend(attempt.actions.iter().filter_map(|action| match action {
                Action::Post { value, .. } => value.as_str(),
                _ => None,
            }));
        }
        let named = keys.iter().filter(|named| used.contains(named.key.as_str()));
        self.evidence
            .learn_names(named.map(|named| (named.key.clone(), named.name.clone())).collect::<BTreeMap<_, _>>());
        self
    }

    /// How many commits it has.
    pub fn commit_count(&self) -> usize {
        self.evidence.commits.len()
    }

    /// Whether `attempt` is one of its commits.
    pub fn has(&self, attempt: &Attempt) -> bool {
        self.evidence.commits.iter().any(|(judged, _)| judged == attempt)
    }

    pub fn name_of<'a>(&'a self, key: &'a str) -> &'a str {
        self.evidence.name_of(key)
    }

    pub fn into_evidence(self) -> Evidence {
        self.evidence
    }

    /// The actions of `attempt`, with any rule among them renamed until its name is new. It pays for one verdict.
    pub fn change_of(&self, attempt: &Attempt) -> Option<Change> {
        let mut actions = attempt.actions.clone();
        for action in &mut actions {
            while let Action::Rule { name, .. } = action
                && self.contract.rules().any(|rule| rule.name() == name)
            {
                name.push('_');
            }
        }
        let change = Change::new(actions).ok()?;
        self.budget.spend(self.contract.work_for(&change, &attempt.signers)).ok()?;
        Some(change)
    }

    fn record(&mut self, change: &Change, signers: &Signers, refusing: Vec<String>) {
        self.evidence.times.push(self.contract.time());
        self.evidence
            .commits
            .push((Attempt { actions: change.actions().to_vec(), signers: signers.clone() }, refusing));
    }

    pub fn accepts(mut self, attempt: &Attempt) -> Option<Self> {
        let change = self.change_of(attempt)?;
        let progress = self.contract.judge(&change, &attempt.signers).ok()?;
        self.own_contract()?.apply(&change, progress);
        self.record(&change, &attempt.signers, Vec::new());
        Some(self)
    }

    /// Like [`Self::accepts`] for the last commit of a scenario. It spares a copy of the contract.
    pub fn ends_by_accepting(mut self, attempt: &Attempt) -> Option<Evidence> {
        let change = self.change_of(attempt)?;
        self.contract.judge(&change, &attempt.signers).ok()?;
        self.record(&change, &attempt.signers, Vec::new());
        Some(self.evidence)
    }

    pub fn refuses(mut self, attempt: &Attempt) -> Option<Self> {
        let change = self.change_of(attempt)?;
        let Err(Denial::Refused(refusals)) = self.contract.judge(&change, &attempt.signers) else { return None };
        self.record(&change, &attempt.signers, refusals.into_iter().map(|refusal| refusal.name).collect());
        Some(self)
    }

    /// `actions` are refused when every key that the contract now has signs them, but for those in `except`.
    pub fn refuses_to_all_but(self, except: &Signers, actions: &[Action]) -> Option<Self> {
        let keys = self.contract.state().keys_under("/").map(|(_, key)| key.to_owned());
        let signers = keys.filter(|key| !except.contains(key)).collect();
        self.refuses(&Attempt { actions: actions.to_vec(), signers })
    }

    /// Whether `attempt` would be accepted now and would do `deed`, with one of `names` for its variable.
    pub fn would_do(&self, deed: &Deed, attempt: &Attempt, names: &[String]) -> bool {
        self.change_of(attempt).is_some_and(|change| {
            deed.is_done_by(&self.contract, &change, &attempt.signers, names)
                && self.contract.judge(&change, &attempt.signers).is_ok()
        })
    }
}
