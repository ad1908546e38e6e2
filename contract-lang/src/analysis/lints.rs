//! Rules that are valid, and probably not what their author meant.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Analyst, Finding, Witness};
use crate::predicate::Subject;
use crate::program::Node;
use crate::syntax::{Kind, Literal};
use crate::text::{closest, count, list, printable};
use crate::{Contract, Pattern, Predicate, Rule, Severity, Span};

/// The most signatures that one envelope of the ledger's format carries.
const ENVELOPE_SIGNATURES: usize = 128;

fn warning(
    code: &'static str,
    rule: &Rule,
    span: Span,
    message: String,
    help: impl Into<String>,
    witness: Option<Witness>,
) -> Finding {
    let finding = Finding::new(code, Severity::Warning, printable(&message).into_owned(), witness);
    Finding { help: Some(printable(&help.into()).into_owned()), rule: Some(rule.name().to_owned()), span, ..finding }
}

/// Whether a signature can count against a commit in `node`.
fn signing_can_hurt(node: &Node, predicates: &[Predicate]) -> bool {
    match node {
        Node::Test(test) => !test.wanted && predicates[test.predicate].subject() == Subject::Signers,
        Node::All(parts) | Node::Any(parts) => parts.iter().any(|part| signing_can_hurt(part, predicates)),
        Node::Constant(_) | Node::Later(_) | Node::Now(_) => false,
    }
}

impl Analyst {
    /// What is suspicious about each rule, in the rules' order.
    pub fn lints(&self) -> Vec<Finding> {
        let rules: Vec<&Arc<Rule>> = self.model().contract.rules().collect();
        let mut findings = vec![Vec::new(); rules.len()];
        // From the last rule back, so that of two that imply each other the earlier is kept.
        let mut needed: Vec<usize> = (0..rules.len()).collect();
        for (index, rule) in rules.iter().enumerate().rev() {
            let found = &mut findings[index];
            found.extend(rule.formula().literals().filter_map(|literal| self.suspect_literal(index, rule, literal)));
            found.extend(self.wrong_reach(rule));
            found.extend(self.better_unsigned(index, rule));
            let others: Vec<usize> = needed.iter().copied().filter(|other| *other != index).collect();
            if let Some(idle) = self.idle(index, &others, &rules) {
                found.push(idle);
                needed = others;
            }
        }
        findings.concat()
    }

    /// The same state under other rules.
    fn under(&self, rules: &[Arc<Rule>]) -> Option<Self> {
        let alone =
            Self::new(&Contract::founded(self.model().contract.state().clone(), rules), &[], &self.options).ok()?;
        Some(Self { searcher: alone.searcher.on(self.searcher.budget.clone()), ..alone })
    }

    fn refusal(&self, passed: &[usize], rule: usize, everyone: bool) -> Option<Witness> {
        let found = self.searcher.tell_apart(passed, &[rule], everyone).ok()?;
        self.witness().after(&found.history)?.then(&found.shown[0], false)
    }

    fn idle(&self, index: usize, others: &[usize], rules: &[&Arc<Rule>]) -> Option<Finding> {
        let (rule, span) = (rules[index], rules[index].formula().span);
        let settled = |answer: super::search::Answer| answer.err().filter(|certainty| certainty.covers_any_length());
        let certainty = settled(self.searcher.tell_apart(others, &[index], false))?;
        let alone = self
            .under(std::slice::from_ref(rule))
            .and_then(|alone| settled(alone.searcher.tell_apart(&[], &[0], false)));
        if let Some(certainty) = alone {
            let message = format!("{} can never refuse anything ({certainty})", rule.name());
            let help = "a rule refuses by ending in `false`, like `always([+X -signed_by(/a.id)] false)`";
            return Some(Finding { certainty, ..warning("never-refuses", rule, span, message, help, None) });
        }
        // With no keys, every rule that needs one refuses everything and so implies the rest.
        if self.members() == 0 || self.rights(&super::Goal::Anything).is_ok_and(|rights| rights.coalition.is_none()) {
            return None;
        }
        let witness = self.refusal(&[], index, false);
        let enough = witness.iter().flat_map(|witness| witness.commits.last()).flat_map(|(_, refusing)| refusing);
        let enough = enough.filter_map(|name| others.iter().find(|other| rules[**other].name() == name));
        let by =
            enough.into_iter().find(|other| settled(self.searcher.tell_apart(&[**other], &[index], false)).is_some());
        let message = format!(
            "{} is implied by {} ({certainty})",
            rule.name(),
            by.map_or("the other rules", |other| rules[*other].name())
        );
        Some(Finding {
            certainty,
            ..warning(
                "implied",
                rule,
                span,
                message,
                "it refuses nothing that would pass without it; remove or tighten it",
                witness,
            )
        })
    }

    fn better_unsigned(&self, index: usize, rule: &Rule) -> Option<Finding> {
        let program = rule.program();
        if !program.duties.iter().any(|duty| signing_can_hurt(duty, &program.predicates)) {
            return None;
        }
        let found = self.searcher.better_unsigned(index).ok()?;
        let witness =
            self.witness().after(&found.history)?.then(&found.shown[0], false)?.then(&found.shown[1], true)?;
        let left_off =
            list((&found.shown[0].signers - &found.shown[1].signers).iter().map(|key| witness.name_of(key)), "and");
        let message =
            format!("{} is met by leaving a signature off: what it refuses passes without {left_off}", rule.name());
        let help = "whoever sends a commit can drop signatures, so tie the condition to what the commit does";
        Some(warning("signature-off", rule, rule.formula().span, message, help, Some(witness)))
    }

    /// `[] always(φ)` spares the next commit, and a rule with no `always` spares all that come after.
    fn wrong_reach(&self, rule: &Rule) -> Option<Finding> {
        let formula = rule.formula();
        let lasting = formula.descendants().any(|part| matches!(part.kind, Kind::Always(_) | Kind::Until(..)));
        let (code, message, meant) = match &formula.kind {
            Kind::Box(label, body) if label.is_empty() && matches!(body.kind, Kind::Always(_)) => {
                ("late-always", "`[] always` does not bind the next commit", body.to_string())
            }
            _ if !lasting => {
                ("no-always", "with no `always`, this rule soon stops binding", format!("always({formula})"))
            }
            _ => return None,
        };
        let mut rules: Vec<Arc<Rule>> = self.model().contract.rules().cloned().collect();
        rules.push(Arc::new(Rule::new("meant", &meant).ok()?));
        let (last, both) = (rules.len() - 1, self.under(&rules)?);
        let found = both.searcher.tell_apart(&(0..last).collect::<Vec<_>>(), &[last], false).ok();
        let witness = found.and_then(|found| self.witness().after(&found.history)?.after(&found.shown));
        Some(warning(
            code,
            rule,
            formula.span,
            format!("{}: {message}", rule.name()),
            format!("did you mean `{meant}`?"),
            witness,
        ))
    }

    /// Every path and folder that the contract has or is known to get.
    fn known_paths(&self) -> BTreeSet<&str> {
        let paths = self.model().contract.state().under("/").map(|(path, _)| path).chain(&self.options.paths);
        paths
            .map(crate::Path::as_str)
            .flat_map(|path| path.match_indices('/').skip(1).map(|(end, _)| &path[..end]).chain([path]))
            .collect()
    }

    fn suspect_literal(&self, index: usize, rule: &Rule, literal: &Literal) -> Option<Finding> {
        let report = |code, message, help: String| {
            Some(warning(code, rule, literal.span, message, help, self.refusal(&[], index, true)))
        };
        if let Predicate::Action(word) = &literal.predicate
            && matches!(word.as_str(), "TRUE" | "FALSE")
        {
            let help = format!("did you mean `{}`?", word.to_lowercase());
            return Some(warning(
                "upper-case",
                rule,
                literal.span,
                format!("`{word}` is a named action, not the constant"),
                help,
                self.refusal(&[], index, false),
            ));
        }
        let (pattern, state) =
            (literal.predicate.path().filter(|_| self.members() > 0)?, self.model().contract.state());
        let matches = |path: &crate::Path| path.is_under(&pattern.resolve(pattern.name_in(path).unwrap_or("")));
        let known = self.known_paths();
        let near = closest(pattern.root(), known.iter().copied()).filter(|_| !known.contains(pattern.root()));
        let hint = near.map(|near| format!("did you mean `{}`?", pattern.as_str().replacen(pattern.root(), near, 1)));
        if literal.predicate.subject() != Subject::Signers {
            // Rules often guard what does not exist yet, so only a near miss of where the keys are is suspect.
            let misspelled = near.is_some_and(|near| {
                state.keys_under(near).next().is_some() && strsim::osa_distance(near, pattern.root()) == 1
            });
            let hint = hint.filter(|_| misspelled && !self.is_spoken_of_elsewhere(pattern, literal))?;
            return Some(warning(
                "no-member",
                rule,
                literal.span,
                format!("{pattern} matches nothing in the contract"),
                hint,
                self.unguarded(near?),
            ));
        }
        let keys: BTreeSet<&str> =
            state.keys_under(pattern.root()).filter(|(path, _)| matches(path)).map(|(_, key)| key).collect();
        let needed = match literal.predicate {
            Predicate::Threshold(needed, _) => needed as usize,
            Predicate::AllSigned(_) if !pattern.has_variable() => keys.len(),
            _ => 1,
        };
        let comes_later = self.options.paths.iter().any(matches) || self.is_spoken_of_elsewhere(pattern, literal);
        if keys.is_empty() && !comes_later {
            report(
                "no-member",
                format!("{pattern} matches no member"),
                hint.unwrap_or("add its keys to the roster, or correct the path".into()),
            )
        } else if needed > keys.len() && !keys.is_empty() {
            report(
                "threshold-too-high",
                format!("it takes {needed} signatures, and {pattern} has only {}", count(keys.len(), "key")),
                "lower it, or add keys first".into(),
            )
        } else if needed > ENVELOPE_SIGNATURES {
            Some(warning(
                "threshold-too-high",
                rule,
                literal.span,
                format!("it takes {needed} signatures, and an envelope carries {ENVELOPE_SIGNATURES} at most"),
                "lower it",
                None,
            ))
        } else {
            None
        }
    }

    /// Whether the rules both read a key at `pattern` and say how one gets there.
    fn is_spoken_of_elsewhere(&self, pattern: &Pattern, literal: &Literal) -> bool {
        let mut predicates = self.model().contract.rules().flat_map(|rule| &rule.program().predicates);
        let subjects = |other: &Predicate| [other.subject(), literal.predicate.subject()];
        predicates.any(|other| {
            other.path() == Some(pattern)
                && subjects(other).contains(&Subject::Actions)
                && subjects(other).contains(&Subject::Signers)
        })
    }

    /// A commit that changes what a misspelled path was meant to guard.
    fn unguarded(&self, meant: &str) -> Option<Witness> {
        let attempt = self.rights(&super::Goal::Doing(Predicate::Modifies(Pattern::new(meant).ok()?))).ok()?.attempt?;
        self.witness().then(&attempt, true)
    }
}
