//! A state and the rules that guard it.

pub mod budgets;
mod cost;
pub mod denial;
pub mod gathering;
mod objection;
mod reads;
pub mod reasons;
mod snapshot;
pub mod trial;
#[cfg(feature = "analysis")]
mod what_if;

use std::sync::Arc;

use crate::eval::monitor::{Advance, Items, Monitor};
use crate::eval::names::Names;
use crate::eval::state::weight;
use crate::eval::truth::CommitInState;
use crate::explain::refusal;
use crate::{Action, Change, Denial, Refusal, Rule, Signers, State, Version, limits};

/// What an accepted commit leaves of each rule.
///
/// Give it to [`Contract::apply`] of the contract that judged the commit, before anything else changes that contract.
#[derive(Clone, Debug)]
pub struct RulesAfter {
    /// One for each rule, oldest first.
    advances: Vec<Advance>,
    /// The time of the commit.
    time: u64,
}

/// A state, its rules, and what is left of each.
///
/// Cloning it is cheap. Its serde form is a snapshot, from which only the same source of this crate can carry on.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    version: Version,
    /// No commit is judged at an earlier time than this, in Unix milliseconds.
    time: u64,
    state: State,
    rules: Vec<Running>,
    names: Names,
    /// About how much memory the rules and their monitors take.
    rules_footprint: usize,
}

/// A rule of a contract, with what the commits so far have left of it.
#[derive(Clone, Debug)]
pub(crate) struct Running {
    pub rule: Arc<Rule>,
    pub monitor: Arc<Monitor>,
}

impl Contract {
    /// A contract of `version` that has had no commit. [`Contract::default`] is of version 1.
    pub fn new(version: Version) -> Self {
        Self { version, ..Self::default() }
    }

    /// A contract whose first commit has just left `state` and added `rules`, which must have different names.
    ///
    /// It is of the first version that can hold those rules, and its time is 0.
    pub fn founded(state: State, rules: &[Arc<Rule>]) -> Self {
        let version = rules.iter().map(|rule| rule.version()).max().unwrap_or_default();
        Self::founded_at(version, 0, state, rules)
    }

    /// As [`Self::founded`], for a contract of `version` whose first commit was made at `time`.
    pub fn founded_at(version: Version, time: u64, state: State, rules: &[Arc<Rule>]) -> Self {
        let mut contract = Self { version, time, state, ..Self::default() };
        contract.bind(rules);
        contract
    }

    /// The version of the format by which it judges.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The earliest time that its next commit can have, in Unix milliseconds.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// Lets time pass with no commit. Time never goes back, so an earlier `time` changes nothing.
    pub fn wait_until(&mut self, time: u64) {
        self.time = self.time.max(time);
    }

    /// Its values.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Its rules, oldest first.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = &Arc<Rule>> {
        self.rules.iter().map(|running| &running.rule)
    }

    /// The rules of which nothing is left, such as `φ until ψ` after ψ. They will never refuse a commit again.
    pub fn ended_rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.rules.iter().filter(|running| running.monitor.has_ended()).map(|running| &running.rule)
    }

    /// Checks what makes `change` malformed or too large in this state, whoever signs it.
    pub fn admit(&self, change: &Change) -> Result<(), Denial> {
        change.check_version(self.version).map_err(|error| Denial::Malformed(error.message))?;
        let mut values = self.state.len();
        let mut bytes = self.state.bytes();
        for action in change.actions() {
            match action {
                Action::Post { path, value } => {
                    bytes += weight(path, value);
                    match self.state.weight_at(path) {
                        Some(old) => bytes -= old,
                        None => values += 1,
                    }
                }
                Action::Delete { path } if let Some(old) = self.state.weight_at(path) => {
                    values -= 1;
                    bytes -= old;
                }
                Action::Delete { path } => {
                    return Err(Denial::Malformed(format!(
                        "there is nothing at {path} to delete; leave that action out"
                    )));
                }
                Action::Rule { name, .. } if self.rules().any(|rule| rule.name() == name) => {
                    return Err(Denial::Malformed(format!(
                        "the contract already has a rule named {name}; choose another name"
                    )));
                }
                Action::Rule { .. } | Action::Named { .. } => {}
            }
        }
        within(values, limits::VALUES, "values")?;
        within(bytes, limits::STATE_BYTES, "bytes of state")?;
        within(self.rules.len() + change.rules().len(), limits::RULES, "rules")
    }

    /// The verdict on `change` when `signers` have signed it, and no time has passed. Nothing changes.
    pub fn judge(&self, change: &Change, signers: &Signers) -> Result<RulesAfter, Denial> {
        self.judge_at(change, signers, self.time)
    }

    /// The verdict on `change` when `signers` have signed it, at the later of `time` and [`Self::time`].
    pub fn judge_at(&self, change: &Change, signers: &Signers, time: u64) -> Result<RulesAfter, Denial> {
        self.admit(change)?;
        self.judge_by_rules(change, signers, time.max(self.time))
    }

    /// The part of the verdict that depends on the rules, and on how much they remember.
    fn judge_by_rules(&self, change: &Change, signers: &Signers, time: u64) -> Result<RulesAfter, Denial> {
        let commit = CommitInState::new(&self.state, change, signers, time);
        let mut advances = Vec::with_capacity(self.rules.len());
        let mut refusals = Vec::new();
        for Running { rule, monitor } in &self.rules {
            match monitor.judge(rule.program(), commit) {
                Ok(advance) => advances.push(advance),
                Err(name) => refusals.push(Refusal {
                    name: rule.name().to_owned(),
                    why: refusal::explain(rule.program(), monitor, commit, &name),
                }),
            }
        }
        if !refusals.is_empty() {
            return Err(Denial::Refused(refusals));
        }
        let kept_apart = advances.iter().map(|advance| advance.kept_apart).max().unwrap_or(0);
        within(kept_apart, limits::NAMES, "names for one rule to keep apart")?;
        if self.version >= Version::Two && !change.only_removes_keys() {
            self.check_items(&advances)?;
        }
        Ok(RulesAfter { advances, time })
    }

    /// Refuses a commit that raises the number of remembered items past the limit.
    fn check_items(&self, advances: &[Advance]) -> Result<(), Denial> {
        let mut all = Items::default();
        for (Running { rule, monitor }, advance) in self.rules.iter().zip(advances) {
            let items = monitor.items(rule.program(), advance);
            all.without_commit += items.without_commit;
            all.with_commit += items.with_commit;
        }
        if all.with_commit <= all.without_commit {
            return Ok(());
        }
        within(all.with_commit, limits::ITEMS, "items for its rules to remember")
    }

    /// Carries out a change that [`Self::judge`] has just accepted.
    pub fn apply(&mut self, change: &Change, rules_after: RulesAfter) {
        self.advance(change, rules_after);
        self.bind(change.rules());
    }

    /// Carries out all of `change` but the rules that it adds.
    fn advance(&mut self, change: &Change, rules_after: RulesAfter) {
        self.time = rules_after.time;
        for action in change.actions() {
            match action {
                Action::Post { path, value } => self.state.post(path, value),
                Action::Delete { path } => self.state.delete(path),
                Action::Rule { .. } | Action::Named { .. } => {}
            }
        }
        for (Running { rule, monitor }, advance) in self.rules.iter_mut().zip(rules_after.advances) {
            Arc::make_mut(monitor).apply(rule.program(), advance, &self.state, change, self.time, &mut self.names);
        }
        self.names.tidy();
    }

    /// Judges `change`, and carries it out if it is accepted.
    pub fn commit(&mut self, change: &Change, signers: &Signers) -> Result<(), Denial> {
        let rules_after = self.judge(change, signers)?;
        self.apply(change, rules_after);
        Ok(())
    }

    /// Adds `rules`, which bind from the next commit on.
    fn bind(&mut self, rules: &[Arc<Rule>]) {
        for rule in rules {
            let monitor = Monitor::new(rule.program(), &self.state, self.time, &mut self.names);
            self.rules.push(Running { rule: rule.clone(), monitor: Arc::new(monitor) });
        }
        self.measure_rules();
    }
}

fn within(size: usize, limit: usize, what: &'static str) -> Result<(), Denial> {
    if size > limit { Err(Denial::TooLarge { what, limit }) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_state_is_bounded_to_the_byte_and_room_can_be_made() {
        let mut contract = Contract::default();
        let mut commit = |actions| contract.commit(&Change::new(actions).unwrap(), &Signers::new());
        // The path has 10 bytes, and the quotes 2.
        let post =
            |number: usize, bytes: usize| Action::post(format!("/{number:04}.text"), "x".repeat(bytes - 12)).unwrap();
        for number in 0..1024 {
            commit(vec![post(number, limits::STATE_BYTES / 1024)]).unwrap();
        }
        let full = Err(Denial::TooLarge { what: "bytes of state", limit: limits::STATE_BYTES });
        assert_eq!(commit(vec![post(0, 16_385)]), full);
        assert_eq!(commit(vec![post(1024, 12)]), full);
        let delete = Action::Delete { path: crate::Path::new("/0001.text").unwrap() };
        commit(vec![post(0, 32_768), delete]).unwrap();
        assert_eq!(contract.state().bytes(), limits::STATE_BYTES);
    }

    #[test]
    fn many_names_make_few_groups() {
        let by_memory = "always([+modifies(/votes/$k.text)] always([+modifies(/votes/$k.text)] false))";
        let by_state = "always([+modifies(/votes/$k.text) +state_exists(/votes/$k.text)] false)";
        let rules = [("a", by_memory), ("b", by_state)].map(|(name, text)| Arc::new(Rule::new(name, text).unwrap()));
        let mut contract = Contract::founded(State::default(), &rules);
        let vote = |n: u32| Change::new(vec![Action::post(format!("/votes/v{n}.text"), "yes").unwrap()]).unwrap();
        for n in 0..2000 {
            contract.commit(&vote(n), &Signers::new()).unwrap();
        }
        assert_eq!(contract.rules.iter().map(|running| running.monitor.group_count()).collect::<Vec<_>>(), [1, 1]);
        assert!(matches!(contract.judge(&vote(7), &Signers::new()), Err(Denial::Refused(both)) if both.len() == 2));
    }
}
