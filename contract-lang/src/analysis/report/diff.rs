//! Where two sets of rules disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;

use super::analyst::Analyst;
use crate::analysis::made_up_key::key_of;
use crate::analysis::model::unused;
use crate::analysis::search::{Certainty, Evidence, Question, SCENARIO_START};
use crate::analysis::settings::Options;
use crate::analysis::solver::Exhausted;
use crate::syntax::predicate::Subject;
use crate::syntax::{Atom, Condition, Term};
use crate::{Contract, Path, Predicate, Rule, State};

/// The most members that a made-up roster has in one folder.
const LARGEST_MADE_UP_FOLDER: u64 = 300;

/// Whether some commit passes one set of rules and not the other, after a history that passes both.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Such a history, with the verdicts of the rules that refuse its last commit.
    #[serde(rename = "scenario")]
    pub witness: Option<Evidence>,
    /// If there is none, how sure that is.
    pub certainty: Certainty,
}

/// One of the two sets of rules.
struct Side<'a> {
    rules: &'a [Arc<Rule>],
    /// The places of its rules in the contract that joins both sets.
    places: Vec<usize>,
}

/// From `state`: what only `old` accepts, and what only `new` accepts.
pub fn diff(
    old: &[Arc<Rule>],
    new: &[Arc<Rule>],
    state: &State,
    options: &Options,
) -> Result<[Difference; 2], Exhausted> {
    // A rule that both have runs once, which spares proving that two copies of it keep in step.
    let mut joined: Vec<Arc<Rule>> = Vec::new();
    let mut places: BTreeMap<String, usize> = BTreeMap::new();
    let mut place_of = |rule: &Arc<Rule>| {
        *places.entry(rule.tree().to_string()).or_insert_with(|| {
            joined.push(rule.clone());
            joined.len() - 1
        })
    };
    let old = Side { rules: old, places: old.iter().map(&mut place_of).collect() };
    let new = Side { rules: new, places: new.iter().map(&mut place_of).collect() };
    let both = Analyst::new(&founded(state, &joined), &[], options)?;
    Ok([
        both.difference(&old, &new, "the old rules accept the last commit, and the new ones refuse it"),
        both.difference(&new, &old, "the new rules accept the last commit, and the old ones refuse it"),
    ])
}

/// The contract of `rules` over `state`, as a scenario starts from it.
fn founded(state: &State, rules: &[Arc<Rule>]) -> Contract {
    let version = rules.iter().map(|rule| rule.version()).max().unwrap_or_default();
    Contract::founded_at(version, SCENARIO_START, state.clone(), rules)
}

/// [`diff`] for rules that come with no roster. Examples start from `sample`, which is made up. So "proved" is said
/// only if it holds from every roster and all values.
pub fn diff_without_roster(
    old: &[Arc<Rule>],
    new: &[Arc<Rule>],
    sample: &State,
    options: &Options,
) -> Result<[Difference; 2], Exhausted> {
    let mut differences = diff(old, new, sample, options)?;
    if differences.iter().all(|difference| difference.witness.is_some()) {
        return Ok(differences);
    }
    // Under rules that begin one commit later, the first commit can make any state at all.
    let actions: BTreeSet<&str> =
        old.iter().chain(new).flat_map(|rule| rule.program().all_atoms()).map(Atom::name).collect();
    let set_up = unused("SET_UP", |name| actions.contains(name));
    let delayed = |rules: &[Arc<Rule>]| rules.iter().map(|rule| delayed(rule, &set_up)).collect::<Result<Vec<_>, _>>();
    let from_any_state = diff(&delayed(old)?, &delayed(new)?, sample, options)?;
    for (difference, general) in differences.iter_mut().zip(from_any_state) {
        let is_ruled_out = general.witness.is_none() && general.certainty == Certainty::Proved;
        if difference.witness.is_none() && !is_ruled_out {
            difference.certainty = Certainty::Unknown;
        }
    }
    Ok(differences)
}

/// `rule`, begun one commit later. Its tallies pass over each commit with the action `set_up`, so that the first commit
/// can leave them at 0.
fn delayed(rule: &Rule, set_up: &str) -> Result<Arc<Rule>, Exhausted> {
    let term = |term: &Term| {
        let mut term = term.clone();
        if let Term::Tally(tally) = &mut term {
            tally.label.push(Condition { positive: false, atom: Predicate::Action(set_up.to_owned()).into() });
        }
        term
    };
    let formula = rule.tree().map(&|atom| match atom {
        Atom::Num(comparison, left, right) => Atom::Num(*comparison, term(left), term(right)),
        Atom::InRange(number, low, high) => Atom::InRange(term(number), term(low), term(high)),
        without_tally => without_tally.clone(),
    });
    Rule::new(rule.name(), &format!("next({formula})")).map(Arc::new).map_err(|_| Exhausted)
}

impl Analyst {
    fn difference(&self, lenient: &Side<'_>, strict: &Side<'_>, name: &str) -> Difference {
        let refusing: Vec<usize> =
            strict.places.iter().copied().filter(|rule| !lenient.places.contains(rule)).collect();
        if refusing.is_empty() {
            return Difference { witness: None, certainty: Certainty::Proved };
        }
        let example = match self.searcher.find(&Question::refused(&lenient.places, &refusing)) {
            Ok(example) => example,
            Err(certainty) => return Difference { witness: None, certainty },
        };
        let under_strict = Rc::new(founded(self.contract().state(), strict.rules));
        let refused = example.there.repeated_on(under_strict).and_then(|there| there.refuses(&example.shown[0]));
        let evidence = refused.map(|refused| refused.into_evidence().named(name));
        let certainty = if evidence.is_some() { Certainty::Proved } else { Certainty::Unknown };
        Difference { witness: evidence, certainty }
    }
}

/// A roster for rules that come with none: each key that they name, and in each folder two more than its threshold.
pub fn sample_roster<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> State {
    let mut paths = BTreeSet::new();
    for predicate in rules.into_iter().flat_map(|rule| rule.program().predicates()) {
        let Some(pattern) = predicate.path().filter(|_| predicate.subject() == Subject::Signers) else { continue };
        let size = match predicate {
            Predicate::Threshold(count, _) => count.saturating_add(2).clamp(3, LARGEST_MADE_UP_FOLDER),
            _ => 3,
        };
        let folder = pattern.root().rsplit('/').next().filter(|last| !last.is_empty()).unwrap_or("member");
        for member in (1..=size).map(|number| format!("{folder}{number}")) {
            let resolved = pattern.resolve(&member);
            paths.insert(match pattern.kind() {
                Some(_) => resolved.into_owned(),
                None => format!("{}/{member}.id", resolved.trim_end_matches('/')),
            });
        }
    }
    let mut state = State::default();
    for path in paths.into_iter().filter_map(|path| Path::new(path).ok()) {
        state.post(&path, &key_of(path.stem()).into());
    }
    state
}
