//! What is left of each budget. A budget is a tally that a rule keeps at or below some number.

use std::collections::{BTreeMap, BTreeSet};

use super::{Contract, Running};
use crate::Comparison;
use crate::eval::monitor::UNSEEN;
use crate::eval::terms::Readings;
use crate::eval::totals::SHARED;
use crate::explain::statement::counted;
use crate::syntax::{Atom, Tally, Term};

/// One budget, for one name if it is kept for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The rule that has it.
    pub rule: String,
    /// What is added up, in English.
    pub english: String,
    /// The name for the rule's variable. It is `None` for a shared budget, and for the names that have used nothing.
    pub name: Option<String>,
    /// The tally's present total.
    pub used: i128,
    /// The highest total that the rule's test allows. It is `None` if it is a stored value, and that is not set.
    pub limit: Option<i128>,
    /// When the oldest amount leaves the window, in Unix milliseconds.
    pub frees_at: Option<u64>,
}

/// A test that a tally is at most `bound` plus `offset`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ceiling<'a> {
    tally: &'a Tally,
    bound: &'a Term,
    offset: i128,
}

impl<'a> Ceiling<'a> {
    /// The ceiling that a rule sets by wanting `atom` to be `wanted`.
    fn of(atom: &'a Atom, wanted: bool) -> Option<Self> {
        use Comparison::{Gt, Gte, Lt, Lte};

        let (tally, bound, offset) = match (atom, wanted) {
            (Atom::Num(Lte, Term::Tally(tally), bound) | Atom::Num(Gte, bound, Term::Tally(tally)), true)
            | (Atom::Num(Gt, Term::Tally(tally), bound) | Atom::Num(Lt, bound, Term::Tally(tally)), false)
            | (Atom::InRange(Term::Tally(tally), _, bound), true) => (tally, bound, 0),
            (Atom::Num(Lt, Term::Tally(tally), bound) | Atom::Num(Gt, bound, Term::Tally(tally)), true)
            | (Atom::Num(Gte, Term::Tally(tally), bound) | Atom::Num(Lte, bound, Term::Tally(tally)), false) => {
                (tally, bound, -1)
            }
            _ => return None,
        };
        (!matches!(bound, Term::Posted(_))).then_some(Self { tally, bound, offset })
    }
}

impl Contract {
    /// The budgets of the rules that still bind, at the later of `time` and [`Self::time`]. Of a budget that is kept for
    /// each name, it gives the `most_names` that have used the most.
    pub fn budgets(&self, time: u64, most_names: usize) -> Vec<Budget> {
        let time = time.max(self.time);
        let mut budgets = Vec::new();
        for Running { rule, monitor } in self.rules.iter().filter(|running| !running.monitor.has_ended()) {
            let program = rule.program();
            let memories = monitor.totals(program, &[]).memories;
            let of_each = program.tallies.iter().zip(memories);
            let updates: Vec<_> =
                of_each.clone().map(|(one, memory)| memory.update(&one.tally, time, BTreeMap::new())).collect();
            let totals = monitor.totals(program, &updates);
            let readings = Readings { state: &self.state, change: None, time, totals };
            let ceilings: BTreeSet<Ceiling<'_>> =
                program.tests().filter_map(|test| Ceiling::of(&program.atoms[test.atom], test.wanted)).collect();
            for Ceiling { tally, bound, offset } in ceilings {
                let with_memory = of_each.clone().filter(|(one, _)| one.tally == *tally);
                let known = with_memory.flat_map(|(_, memory)| memory.names()).filter(|name| *name != SHARED);
                let mut names: Vec<(i128, &str)> = known.map(|name| (-totals.total(tally, name), name)).collect();
                names.retain(|(total, _)| *total != 0);
                names.sort_unstable();
                for name in names.into_iter().take(most_names).map(|(_, name)| name).chain([UNSEEN]) {
                    let oldest = totals.amounts(tally, name).next().zip(tally.window);
                    budgets.push(Budget {
                        rule: rule.name().to_owned(),
                        english: counted(tally),
                        name: (name != UNSEEN).then(|| name.to_owned()),
                        used: totals.total(tally, name),
                        limit: readings.number(bound, name).map(|bound| bound + offset),
                        frees_at: oldest.map(|((arrived, _), window)| arrived.saturating_add(window.milliseconds())),
                    });
                }
            }
        }
        budgets
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{Action, Change, Contract, Rule, Signers, State};

    fn after_payments(formula: &str) -> Contract {
        let mut contract = Contract::founded(State::default(), &[Arc::new(Rule::new("cap", formula).unwrap())]);
        for (time, name, amount) in [(0, "ann", 30), (1000, "bo", 50), (2000, "ann", 5)] {
            contract.wait_until(time);
            let posts =
                [format!("/by/{name}.num"), "/amount.num".into()].map(|path| Action::post(path, amount).unwrap());
            contract.commit(&Change::new(posts.into()).unwrap(), &Signers::new()).unwrap();
        }
        contract
    }

    #[test]
    fn each_way_to_write_a_ceiling_gives_its_highest_total() {
        for (formula, limit) in [
            ("always(+num_lte(sum(/amount.num, 1m), 100))", Some(100)),
            ("always([-num_lt(sum(/amount.num, 1m), 100)] false)", Some(99)),
            ("always([+num_gt(sum(/amount.num, 1m), 100)] false)", Some(100)),
            ("always(-num_gte(sum(/amount.num, 1m), 100))", Some(99)),
            ("always(+amount_in_range(sum(/amount.num, 1m), 0, 100))", Some(100)),
            ("always(-num_lt(/limit.num, sum(/amount.num, 1m)))", None),
        ] {
            let contract = after_payments(formula);
            let seen = |time| {
                contract.budgets(time, 9).iter().map(|one| (one.used, one.limit, one.frees_at)).collect::<Vec<_>>()
            };
            assert_eq!(seen(59_999), [(85, limit, Some(60_000))], "{formula}");
            assert_eq!(seen(60_000), [(55, limit, Some(61_000))], "{formula}");
        }
        assert_eq!(after_payments("always(+num_gt(sum(/amount.num, 1m), 0))").budgets(0, 9), []);
    }

    #[test]
    fn the_names_that_have_used_most_come_first() {
        let budgets = after_payments("always(+num_lte(sum(/by/$k.num, 1m), 100))").budgets(0, 2);
        let seen: Vec<_> = budgets.iter().map(|one| (one.name.as_deref(), one.used)).collect();
        assert_eq!(seen, [(Some("bo"), 50), (Some("ann"), 35), (None, 0)]);
    }
}
