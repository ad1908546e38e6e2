//! What a contract can come to: deadlock, takeover, and keys that no rule guards.

use super::analyst::Analyst;
use super::finding::Finding;
use super::topics::Topic;
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::model::{Attempt, Focus};
use crate::analysis::search::{Certainty, Evidence, Example, Question, Replay, Target};
use crate::syntax::Atom;
use crate::{Action, Pattern, Predicate, Severity, Signers};
use wording::count;

/// A path for a key that rules are unlikely to speak of.
const GUEST_KEY: &str = "/guests/guest.id";

/// The note that there is no `what`, as surely as that is known.
fn nothing_found(code: &'static str, what: &str, certainty: Certainty) -> Finding {
    let message = match certainty {
        Certainty::Proved => format!("no {what} (proved)"),
        Certainty::Unknown => format!("{what}: {certainty}"),
        bounded => format!("found no {what} ({bounded})"),
    };
    Finding::note(code, message).with_certainty(certainty)
}

impl Analyst {
    /// Whether the contract can be stopped for good or taken over: as its rules stand, and by adding one.
    pub fn hazards(&self) -> Vec<Finding> {
        let mut findings = vec![self.deadlock()];
        findings.extend(self.takeover_by_keys());
        findings.extend(self.by_a_new_rule());
        findings.extend(self.unguarded_keys());
        findings
    }

    /// The commits of `there`, and then one that is refused though all keys but `except` sign it.
    fn refused_anyway(&self, there: Replay, except: &Signers) -> Option<Evidence> {
        let idle = [Action::named(&self.baseline().idle_action)];
        there.refuses_to_all_but(except, &idle).map(Replay::into_evidence)
    }

    pub(super) fn deadlock(&self) -> Finding {
        let example = match self.searcher.find(&Question::new(Target::Deadlock, Focus::default())) {
            Ok(example) => example,
            Err(certainty) => return nothing_found("no-deadlock", "deadlock under the rules as they stand", certainty),
        };
        let party = self.party(&example.party_names());
        let message = match example.there.commit_count() {
            _ if example.is_immediate() => "no commit can be accepted".into(),
            0 => "after a wait, no commit can be accepted".into(),
            commits => {
                let wait = if example.there.has_waited() { " and a wait" } else { "" };
                format!("after {} by {party}{wait}, no commit can be accepted", count(commits, "commit"))
            }
        };
        let evidence = self.refused_anyway(example.there, &Signers::new());
        let certainty = if evidence.is_some() { Certainty::Proved } else { Certainty::Unknown };
        Finding::warning("deadlock", message).with_certainty(certainty).shown_by(evidence)
    }

    /// A finding about the smallest coalition that was found. `certainty` says how sure it is that none is smaller.
    fn by_coalition(
        &self,
        code: &'static str,
        message: String,
        example: &Example,
        certainty: Certainty,
        evidence: Option<Evidence>,
    ) -> Finding {
        // One member, or a stranger, who can take over a contract that has others is worth a warning.
        let severity = if example.party.len() < self.members().min(2) { Severity::Warning } else { Severity::Note };
        let mut finding = Finding::new(code, severity, message).with_certainty(certainty).shown_by(evidence);
        if certainty != Certainty::Proved {
            finding.message += &format!("; fewer might ({certainty})");
        }
        finding
    }

    fn takeover_by_keys(&self) -> Vec<Finding> {
        let essential_already = self.searcher.rights(&Deed::default()).map(|rights| rights.essential);
        let focus = Focus { members: essential_already.unwrap_or_default(), ..Focus::default() };
        let mut findings = Vec::new();
        let mut least_certainty = Certainty::Proved;
        for target in [Target::Essential, Target::LockOut] {
            let (example, certainty) = self.searcher.smallest_coalition(Question::new(target.clone(), focus.clone()));
            least_certainty = least_certainty.min(certainty);
            let Some(example) = example else { continue };
            let what = match (target, example.blockers.first()) {
                (Target::Essential, Some(blocker)) => format!("make every commit need {}", blocker.name),
                _ => "lock the others out".into(),
            };
            let message = format!("with no new rule, {} can {what}", self.party(&example.party_names()));
            findings.push(self.by_coalition("takeover", message, &example, certainty, example.shows_the_block()));
        }
        if findings.is_empty() {
            findings.push(nothing_found("no-takeover", "takeover without a new rule", least_certainty));
        }
        findings
    }

    /// No predicate can see what a new rule says, so whoever can add any rule can add the worst.
    fn by_a_new_rule(&self) -> Vec<Finding> {
        let none_found =
            |certainty| vec![nothing_found("no-new-rule", "deadlock or takeover by a new rule", certainty)];
        let (example, certainty) =
            self.searcher.smallest_coalition(Question::by_coalition(Deed::from(&Goal::RULE), None));
        let Some(example) = example else { return none_found(certainty) };
        let who = match self.power_now(&Topic::of(Goal::RULE)) {
            Ok((_, now)) if now.needs == Some(example.party.len()) => now.takes,
            _ => self.party(&example.party_names()),
        };
        let outcomes = [
            ("takeover-by-rule", "takes over: every commit then needs one key", self.show_takeover_by_rule(&example)),
            ("deadlock-by-rule", "stops the contract for good", self.show_deadlock_by_rule(&example)),
        ];
        let mut findings = Vec::new();
        for (code, what, evidence) in outcomes.into_iter().filter(|(.., evidence)| evidence.is_some()) {
            findings.push(self.by_coalition(
                code,
                format!("{who} can add a rule that {what}"),
                &example,
                certainty,
                evidence,
            ));
        }
        if findings.is_empty() { none_found(Certainty::Unknown) } else { findings }
    }

    fn show_deadlock_by_rule(&self, example: &Example) -> Option<Evidence> {
        self.refused_anyway(adding_rule(example, "always(false)")?, &Signers::new())
    }

    fn show_takeover_by_rule(&self, example: &Example) -> Option<Evidence> {
        // The key must be in the state once the rule is added. It is a signer's, if there is such a key.
        let after = adding_rule(example, "true")?;
        let keys = after.contract.state().keys_under("/");
        let (path, key) = keys.min_by_key(|(_, key)| !example.shown[0].signers.contains(*key))?;
        let seized = adding_rule(example, &format!("always(+signed_by({path}))"))?;
        self.refused_anyway(seized, &Signers::from([key.to_owned()]))
    }

    /// Rules that guard the members' folders say nothing of keys in other folders, which their author may not expect.
    fn unguarded_keys(&self) -> Option<Finding> {
        let guest = Pattern::new(GUEST_KEY).ok()?;
        let atoms = || self.contract().rules().flat_map(|rule| rule.program().all_atoms());
        let guards_a_member = |predicate: &Predicate| match predicate {
            Predicate::Modifies(pattern) | Predicate::PostsUnder(pattern) => self
                .contract()
                .state()
                .keys_under(pattern.root())
                .take(1)
                .any(|(path, _)| pattern.covers(path.as_str())),
            _ => false,
        };
        if !atoms().filter_map(Atom::as_plain).any(guards_a_member)
            || atoms().flat_map(Atom::patterns).any(|path| path.overlaps(&guest))
        {
            return None;
        }
        let (_, power) = self.power_now(&Topic::of(Goal::Doing(Predicate::PostsUnder(guest)))).ok()?;
        power.needs?;
        let message = format!(
            "{} can post a key in a folder that no rule names, such as {GUEST_KEY}: no rule counts it, but it is then \
             one of the contract's keys",
            power.takes
        );
        Some(Finding::note("unguarded-keys", message).shown_by(power.witness))
    }
}

/// The example's history and its last commit, with `formula` for the rule that it adds.
fn adding_rule(example: &Example, formula: &str) -> Option<Replay> {
    let with_formula = |action: &Action| match action {
        Action::Rule { name, .. } => Action::rule(name, formula),
        other => other.clone(),
    };
    let commit = &example.shown[0];
    let attempt =
        Attempt { actions: commit.actions.iter().map(with_formula).collect(), signers: commit.signers.clone() };
    example.there.clone().accepts(&attempt)
}
