//! What the proof model knows of one value: a few facts, each of which is true or false of it, and axioms between them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::axioms::{Axioms, Signal};
use crate::analysis::model::checks::{Fact, magnitude};
use crate::analysis::model::subjects::{Subject, Subjects};
use crate::analysis::solver::{Budget, Exhausted};
use crate::{State, TextTest, Type};

/// The facts that tell the sign of a number. Every total and every amount has them.
pub const SIGNS: [Fact; 2] = [Fact::AtLeast(0), Fact::AtLeast(1)];

/// The most facts that a subject takes over from those with which it is compared.
const SHARED_FACTS: usize = 24;

/// The facts to keep of `subject`: its own, and some of those that its relatives have. What is known of one value can
/// then say something of another. The numbers and times that the relatives hold in `state` are among the bounds.
pub fn facts_to_keep(subject: &Subject, subjects: &Subjects, state: &State) -> BTreeSet<Fact> {
    let relatives = subjects.relatives_of(subject);
    let asked = relatives.iter().flat_map(|relative| subjects.facts_of(relative)).cloned();
    let held = relatives.iter().filter_map(|relative| match relative {
        Subject::Path(path) if path.kind() != Some(Type::Text) => magnitude(state.get(path.as_str())?),
        _ => None,
    });
    let mut facts = BTreeSet::new();
    for fact in asked.chain(held.flat_map(|number| [Fact::AtLeast(number), Fact::AtLeast(number + 1)])) {
        if facts.len() == SHARED_FACTS {
            break;
        }
        facts.insert(fact);
    }
    facts.extend(subjects.facts_of(subject).cloned());
    facts
}

/// The bits of one value: one that says that it exists, and one for each fact.
#[derive(Clone, Copy)]
pub struct Profile<'a> {
    pub exists: Signal,
    /// In order, so that bounds come first and rise.
    pub facts: &'a [Fact],
    /// The bit of the first fact. Those of the others follow it.
    pub first: Signal,
}

impl<'a> Profile<'a> {
    /// The bit of `fact`, if it is kept.
    pub fn signal(self, fact: &Fact) -> Option<Signal> {
        self.facts.binary_search(fact).ok().map(|place| self.first.plus(place))
    }

    /// Each fact, with its bit.
    pub fn each_fact(self) -> impl Iterator<Item = (&'a Fact, Signal)> {
        self.facts.iter().enumerate().map(move |(place, fact)| (fact, self.first.plus(place)))
    }

    /// Each lower bound that is kept, with its bit, from the lowest up.
    pub fn bounds(self) -> impl Iterator<Item = (i128, Signal)> + 'a {
        self.each_fact().map_while(|(fact, signal)| Some((fact.bound()?.into(), signal)))
    }

    fn bounds_reached_by(self, number: i128) -> usize {
        self.facts.partition_point(|fact| fact.bound().is_some_and(|bound| i128::from(bound) <= number))
    }

    /// The bit of the highest bound that `number` reaches. It is true of whatever is `number` or more.
    pub fn bound_up_to(self, number: i128) -> Option<Signal> {
        let reached = self.bounds_reached_by(number);
        reached.checked_sub(1).map(|place| self.first.plus(place))
    }

    /// The bit of the lowest bound that `number` does not reach. It is false of whatever is `number` or less.
    pub fn bound_above(self, number: i128) -> Option<Signal> {
        let reached = self.bounds_reached_by(number);
        self.facts.get(reached)?.bound().map(|_| self.first.plus(reached))
    }

    /// Adds the axioms between its own bits.
    pub fn add_axioms(self, axioms: &mut Axioms, budget: &Budget) -> Result<(), Exhausted> {
        let mut lower_bound = None;
        for (fact, signal) in self.each_fact() {
            axioms.add(&[(signal, true)], (self.exists, true))?;
            if matches!(fact, Fact::Text(test, constant) if *test != TextTest::Eq && constant.is_empty()) {
                axioms.add(&[(self.exists, true)], (signal, true))?;
            }
            if fact.bound().is_some() {
                if let Some(lower) = lower_bound.replace(signal) {
                    axioms.add(&[(signal, true)], (lower, true))?;
                }
                continue;
            }
            let length = if let Fact::Text(_, text) = fact { text.len() } else { 0 };
            budget.spend(self.facts.len() * (2 + length / 16))?;
            for (other, other_signal) in self.each_fact().filter(|(other, _)| *other != fact) {
                if let Some(truth) = settles(fact, other) {
                    axioms.add(&[(signal, true)], (other_signal, truth))?;
                }
            }
        }
        Ok(())
    }
}

/// The truth of each of `facts` for `value`.
pub fn bits_of_value(facts: &[Fact], value: Option<&Value>) -> impl Iterator<Item = bool> {
    facts.iter().map(move |fact| value.is_some_and(|value| fact.holds_of(value)))
}

/// The truth of each of `bounds` for a total or a time, which can be larger than any value.
pub fn bits_of_number(bounds: &[Fact], number: i128) -> impl Iterator<Item = bool> {
    bounds.iter().map(move |fact| fact.bound().is_some_and(|bound| number >= i128::from(bound)))
}

/// The truth of `other` for every value of which `fact` holds, if that is known to be the same for all.
fn settles(fact: &Fact, other: &Fact) -> Option<bool> {
    use TextTest::{Contains, EndsWith, Eq, StartsWith};
    match (fact, other) {
        (Fact::Text(Eq, text), _) => Some(other.holds_of(&text.as_str().into())),
        (Fact::Hash(one), Fact::Hash(other)) => Some(one == other),
        (Fact::Text(_, part), Fact::Text(Contains, smaller)) => part.contains(smaller).then_some(true),
        (Fact::Text(test @ (StartsWith | EndsWith), one), Fact::Text(same, other)) if test == same => {
            let can_both_hold = test.holds(one, other) || test.holds(other, one);
            if can_both_hold { test.holds(one, other).then_some(true) } else { Some(false) }
        }
        (Fact::HasProperty(inner), Fact::HasProperty(outer)) => {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.')).then_some(true)
        }
        _ => None,
    }
}
