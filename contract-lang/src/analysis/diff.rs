//! Where two sets of rules disagree.

use std::sync::Arc;

use serde::Serialize;

use super::{Analyst, Certainty, Exhausted, Options, Witness};
use crate::{Contract, Rule, State};

/// Whether some commit passes one set of rules and not the other, after a history that passes both.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Such a history, with the verdicts of the rules that refuse its last commit.
    #[serde(rename = "scenario")]
    pub witness: Option<Witness>,
    /// If there is none, how sure that is.
    pub certainty: Certainty,
}

/// From `state`: what only `old` accepts, and what only `new` accepts.
pub fn diff(
    old: &[Arc<Rule>],
    new: &[Arc<Rule>],
    state: &State,
    options: &Options,
) -> Result<[Difference; 2], Exhausted> {
    // A rule that both have runs once, which spares proving that two copies of it keep in step.
    let text = |rule: &Arc<Rule>| rule.formula().to_string();
    let mut joined: Vec<Arc<Rule>> = Vec::new();
    let mut place = |rule: &Arc<Rule>| {
        joined.iter().position(|other| text(other) == text(rule)).unwrap_or_else(|| {
            joined.push(rule.clone());
            joined.len() - 1
        })
    };
    let [in_old, in_new] = [old, new].map(|rules| rules.iter().map(&mut place).collect::<Vec<usize>>());
    let both = Analyst::new(&Contract::founded(state.clone(), &joined), &[], options)?;
    let one_way =
        |(lenient, passed): (&[Arc<Rule>], &[usize]), (strict, refusing): (&[Arc<Rule>], &[usize]), name: &str| {
            let refusing: Vec<usize> = refusing.iter().copied().filter(|rule| !passed.contains(rule)).collect();
            let found = if refusing.is_empty() {
                Err(Certainty::Proved)
            } else {
                both.searcher.tell_apart(passed, &refusing, false)
            };
            let shown = found.and_then(|found| {
                let under = |rules, accepted| {
                    Witness::begin(&Contract::founded(state.clone(), rules), &both.model().world)
                        .after(&found.history)?
                        .then(&found.shown[0], accepted)
                };
                under(lenient, true).and_then(|_| under(strict, false)).ok_or(Certainty::Unknown)
            });
            Difference {
                certainty: shown.as_ref().err().copied().unwrap_or(Certainty::Proved),
                witness: shown.ok().map(|witness| witness.named(name)),
            }
        };
    Ok([
        one_way((old, &in_old), (new, &in_new), "the old rules accept the last commit, and the new ones refuse it"),
        one_way((new, &in_new), (old, &in_old), "the new rules accept the last commit, and the old ones refuse it"),
    ])
}
