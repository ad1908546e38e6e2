//! A state and the rules that guard it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::monitor::{Advance, Monitor};
use crate::predicate::Step;
use crate::state::weight;
use crate::{Action, Change, Rule, Signers, State, limits, why};
use wording::list;

/// One rule's reason for refusing a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The rule.
    pub name: String,
    /// What is missing or forbidden, in words.
    pub why: String,
}

impl Refusal {
    /// "refused by a (why) and b (why)".
    pub fn summary(refusals: &[Self]) -> String {
        format!(
            "refused by {}",
            list(refusals.iter().map(|refusal| format!("{} ({})", refusal.name, refusal.why)), "and")
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.why)
    }
}

/// Why a contract does not take a commit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    /// The commit makes no sense in this state.
    #[error("{0}")]
    Malformed(String),
    /// The contract would grow past a limit.
    #[error("the contract would have more than {limit} {what}")]
    TooLarge {
        /// What there would be too many of.
        what: &'static str,
        /// The most that there may be.
        limit: usize,
    },
    /// Every rule that refuses, in the order in which they were added.
    #[error("{}", Refusal::summary(.0))]
    Refused(Vec<Refusal>),
}

/// What an accepted commit leaves of each rule. It is good only for the contract, in the state, that made it.
#[derive(Clone, Debug)]
pub struct Progress(Vec<Advance>);

/// A state, its rules, and what is left of each.
///
/// Its serde form is a snapshot from which the same version of this crate can carry on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contract {
    state: State,
    rules: Vec<Running>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Running {
    #[serde(serialize_with = "save_rule", deserialize_with = "load_rule")]
    pub rule: Arc<Rule>,
    pub monitor: Monitor,
}

fn save_rule<S: Serializer>(rule: &Arc<Rule>, serializer: S) -> Result<S::Ok, S::Error> {
    (rule.name(), rule.text()).serialize(serializer)
}

fn load_rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Rule>, D::Error> {
    let (name, text) = <(String, String)>::deserialize(deserializer)?;
    Rule::new(&name, &text).map(Arc::new).map_err(serde::de::Error::custom)
}

impl Contract {
    /// A contract whose first commit has just left `state` and added `rules`, which must have different names.
    pub fn founded(state: State, rules: &[Arc<Rule>]) -> Self {
        let mut contract = Self { state, rules: Vec::new() };
        contract.bind(rules);
        contract
    }

    /// Its values.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Its rules, oldest first.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = &Arc<Rule>> {
        self.rules.iter().map(|running| &running.rule)
    }

    /// Checks what makes `change` malformed or too large in this state, whoever signs it.
    pub fn admit(&self, change: &Change) -> Result<(), Denial> {
        let (mut values, mut bytes) = (self.state.len(), self.state.bytes());
        for action in change.actions() {
            match action {
                Action::Post { path, value } => {
                    let old = self.state.get(path.as_str());
                    values += usize::from(old.is_none());
                    bytes = bytes + weight(path, value) - old.map_or(0, |old| weight(path, old));
                }
                Action::Delete { path } if let Some(old) = self.state.get(path.as_str()) => {
                    values -= 1;
                    bytes -= weight(path, old);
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

    /// The verdict on `change` when `signers` have signed it. Nothing changes.
    pub fn judge(&self, change: &Change, signers: &Signers) -> Result<Progress, Denial> {
        self.admit(change)?;
        let step = Step { state: &self.state, change, signers };
        let (mut advances, mut refusals) = (Vec::with_capacity(self.rules.len()), Vec::new());
        for Running { rule, monitor } in &self.rules {
            match monitor.judge(rule.program(), step) {
                Ok(advance) => advances.push(advance),
                Err(name) => refusals.push(Refusal {
                    name: rule.name().to_owned(),
                    why: why::explain(rule.program(), monitor.remainder(&name), step, &name),
                }),
            }
        }
        if !refusals.is_empty() {
            return Err(Denial::Refused(refusals));
        }
        let kept_apart = advances.iter().map(|advance| advance.kept_apart).max().unwrap_or(0);
        within(kept_apart, limits::NAMES, "names for one rule to keep apart")?;
        Ok(Progress(advances))
    }

    /// Carries out a change that [`Self::judge`] has just accepted.
    pub fn apply(&mut self, change: &Change, progress: Progress) {
        for action in change.actions() {
            match action {
                Action::Post { path, value } => self.state.post(path, value),
                Action::Delete { path } => self.state.delete(path),
                Action::Rule { .. } | Action::Named { .. } => {}
            }
        }
        for (Running { rule, monitor }, advance) in self.rules.iter_mut().zip(progress.0) {
            monitor.apply(rule.program(), advance, &self.state, change);
        }
        self.bind(change.rules());
    }

    /// Judges `change`, and carries it out if it is accepted.
    pub fn commit(&mut self, change: &Change, signers: &Signers) -> Result<(), Denial> {
        let progress = self.judge(change, signers)?;
        self.apply(change, progress);
        Ok(())
    }

    /// The contract as it would be if `change` were accepted. A rule that refuses it stays as it is.
    pub(crate) fn assuming(&self, change: &Change, signers: &Signers) -> Self {
        let step = Step { state: &self.state, change, signers };
        let advance = |Running { rule, monitor }: &Running| {
            monitor.judge(rule.program(), step).unwrap_or_else(|_| monitor.standstill())
        };
        let mut after = self.clone();
        after.apply(change, Progress(self.rules.iter().map(advance).collect()));
        after
    }

    /// The contract with the values that `change` leaves, and with every rule where it stands now.
    pub(crate) fn with_values_of(&self, change: &Change) -> Self {
        let mut changed = self.clone();
        changed.apply(change, Progress(self.rules.iter().map(|running| running.monitor.standstill()).collect()));
        changed
    }

    /// A bound on the steps that [`Self::commit`] takes.
    pub(crate) fn work_for(&self, change: &Change, signers: &Signers) -> usize {
        let step = Step { state: &self.state, change, signers };
        let of_rules = self.rules.iter().map(|running| running.monitor.work_for(running.rule.program(), step));
        let new_predicates = change.rules().iter().flat_map(|rule| &rule.program().predicates);
        let of_new_rules = 8 * self.state.len() * new_predicates.filter(|one| one.has_variable()).count();
        of_rules.fold(of_new_rules, usize::saturating_add)
    }

    /// Whether the rule at `place` refuses `change`.
    pub(crate) fn rule_refuses(&self, place: usize, change: &Change, signers: &Signers) -> bool {
        let Running { rule, monitor } = &self.rules[place];
        monitor.judge(rule.program(), Step { state: &self.state, change, signers }).is_err()
    }

    pub(crate) fn running(&self) -> &[Running] {
        &self.rules
    }

    fn bind(&mut self, rules: &[Arc<Rule>]) {
        let start =
            |rule: &Arc<Rule>| Running { rule: rule.clone(), monitor: Monitor::new(rule.program(), &self.state) };
        self.rules.extend(rules.iter().map(start));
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
        (0..1024).for_each(|number| commit(vec![post(number, limits::STATE_BYTES / 1024)]).unwrap());
        let full = Err(Denial::TooLarge { what: "bytes of state", limit: limits::STATE_BYTES });
        assert_eq!([commit(vec![post(0, 16_385)]), commit(vec![post(1024, 12)])], [full.clone(), full]);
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
