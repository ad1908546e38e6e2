//! What is left of a rule, in a normal form.
//!
//! A commit only ever leaves a combination, by `&` and `|`, of a rule's *duties*: the bodies of its boxes, its
//! `always` and its `until`. A [`Remainder`] writes that combination as a list of *clauses*. A clause is a set of
//! duties, one of which must be met, and a clause of several duties is a *choice*. No clause is kept that another
//! implies, so equal combinations have one form.
//!
//! The language's limits keep the list short: a duty can stand in a choice only beneath a `|`, `->` or `until`.

use serde::{Deserialize, Serialize};

use crate::limits;

/// The index of a duty in its program.
pub type Duty = usize;

/// The 64-bit words in a set of duties. There is one duty for each temporal operator, and one for the whole rule.
const WORDS: usize = (limits::TEMPORAL_OPERATORS + 1).div_ceil(64);

/// A set of duties, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Duties([u64; WORDS]);

impl Duties {
    pub fn one(duty: Duty) -> Self {
        Self(std::array::from_fn(|word| if word == duty / 64 { 1 << (duty % 64) } else { 0 }))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(mine, theirs)| mine & theirs != 0)
    }

    fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Its duties, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = Duty> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| set_bits(word).map(move |bit| index * 64 + bit))
    }
}

/// The positions of the bits that are set in `word`, lowest first.
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if word == 0 {
            return None;
        }
        let lowest = word.trailing_zeros();
        word ^= 1 << lowest;
        Some(lowest as usize)
    })
}

/// All of some duties, and at least one from each of some choices. With neither, it is `true`.
///
/// `false` is not a remainder: wherever it can arise, the type is `Option<Remainder>` and it is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Remainder {
    required: Duties,
    /// They are sorted. Each has at least two duties, none of them required, and does not include another choice.
    choices: Vec<Duties>,
}

impl Remainder {
    /// The demand that this one duty be met.
    pub fn duty(duty: Duty) -> Self {
        Self { required: Duties::one(duty), choices: Vec::new() }
    }

    /// Whether it demands nothing.
    pub fn is_true(&self) -> bool {
        *self == Self::default()
    }

    /// The memory that it takes outside itself.
    pub fn footprint(&self) -> usize {
        size_of::<Duties>() * self.choices.capacity()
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
                    // `|` is distributed over `&`: each clause of one side is joined with each clause of the other.
                    let choices =
                        sum.clauses().flat_map(|one| part.clauses().map(move |other| one.union(other))).collect();
                    Self { required: Duties::default(), choices }.minimal()
                }
            });
        }
        sum
    }

    /// Drops each choice that another clause implies. Small choices go first, since only they can imply larger ones.
    fn minimal(mut self) -> Self {
        let mut candidates = std::mem::take(&mut self.choices);
        candidates.sort_unstable_by_key(|choice| (choice.len(), *choice));
        candidates.dedup();
        for choice in candidates {
            if choice.len() == 1 {
                self.required = self.required.union(choice);
            } else if !choice.overlaps(self.required) && !self.choices.iter().any(|kept| kept.union(choice) == choice) {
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
