//! Limits on amounts that a negative or a missing amount gets round.

use super::guards::{Guard, guards, span_of};
use crate::analysis::goal::Deed;
use crate::analysis::label::Label;
use crate::analysis::model::Focus;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Evidence, Question, Target};
use crate::syntax::{Atom, Condition, Constant, Tally, Term};
use crate::{Comparison, Pattern, Predicate};

/// A guard that refuses because an amount, or a sum of amounts, is too large.
struct Limit<'a> {
    atom: &'a Atom,
    /// Where the amounts are posted.
    path: &'a Pattern,
    /// The sum that is limited, if it is not each amount by itself.
    sum: Option<&'a Tally>,
    /// What the amount or the sum is compared with.
    bound: &'a Term,
    /// What a commit meets whose amount the limit is for.
    label: Vec<(Atom, bool)>,
}

/// The term that is too large if `atom` has `truth`, and the term that it then exceeds or reaches.
fn excess(atom: &Atom, truth: bool) -> Option<(&Term, &Term)> {
    use Comparison::{Gt, Gte, Lt, Lte};
    match (atom, truth) {
        (Atom::Num(Gt | Gte, left, right), true) | (Atom::Num(Lt | Lte, left, right), false) => Some((left, right)),
        (Atom::Num(Lt | Lte, left, right), true) | (Atom::Num(Gt | Gte, left, right), false) => Some((right, left)),
        (Atom::InRange(number, _, high), false) => Some((number, high)),
        _ => None,
    }
}

fn limits_of<'a>(guard: &Guard<'a>) -> Vec<Limit<'a>> {
    let limit = |&(atom, truth): &(&'a Atom, bool)| {
        let (term, bound) = excess(atom, truth)?;
        let (path, sum) = match term {
            Term::Tally(tally) => (tally.summed.as_ref()?, Some(tally)),
            // A test of a missing amount is false, so only a guard that refuses on a true test can miss one.
            Term::Posted(path) if truth => (path, None),
            _ => return None,
        };
        let label = match sum {
            Some(tally) => tally.label.iter().map(|one| (one.atom.clone(), one.positive)).collect(),
            None => guard.without(atom),
        };
        Some(Limit { atom, path, sum, bound, label })
    };
    guard.label.iter().filter_map(limit).collect()
}

fn has_sign(comparison: Comparison, path: &Pattern) -> Atom {
    Atom::Num(comparison, Term::Posted(path.clone()), Term::Constant(Constant::Number(0)))
}

impl Analyst {
    /// At most one finding of each kind for the rule at `place`.
    pub(super) fn ways_round_limits(&self, place: usize) -> Vec<Finding> {
        let rule = self.rule(place);
        let guards = guards(rule.program());
        let limits: Vec<Limit<'_>> = guards.iter().filter(|guard| guard.refuses).flat_map(limits_of).collect();
        let limits = || limits.iter().take_while(|_| !self.is_cut_short());
        let negative = limits().find_map(|limit| Some((self.by_a_negative_amount(rule.name(), limit)?, limit)));
        let missing = limits().find_map(|limit| Some((self.by_a_missing_amount(rule.name(), limit)?, limit)));
        negative
            .into_iter()
            .chain(missing)
            .map(|(finding, limit)| finding.at(rule, span_of(rule, limit.atom)))
            .collect()
    }

    fn by_a_negative_amount(&self, rule: &str, limit: &Limit<'_>) -> Option<Finding> {
        let sum = limit.sum?;
        let path = limit.path;
        let literals = limit.label.iter().cloned().chain([(has_sign(Comparison::Lt, path), true)]).collect();
        let one_is_accepted = self.an_accepted_commit(Deed { literals, ..Deed::default() })?;
        let message = format!("a negative amount at {path} lowers the sum in {rule}, which makes room to go over it");
        let help = format!("refuse such a commit with `-num_gt(posted({path}), 0)` in the label of a rule");
        let evidence = self.overspending(sum, limit).unwrap_or(one_is_accepted);
        Some(Finding::warning("negative-amount", message).with_help(help).shown_by(Some(evidence)))
    }

    /// A scenario in which the positive amounts of `sum` come to more than its bound.
    fn overspending(&self, sum: &Tally, limit: &Limit<'_>) -> Option<Evidence> {
        let mut positives = sum.clone();
        positives.label.push(Condition { positive: true, atom: has_sign(Comparison::Gt, limit.path) });
        let is_over = Atom::Num(Comparison::Gt, Term::Tally(positives), limit.bound.clone());
        let (watching, deed) = self.watching(&Label::parse(&format!("+{is_over}")).ok()?).ok()?;
        watching.an_accepted_commit(deed)
    }

    /// Whoever carries out a named action may take the amount that an earlier commit left in the state.
    fn by_a_missing_amount(&self, rule: &str, limit: &Limit<'_>) -> Option<Finding> {
        let path = limit.path;
        let action = limit.label.iter().find_map(|literal| match literal {
            (Atom::Plain(Predicate::Action(action)), true) => Some(action),
            _ => None,
        })?;
        let posts_none = (Predicate::PostsUnder(path.clone()).into(), false);
        let literals = limit.label.iter().cloned().chain([posts_none]).collect();
        let evidence = self.an_accepted_commit(Deed { literals, ..Deed::default() })?;
        let message = format!("{action} passes {rule} unchecked if it posts no amount at {path}");
        let help = format!("demand an amount, like `always([+{action} -num_gt(posted({path}), 0)] false)`");
        Some(Finding::warning("missing-amount", message).with_help(help).shown_by(Some(evidence)))
    }

    /// A shortest history whose last commit does `deed`.
    pub(super) fn an_accepted_commit(&self, deed: Deed) -> Option<Evidence> {
        let example = self.searcher.find(&Question::new(Target::DoneWithFewer(usize::MAX), Focus::on(deed))).ok()?;
        example.there.ends_by_accepting(&example.shown[0])
    }
}
