//! What is left of a rule, in a normal form.
//!
//! Progression only ever leaves a combination, by `&` and `|`, of a rule's *duties*: the bodies of its boxes, its
//! `always` and its `until`. A [`Remainder`] is that combination in minimal conjunctive form, which is unique. The
//! language's limits keep it small: a duty can stand in a choice only beneath a `|`, `->` or `until`.

use serde::{Deserialize, Serialize};

use crate::limits;

/// The index of a duty in its program.
pub type Duty = usize;

/// One duty for each temporal operator, and one for the whole rule.
const WORDS: usize = (limits::TEMPORAL_OPERATORS + 1).div_ceil(64);

/// A set of duties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Duties([u64; WORDS]);

impl Duties {
    pub fn one(duty: Duty) -> Self {
        Self(std::array::from_fn(|word| if word == duty / 64 { 1 << (duty % 64) } else { 0 }))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(mine, theirs)| mine & theirs != 0)
    }

    fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = Duty> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            let lowest_cleared = |bits: &u64| Some(bits & (bits - 1)).filter(|rest| *rest != 0);
            std::iter::successors((word != 0).then_some(word), lowest_cleared)
                .map(move |bits| index * 64 + bits.trailing_zeros() as usize)
        })
    }
}

/// All of some duties, and at least one from each of some choices. With neither, it is `true`.
///
/// `false` is not a remainder: wherever it can arise, the type is `Option<Remainder>` and it is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Remainder {
    required: Duties,
    /// Sorted. None is a single duty, holds a required duty, or holds another choice.
    choices: Vec<Duties>,
}

impl Remainder {
    pub fn duty(duty: Duty) -> Self {
        Self { required: Duties::one(duty), choices: Vec::new() }
    }

    pub fn is_true(&self) -> bool {
        *self == Self::default()
    }

    /// Sets from each of which one duty must be met.
    pub fn clauses(&self) -> impl Iterator<Item = Duties> {
        self.required.iter().map(Duties::one).chain(self.choices.iter().copied())
    }

    /// The conjunction. It stops at the first `false`.
    pub fn all(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let mut sum = Self::default();
        for part in parts {
            let part = part?;
            sum.required = sum.required.union(part.required);
            sum.choices.extend(part.choices);
        }
        Some(sum.minimal())
    }

    /// The disjunction. It stops at the first `true`.
    pub fn any(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let mut sum: Option<Self> = None;
        for part in parts.into_iter().flatten() {
            if part.is_true() {
                return Some(part);
            }
            sum = Some(match sum {
                None => part,
                Some(sum) => {
                    let choices =
                        sum.clauses().flat_map(|one| part.clauses().map(move |other| one.union(other))).collect();
                    Self { required: Duties::default(), choices }.minimal()
                }
            });
        }
        sum
    }

    fn minimal(mut self) -> Self {
        let mut candidates = std::mem::take(&mut self.choices);
        candidates.sort_unstable_by_key(|choice| (choice.len(), *choice));
        candidates.dedup();
        for choice in candidates {
            if choice.len() == 1 {
                self.required = self.required.union(choice);
            } else if !choice.meets(self.required) && !self.choices.iter().any(|kept| kept.union(choice) == choice) {
                self.choices.push(choice);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_meanings_have_one_form() {
        let duty = |index| Some(Remainder::duty(index));
        let distributed = Remainder::any([Remainder::all([duty(0), duty(70)]), Remainder::all([duty(0), duty(256)])]);
        assert_eq!(distributed, Remainder::all([Remainder::any([duty(256), duty(70)]), duty(0)]));
        assert_eq!(Remainder::any([duty(3), Remainder::all([duty(3), duty(4)]), None]), duty(3));
    }
}
