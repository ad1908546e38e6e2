//! Whether it matters when a draft lands.
//!
//! A review takes the draft to land at once, and then lets any time pass. That covers a later landing too, unless what
//! some rule remembers of the draft depends on the draft's own time.

use std::collections::BTreeSet;

use crate::analysis::solver::{Budget, Exhausted};
use crate::contract::Running;
use crate::syntax::time::instant_of;
use crate::syntax::{Atom, Constant, Term};
use crate::{Change, Contract, Path, Signers, Type};

/// The name of a rule that may remember something else of `draft` if that lands later.
pub fn rule_that_minds_the_time<'a>(
    before: &'a Contract,
    draft: &Change,
    signers: &Signers,
    budget: &Budget,
) -> Result<Option<&'a str>, Exhausted> {
    for (place, running) in before.running().iter().enumerate() {
        let program = running.rule.program();
        let mut conditions = program.tallies.iter().flat_map(|one| &one.tally.label);
        if conditions.any(|condition| condition.atom.reads_the_clock()) {
            return Ok(Some(running.rule.name()));
        }
        if program.duties.len() == 1 || !program.atoms.iter().any(Atom::depends_on_time) {
            continue;
        }
        let at_once = before.left_of_rule(place, draft, signers, before.time());
        let times = turning_points(before, running, draft, budget)?;
        let copying = 64 * running.monitor.names().count() + 8 * times.len();
        for time in times {
            budget.spend(before.work_for(draft, signers) + copying)?;
            // A draft that the rule refuses does not land then.
            let Some(later) = before.left_of_rule(place, draft, signers, time) else { continue };
            if !at_once.as_ref().is_some_and(|at_once| at_once.leaves_the_same_as(&later)) {
                return Ok(Some(running.rule.name()));
            }
        }
    }
    Ok(None)
}

/// The times to come at which an atom of the rule may change its truth: each date in sight, and the end of each amount's
/// window. Between two of them, every verdict stays the same.
fn turning_points(
    contract: &Contract,
    running: &Running,
    draft: &Change,
    budget: &Budget,
) -> Result<BTreeSet<u64>, Exhausted> {
    let program = running.rule.program();
    budget.spend_on_texts(contract.state().len())?;
    let in_rule = program.atoms.iter().filter_map(|atom| match atom {
        Atom::Before(Term::Constant(Constant::Text(time))) | Atom::After(Term::Constant(Constant::Text(time))) => {
            Some(time.as_str())
        }
        _ => None,
    });
    let is_time = |path: &Path| matches!(path.kind(), Type::Date | Type::Datetime);
    let state = contract.state();
    let stored = state.paths_under("/").filter(|path| is_time(path)).filter_map(|path| state.get(path.as_str()));
    let posted = draft.posts().filter(|(path, _)| is_time(path)).map(|(_, value)| value);
    let dates = in_rule.chain(stored.chain(posted).filter_map(|value| value.as_str()));
    let mut times: BTreeSet<u64> = dates.filter_map(|date| instant_of(date)?.try_into().ok()).collect();

    for (one, memory) in program.tallies.iter().zip(running.monitor.totals(program, &[]).memories) {
        let Some(window) = one.tally.window else { continue };
        for arrived in memory.times() {
            budget.spend_on_texts(1)?;
            times.insert(arrived.saturating_add(window.milliseconds()));
        }
    }
    times.retain(|time| *time > contract.time());
    Ok(times)
}
