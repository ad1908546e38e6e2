//! What the proof model knows of a value: a few facts, each of which is true or false of it, and axioms between them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE};
use crate::{Comparison, Operand, Predicate, TextTest};

/// A statement about one value. It is false where there is no value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    AtLeast(i64),
    Text(TextTest, String),
    HasProperty(String),
    IsTrue,
}

impl Fact {
    pub fn holds_of(&self, value: &Value) -> bool {
        match self {
            Self::AtLeast(least) => value.as_i64().is_some_and(|number| number >= *least),
            Self::Text(test, constant) => value.as_str().is_some_and(|text| test.holds(text, constant)),
            Self::HasProperty(member) => {
                member.split('.').try_fold(value, |inner, key| inner.as_object()?.get(key)).is_some()
            }
            Self::IsTrue => *value == true,
        }
    }

    /// The truth of `other` for every value of which this fact holds, if that is known to be the same for all.
    fn settles(&self, other: &Self) -> Option<bool> {
        use TextTest::{Contains, EndsWith, Eq, StartsWith};
        match (self, other) {
            (Self::Text(Eq, text), Self::Text(test, constant)) => Some(test.holds(text, constant)),
            (Self::Text(_, part), Self::Text(Contains, smaller)) => part.contains(smaller).then_some(true),
            (Self::Text(test @ (StartsWith | EndsWith), one), Self::Text(same, other)) if test == same => {
                let can_both_hold = test.holds(one, other) || test.holds(other, one);
                if can_both_hold { test.holds(one, other).then_some(true) } else { Some(false) }
            }
            (Self::HasProperty(inner), Self::HasProperty(outer)) => {
                inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.')).then_some(true)
            }
            _ => None,
        }
    }

    fn holds_of_every_value(&self) -> bool {
        matches!(self, Self::Text(test, constant) if *test != TextTest::Eq && constant.is_empty())
    }
}

/// A predicate about one value, as facts: there is a value, one fact holds of it, and another does not.
#[derive(Default)]
pub struct Reading {
    pub holds: Option<Fact>,
    pub fails: Option<Fact>,
}

impl Reading {
    /// `None` if `predicate` is not about what one value is, whether stored or posted.
    pub fn of(predicate: &Predicate) -> Option<Self> {
        let holds = |fact| Self { holds: Some(fact), fails: None };
        let fails = |fact| Self { holds: None, fails: Some(fact) };
        let between = |low, high: i64| Self { holds: Some(Fact::AtLeast(low)), fails: Some(Fact::AtLeast(high + 1)) };
        Some(match predicate {
            Predicate::Sets(_, text) => holds(Fact::Text(TextTest::Eq, text.clone())),
            Predicate::Text(test, _, text) => holds(Fact::Text(*test, text.clone())),
            Predicate::HasProperty(_, member) => holds(Fact::HasProperty(member.clone())),
            Predicate::Bool(true, _) => holds(Fact::IsTrue),
            Predicate::Bool(false, _) => fails(Fact::IsTrue),
            Predicate::InRange(_, low, high) => between(*low, *high),
            Predicate::Num(comparison, _, Operand::Number(number)) => match comparison {
                Comparison::Eq => between(*number, *number),
                Comparison::Gt => holds(Fact::AtLeast(number + 1)),
                Comparison::Gte => holds(Fact::AtLeast(*number)),
                Comparison::Lt => fails(Fact::AtLeast(*number)),
                Comparison::Lte => fails(Fact::AtLeast(number + 1)),
            },
            _ => return None,
        })
    }

    pub fn facts(self) -> impl Iterator<Item = Fact> {
        self.holds.into_iter().chain(self.fails)
    }
}

/// The facts that matter at one path. A value there is known as one bit for each.
#[derive(Default)]
pub struct Facts {
    /// In order, so that bounds on a number rise.
    pub list: Vec<Fact>,
    /// Each says: if the fact at the first place holds, then that at the second place has this truth.
    axioms: Vec<(usize, usize, bool)>,
}

impl Facts {
    pub fn new(facts: BTreeSet<Fact>, budget: &Budget) -> Result<Self, Exhausted> {
        let list: Vec<Fact> = facts.into_iter().collect();
        let mut axioms = Vec::new();
        for (place, fact) in list.iter().enumerate() {
            if let Fact::AtLeast(_) = fact {
                axioms.extend(place.checked_sub(1).map(|lower| (place, lower, true)));
                continue;
            }
            let length = if let Fact::Text(_, text) = fact { text.len() } else { 0 };
            budget.spend(list.len() * (2 + length / 16))?;
            let others = list.iter().enumerate().filter(|(other_place, _)| *other_place != place);
            axioms.extend(others.filter_map(|(other_place, other)| Some((place, other_place, fact.settles(other)?))));
        }
        Ok(Self { list, axioms })
    }

    /// The bits of `value`.
    pub fn of_value(&self, value: Option<&Value>) -> impl Iterator<Item = bool> {
        self.list.iter().map(move |fact| value.is_some_and(|value| fact.holds_of(value)))
    }

    /// Whether `bits` keep to the axioms. `present` says whether there is a value.
    pub fn are_possible(&self, circuit: &mut Circuit, present: Bit, bits: &[Bit]) -> Bit {
        let mut breaches: Vec<(Bit, Bit)> = bits.iter().map(|bit| (*bit, !present)).collect();
        let certain = self.list.iter().zip(bits).filter(|(fact, _)| fact.holds_of_every_value());
        breaches.extend(certain.map(|(_, bit)| (present, !*bit)));
        breaches.extend(self.axioms.iter().map(|(premise, other, truth)| (bits[*premise], bits[*other].is(!truth))));
        !circuit.any_pair(breaches)
    }

    /// The truth of `reading`, whose facts must be among these.
    pub fn truth(&self, circuit: &mut Circuit, reading: &Reading, present: Bit, bits: &[Bit]) -> Bit {
        let bit_of = |fact: &Fact| self.list.binary_search(fact).map_or(FALSE, |place| bits[place]);
        let holds = reading.holds.iter().map(bit_of);
        let fails = reading.fails.iter().map(|fact| !bit_of(fact));
        circuit.all(holds.chain(fails).chain([present]))
    }

    /// Each lower bound that is known of a number, with its bit.
    pub fn bounds<'a>(&'a self, bits: &'a [Bit]) -> impl Iterator<Item = (i64, Bit)> + 'a {
        self.list.iter().zip(bits).filter_map(|(fact, bit)| match fact {
            Fact::AtLeast(least) => Some((*least, *bit)),
            _ => None,
        })
    }
}
