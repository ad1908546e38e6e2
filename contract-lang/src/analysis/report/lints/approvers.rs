//! A rule that asks for some signatures is only as strong as the rules that guard those keys.

use super::guards::{guards, span_of};
use super::paths::signatures_asked;
use crate::analysis::goal::Deed;
use crate::analysis::model::Focus;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Example, Question};
use crate::syntax::Atom;
use crate::{Pattern, Predicate};
use wording::count;

/// The most names that are tried for an approval with a variable. No two of them are alike.
const MOST_NAMES: usize = 8;

impl Analyst {
    pub(super) fn replaceable_approvers(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        for guard in guards(rule.program()).iter().filter(|_| self.members() > 0) {
            let approvals = guard.label.iter().filter(|(test, truth)| !truth && test.is_about_signers());
            for (approval, _) in approvals {
                self.searcher.budget.next_task().spend_on_texts(self.members() + guard.label.len()).ok()?;
                let predicate = approval.as_plain()?;
                let keys = predicate.path()?;
                // This is what a commit does that needs the approval to get past the guard, and has it.
                let deed = guard.with_other(approval, ((*approval).clone(), true));
                let names = self.names_to_try(keys, &deed);
                let Some((needed, example)) = names.iter().find_map(|name| self.way_round(&deed, predicate, name))
                else {
                    continue;
                };
                let message = format!(
                    "what {} guards takes {} today, but {} can change the keys at {keys} and then do without",
                    rule.name(),
                    count(needed, "signature"),
                    self.party(&example.party_names())
                );
                let help =
                    format!("guard those keys as strongly, or lock them with `always(-modifies({}))`", keys.root());
                let finding = Finding::warning("replaceable-approvers", message).with_help(help);
                let evidence = example.there.ends_by_accepting(&example.shown[0]);
                return Some(finding.at(rule, span_of(rule, approval)).shown_by(evidence));
            }
        }
        None
    }

    /// The names for the variable in `keys`, or `None` alone if it has no variable. That a newcomer can approve for a
    /// name of its own is no harm, so each name is one that has a key now.
    fn names_to_try(&self, keys: &Pattern, deed: &Deed) -> Vec<Option<String>> {
        if !keys.has_variable() {
            return vec![None];
        }
        let Ok(slice) = self.searcher.slice(Focus::on(deed.clone())) else { return Vec::new() };
        let names = slice.classes.of_names.iter().map(|class| &class[0]);
        let with_keys = names.filter(|name| self.keys_matching(&keys.for_name(name)) > 0);
        with_keys.take(MOST_NAMES).cloned().map(Some).collect()
    }

    /// How many members `deed` takes today, and a history in which fewer change the approvers' keys and then do it.
    fn way_round(&self, deed: &Deed, approval: &Predicate, name: &Option<String>) -> Option<(usize, Example)> {
        let for_name = |atom: &Atom| name.as_ref().map_or(atom.clone(), |name| atom.for_name(name));
        let literals = deed.literals.iter().map(|(atom, truth)| (for_name(atom), *truth)).collect();
        let deed = Deed { literals, ..Deed::default() };
        let approval = name.as_ref().map_or(approval.clone(), |name| approval.for_name(name));
        let keys = approval.path()?;
        let asked = signatures_asked(&approval, self.keys_matching(keys));
        // Other approvals may be needed as well as this one.
        let in_all = self.searcher.rights(&deed).ok().and_then(|rights| rights.coalition).map_or(0, |all| all.len());
        let changes_the_keys = |example: &Example| {
            let then = example.there.contract.state().keys_under(keys.as_str());
            !then.eq(self.contract().state().keys_under(keys.as_str()))
        };
        let sizes = [asked].into_iter().chain((in_all > asked).then_some(in_all));
        sizes.filter(|needed| *needed > 0).find_map(|needed| {
            let example = self.searcher.find(&Question::by_coalition(deed.clone(), Some(needed - 1))).ok()?;
            changes_the_keys(&example).then_some((needed.max(in_all), example))
        })
    }
}
