//! Paths and thresholds that do not fit the roster.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::guards::atoms_with_spans;
use crate::analysis::goal::Deed;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::Evidence;
use crate::syntax::Atom;
use crate::syntax::predicate::Subject;
use crate::{Path, Pattern, Predicate};
use wording::{closest, count};

/// The most signatures that one envelope of the ledger's format carries.
const ENVELOPE_SIGNATURES: usize = 128;

/// What the contract and its rules say of paths.
pub(super) struct KnownPaths<'a> {
    /// Every path and folder that the contract has or is known to get.
    in_use: BTreeSet<&'a str>,
    /// The patterns at which the rules both read a key and say how one gets there.
    provided_for: BTreeSet<&'a Pattern>,
}

impl KnownPaths<'_> {
    /// The path in use that `pattern` is most likely a misspelling of.
    fn near(&self, pattern: &Pattern) -> Option<&str> {
        if self.in_use.contains(pattern.root()) { None } else { closest(pattern.root(), self.in_use.iter().copied()) }
    }
}

fn did_you_mean(pattern: &Pattern, near: &str) -> String {
    format!("did you mean `{}`?", pattern.as_str().replacen(pattern.root(), near, 1))
}

impl Analyst {
    pub(super) fn known_paths(&self) -> KnownPaths<'_> {
        let stored = self.contract().state().paths_under("/");
        let mut in_use = BTreeSet::new();
        for path in stored.chain(&self.settings.options.paths).map(Path::as_str) {
            in_use.extend(path.match_indices('/').skip(1).map(|(end, _)| &path[..end]).chain([path]));
        }
        let patterns_about = |subject: Subject| -> BTreeSet<&Pattern> {
            let predicates = self.contract().rules().flat_map(|rule| rule.program().predicates());
            predicates.filter(|predicate| predicate.subject() == subject).filter_map(Predicate::path).collect()
        };
        let mut written = patterns_about(Subject::Actions);
        written
            .extend(self.contract().rules().flat_map(|rule| rule.program().all_atoms()).flat_map(Atom::posted_paths));
        KnownPaths { in_use, provided_for: &written & &patterns_about(Subject::Signers) }
    }

    pub(super) fn suspect_paths(&self, place: usize, known: &KnownPaths<'_>) -> Vec<Finding> {
        let rule = self.rule(place);
        let budget = self.searcher.budget.next_task();
        let refusal = OnceCell::new();
        let refusal = || refusal.get_or_init(|| self.a_refusal_by(place, true)).clone();
        let mut findings = Vec::new();
        for (atom, span) in atoms_with_spans(rule) {
            let Some(predicate) = atom.as_plain() else { continue };
            let Some(pattern) = predicate.path() else { continue };
            // Finding the nearest path takes a step for each pair of letters.
            if budget.spend(known.in_use.len() * (4 + pattern.root().len().min(256).pow(2) / 16)).is_err() {
                break;
            }
            let finding = match predicate.subject() {
                Subject::Signers => self.suspect_count(predicate, pattern, known, &refusal),
                Subject::Actions | Subject::State => self.misspelt_guard(pattern, known),
            };
            findings.extend(finding.map(|finding| finding.at(rule, span)));
        }
        findings
    }

    /// Rules often guard what does not exist yet, so only a near miss of where the keys are is suspect.
    fn misspelt_guard(&self, pattern: &Pattern, known: &KnownPaths<'_>) -> Option<Finding> {
        let near = known.near(pattern).filter(|near| strsim::osa_distance(near, pattern.root()) == 1)?;
        if self.contract().state().keys_under(near).next().is_none() || known.provided_for.contains(pattern) {
            return None;
        }
        let finding = Finding::warning("no-member", format!("{pattern} matches nothing in the contract"));
        Some(finding.with_help(did_you_mean(pattern, near)).shown_by(self.a_change_to(near)))
    }

    fn a_change_to(&self, path: &str) -> Option<Evidence> {
        let rights = self.searcher.rights(&Deed::all_of([Predicate::Modifies(Pattern::new(path).ok()?)])).ok()?;
        rights.start.ends_by_accepting(&rights.attempt?)
    }

    fn suspect_count(
        &self,
        predicate: &Predicate,
        pattern: &Pattern,
        known: &KnownPaths<'_>,
        refusal: &dyn Fn() -> Option<Evidence>,
    ) -> Option<Finding> {
        let keys = self.keys_matching(pattern);
        let needed = signatures_asked(predicate, keys);
        let comes_later = || {
            known.provided_for.contains(pattern)
                || self.settings.options.paths.iter().any(|path| pattern.covers(path.as_str()))
        };
        if keys == 0 && self.members() > 0 && !comes_later() {
            let help = known.near(pattern).map(|near| did_you_mean(pattern, near));
            let help = help.unwrap_or("add its keys to the roster, or correct the path".into());
            Some(
                Finding::warning("no-member", format!("{pattern} matches no member"))
                    .with_help(help)
                    .shown_by(refusal()),
            )
        } else if keys > 0 && needed > keys {
            let message = format!("it takes {needed} signatures, and {pattern} has only {}", count(keys, "key"));
            Some(
                Finding::warning("threshold-too-high", message)
                    .with_help("lower it, or add keys first")
                    .shown_by(refusal()),
            )
        } else if needed > ENVELOPE_SIGNATURES {
            let message =
                format!("it takes {needed} signatures, and an envelope carries {ENVELOPE_SIGNATURES} at most");
            Some(Finding::warning("threshold-too-high", message).with_help("lower it"))
        } else {
            None
        }
    }

    /// How many different keys the state has under `pattern`, for any name.
    pub(super) fn keys_matching(&self, pattern: &Pattern) -> usize {
        let keys = self.contract().state().keys_under(pattern.root());
        keys.filter(|(path, _)| pattern.covers(path.as_str())).map(|(_, key)| key).collect::<BTreeSet<_>>().len()
    }
}

/// How many signatures a predicate about signers asks for, if its path has so many `keys`.
pub(super) fn signatures_asked(predicate: &Predicate, keys: usize) -> usize {
    match predicate {
        Predicate::Threshold(needed, _) => *needed as usize,
        Predicate::AllSigned(pattern) if !pattern.has_variable() => keys.max(1),
        _ => 1,
    }
}
