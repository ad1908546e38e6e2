//! A commit whose signatures are still being gathered: which of them pass together, and whose would help.
//!
//! No verdict depends on any of this. Whatever set of signers it finds is judged like any other.

use std::collections::BTreeSet;

use super::Contract;
use super::objection::{Hearing, MOST_ABSENT_KEYS, Objection};
use crate::syntax::Atom;
use crate::{Change, Predicate, Refusal, Signers, Type};

/// A search may always judge so many sets of signers.
const FEWEST_TRIES: usize = 16;
/// It never judges more than this.
const MOST_TRIES: usize = 256;

/// Where a commit stands with the signatures that it has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The signers with whom it passes or, if there are none, those whom no rule forbids.
    pub counted: Signers,
    /// The rules that refuse it with those signers. It passes if there is none.
    pub missing: Vec<Refusal>,
    /// Each signer who is left out because a rule objects, with that rule's refusal.
    pub not_counted: Vec<(String, Refusal)>,
}

/// What more signatures could do for a commit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prospects {
    /// Keys whose signatures a refusing rule asks for, and that no rule forbids. If no rule refuses, they are those
    /// who count, since the commit is entered only when one of them sends it.
    pub wanted: Vec<String>,
    /// This is false only if no set of the keys that may still sign passes at this time.
    pub can_pass: bool,
}

/// How a search for a set of signers has ended.
enum Found {
    Passing(Signers),
    /// No subset passes.
    Nothing,
    /// The search was cut short.
    Unknown,
}

/// A set of signers without those whom a rule forbids whoever else signs.
struct Sifted {
    kept: Signers,
    objections: Vec<Objection>,
    forbidden: Vec<(String, Refusal)>,
}

impl Contract {
    /// Looks for a subset of `signers` with which the rules accept `change` at `time`. It leaves out only signers whom
    /// a rule objects to. A long search goes on only while `has_time` says so.
    pub fn standing(&self, change: &Change, signers: &Signers, time: u64, has_time: &dyn Fn() -> bool) -> Standing {
        let hearing = Hearing { contract: self, change, time: time.max(self.time) };
        let objections = hearing.objections(signers);
        let found = search(hearing, signers, &objections, has_time);
        if let Found::Passing(counted) = found {
            let with_reason = |key: &String| {
                let objection = objections.iter().find(|one| one.against.contains(key)).or(objections.first())?;
                Some((key.clone(), objection.refusal.clone()))
            };
            let not_counted = signers.difference(&counted).filter_map(with_reason).collect();
            return Standing { counted, missing: Vec::new(), not_counted };
        }
        let Sifted { kept, objections, forbidden } = sift(hearing, signers, objections);
        let missing = objections.into_iter().map(|objection| objection.refusal).collect();
        Standing { counted: kept, missing, not_counted: forbidden }
    }

    /// What more signatures could do for `change`, which has this `standing` at `time`. The keys that have `declined`
    /// it give none.
    pub fn prospects(
        &self,
        change: &Change,
        standing: &Standing,
        declined: &Signers,
        time: u64,
        has_time: &dyn Fn() -> bool,
    ) -> Prospects {
        if standing.missing.is_empty() {
            return Prospects { wanted: standing.counted.iter().cloned().collect(), can_pass: true };
        }
        let hearing = Hearing { contract: self, change, time: time.max(self.time) };
        let objections = hearing.objections(&standing.counted);
        let mut everyone: Signers =
            self.state.keys_under("/").take(MOST_ABSENT_KEYS).map(|(_, key)| key.to_owned()).collect();
        let has_all_keys = self.state.keys_under("/").nth(MOST_ABSENT_KEYS).is_none();
        everyone.extend(posted_keys(change).map(str::to_owned));
        everyone.extend(standing.counted.iter().chain(objections.iter().flat_map(|one| &one.asks_for)).cloned());
        everyone.retain(|key| !declined.contains(key));

        let to_everyone = hearing.objections(&everyone);
        let found = search(hearing, &everyone, &to_everyone, has_time);
        let can_pass = if has_all_keys {
            !matches!(found, Found::Nothing)
        } else {
            objections.iter().all(|one| !one.against.is_empty() || !one.asks_for.is_empty())
        };
        let at_best = sift(hearing, &everyone, to_everyone);
        let can_be_met = |one: &Objection| can_pass || at_best.objections.iter().all(|left| left.place != one.place);
        let is_forbidden =
            |key: &String| at_best.forbidden.iter().chain(&standing.not_counted).any(|(other, _)| other == key);
        let may_sign = |key: &String| !declined.contains(key) && !is_forbidden(key);

        // A rule tells of one thing that it lacks at a time. So those whom it asks for are added, and it is asked again.
        let present: Signers = standing.counted.iter().filter(|key| !is_forbidden(key)).cloned().collect();
        let mut gathered = present.clone();
        for round in 0..MOST_TRIES {
            let asked_for = hearing.objections(&gathered).into_iter().filter(can_be_met).flat_map(|one| one.asks_for);
            let size_before = gathered.len();
            gathered.extend(asked_for.filter(may_sign));
            if gathered.len() == size_before || (round >= FEWEST_TRIES && !has_time()) {
                break;
            }
        }
        let mut wanted = &gathered - &present;
        if wanted.is_empty()
            && let Found::Passing(passing) = found
        {
            wanted = &passing - &standing.counted;
        }
        Prospects { wanted: wanted.into_iter().collect(), can_pass }
    }

    /// Whether a rule may look for a signature on `change` by `key` as a newcomer, whose key the change posts.
    pub fn hears_newcomer(&self, change: &Change, key: &str) -> bool {
        let is_about_newcomers = |atom: &Atom| matches!(atom.as_plain(), Some(Predicate::PostsOwnKey(_)));
        posted_keys(change).any(|posted| posted == key)
            && self
                .rules()
                .flat_map(|rule| &rule.program().atoms)
                .flat_map(Atom::with_conditions)
                .any(is_about_newcomers)
    }
}

fn posted_keys(change: &Change) -> impl Iterator<Item = &str> {
    change.posts().filter(|(path, _)| path.kind() == Type::Id).filter_map(|(_, key)| key.as_str())
}

/// Tries the subsets of `signers`, to which the rules have these `objections`. A subset that passes must lack someone
/// whom each objection is against, so it is enough to follow one objection, and to stop at one that is against nobody.
fn search(hearing: Hearing<'_>, signers: &Signers, objections: &[Objection], has_time: &dyn Fn() -> bool) -> Found {
    if objections.is_empty() {
        return Found::Passing(signers.clone());
    }
    let mut untried = smaller_sets(signers, objections);
    let mut tried = BTreeSet::new();
    while let Some(subset) = untried.pop() {
        // An envelope needs a signature.
        if subset.is_empty() || tried.contains(&subset) {
            continue;
        }
        if tried.len() == MOST_TRIES || (tried.len() >= FEWEST_TRIES && !has_time()) {
            return Found::Unknown;
        }
        let objections = hearing.objections(&subset);
        if objections.is_empty() {
            return Found::Passing(subset);
        }
        untried.extend(smaller_sets(&subset, &objections));
        tried.insert(subset);
    }
    Found::Nothing
}

/// Sets of which one includes each subset of `signers` that might pass.
fn smaller_sets(signers: &Signers, objections: &[Objection]) -> Vec<Signers> {
    let ways = |objection: &&Objection| if objection.is_against_each { 1 } else { objection.against.len() };
    match objections.iter().min_by_key(ways) {
        Some(objection) if objection.is_against_each => vec![signers - &objection.against],
        Some(objection) => objection.against.iter().map(|key| signers - &Signers::from([key.clone()])).collect(),
        None => Vec::new(),
    }
}

/// Takes out of `signers` those to whom a rule objects without asking for anyone else. Somebody always stays.
fn sift(hearing: Hearing<'_>, signers: &Signers, objections: Vec<Objection>) -> Sifted {
    let mut sifted = Sifted { kept: signers.clone(), objections, forbidden: Vec::new() };
    let forbids = |objection: &&Objection| objection.is_against_each && objection.asks_for.is_empty();
    for _ in 0..FEWEST_TRIES {
        let Some(objection) = sifted.objections.iter().find(forbids) else { break };
        sifted.forbidden.extend(objection.against.iter().map(|key| (key.clone(), objection.refusal.clone())));
        let others = &sifted.kept - &objection.against;
        if others.is_empty() {
            break;
        }
        sifted.objections = hearing.objections(&others);
        sifted.kept = others;
    }
    sifted
}
