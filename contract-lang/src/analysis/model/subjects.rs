//! The values that the checks of a slice look at, and which of them have to do with each other.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::{Check, Fact, Origin};
use super::monitors::Monitors;
use crate::Pattern;
use crate::analysis::solver::{Budget, Exhausted};

/// The most subjects from which one of them learns what matters.
const MOST_RELATIVES: usize = 16;

/// Something that has a value. What is stored at a path and what is posted there are one subject.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Path(Pattern),
    Counter(usize),
    Clock,
}

impl From<&Origin> for Subject {
    fn from(origin: &Origin) -> Self {
        match origin {
            Origin::Stored(path) | Origin::Posted(path) => Self::Path(path.clone()),
            Origin::Counter(counter) => Self::Counter(*counter),
            Origin::Clock => Self::Clock,
        }
    }
}

#[derive(Default)]
struct Interest {
    facts: BTreeSet<Fact>,
    /// The subjects with which it is compared. A sum counts as compared with the path that it adds up, and a counter
    /// with those that are nested with it.
    partners: BTreeSet<Subject>,
}

/// What the checks ask of each subject.
#[derive(Default)]
pub struct Subjects(BTreeMap<Subject, Interest>);

impl Subjects {
    pub fn of(monitors: &Monitors, budget: &Budget) -> Result<Self, Exhausted> {
        let mut subjects = Self::default();
        for (check, _) in monitors.checks.iter().flatten().flatten() {
            budget.spend_on_texts(3)?;
            match check {
                Check::Exists(origin) => {
                    subjects.interest_in(origin.into());
                }
                Check::Has(origin, fact) => {
                    subjects.interest_in(origin.into()).facts.insert(fact.clone());
                }
                Check::Relates(_, left, right) => subjects.pair(left.into(), right.into()),
            }
        }
        for (place, counter) in monitors.counters.iter().enumerate() {
            budget.spend_on_texts(3)?;
            if let Some(path) = &counter.summed {
                subjects.pair(Subject::Counter(place), Subject::Path(path.clone()));
            }
        }
        for &(inner, outer) in &monitors.nested_counters {
            subjects.pair(Subject::Counter(inner), Subject::Counter(outer));
        }
        Ok(subjects)
    }

    fn interest_in(&mut self, subject: Subject) -> &mut Interest {
        self.0.entry(subject).or_default()
    }

    fn pair(&mut self, one: Subject, other: Subject) {
        self.interest_in(one.clone()).partners.insert(other.clone());
        self.interest_in(other).partners.insert(one);
    }

    /// Whether some check looks at it.
    pub fn has(&self, subject: &Subject) -> bool {
        self.0.contains_key(subject)
    }

    /// The facts that checks ask of it.
    pub fn facts_of(&self, subject: &Subject) -> impl Iterator<Item = &Fact> + use<'_> {
        self.0.get(subject).into_iter().flat_map(|interest| &interest.facts)
    }

    /// A few of the subjects with which it is compared, directly or through others, and itself. The nearest come first.
    /// There are none if it is compared with nothing.
    pub fn relatives_of(&self, subject: &Subject) -> Vec<&Subject> {
        let start = self.0.get_key_value(subject).filter(|(_, interest)| !interest.partners.is_empty());
        let mut found: Vec<&Subject> = start.map(|(subject, _)| subject).into_iter().collect();
        let mut visited = 0;
        while visited < found.len() && found.len() < MOST_RELATIVES {
            for partner in self.0[found[visited]].partners.iter().take(MOST_RELATIVES) {
                if !found.contains(&partner) {
                    found.push(partner);
                }
            }
            visited += 1;
        }
        found.truncate(MOST_RELATIVES);
        found
    }
}
