//! The harms that a draft may do to any kind of commit, now or after further commits. No goal is guessed here: the
//! solver looks among all commits.

use super::reviewer::Reviewer;
use crate::analysis::goal::Deed;
use crate::analysis::model::{Attempt, Focus, FormerKeys, NamedKey};
use crate::analysis::report::analyst::some_of;
use crate::analysis::report::finding::Finding;
use crate::analysis::report::topics::Topic;
use crate::analysis::search::{Evidence, Example, Question, Replay, Target};
use crate::syntax::Atom;
use crate::{Action, Pattern, State, Type};
use wording::list;

/// The most vetoes that are looked for, beyond those that the table of powers shows.
const MOST_VETOES: usize = 3;
/// The most keys in a group whose joint veto is looked for.
const LARGEST_GROUP: usize = 4;

/// Whether `atom` does no more with keys than count those in a folder that has some. The labels of its tallies are
/// asked about apart.
fn only_counts(atom: &Atom, state: &State) -> bool {
    let has_keys = |pattern: &Pattern| state.keys_under(pattern.root()).next().is_some();
    match atom {
        Atom::ModifiesOnly(_) => false,
        _ if atom.is_about_signers() => {
            atom.patterns().into_iter().all(|path| has_keys(path) && path.kind().is_none() && !path.has_variable())
        }
        _ => {
            atom.tallies().next().is_some()
                || atom.patterns().into_iter().all(|path| !has_keys(path) && path.kind() != Some(Type::Id))
        }
    }
}

/// The target of something that the first `old_rules` pass, and that now takes one of so many blockers.
fn narrowing(old_rules: usize, blockers: usize) -> Target {
    Target::Narrowed { kept: (0..old_rules).collect(), blockers }
}

impl Reviewer<'_> {
    /// The harms of the rules that come after the first `old_rules`.
    pub fn review_new_rules(&mut self, old_rules: usize) {
        let contract = self.after.contract();
        let mut atoms = contract.rules().skip(old_rules).flat_map(|rule| rule.program().all_atoms());
        let only_count = atoms.all(|atom| only_counts(atom, contract.state()));
        let focus = Focus::on_all(self.after.baseline());
        let narrowed = |blockers| Question::new(narrowing(old_rules, blockers), focus.clone());
        if only_count && (0..=1).all(|blockers| self.after.searcher.rules_out(&narrowed(blockers))) {
            return self.find_small_group(&narrowed(0), old_rules, only_count);
        }
        // Shrinking a roster turns any threshold into a veto. That is no news, so keep the keys fixed for a threshold.
        if only_count {
            let message =
                "this review takes the keys to stay as they are: with fewer keys, a threshold can become a veto";
            self.review.findings.push(Finding::note("keys-fixed", message));
        }
        self.find_harms(&Question { keys_fixed: only_count, ..narrowed(0) }, old_rules, only_count);
    }

    /// The harms of the keys that the draft changes. Later changes of keys get reviews of their own, so none is tried.
    pub fn review_new_keys(&mut self, old_rules: usize, former_keys: FormerKeys) {
        let focus = Focus { former_keys, ..Focus::on_all(self.after.baseline()) };
        let question = Question { keys_fixed: true, ..Question::new(narrowing(old_rules, 0), focus) };
        self.find_harms(&question, old_rules, true);
    }

    /// Looks for something that becomes impossible, and for new vetoes, in the histories of `base`.
    fn find_harms(&mut self, base: &Question, old_rules: usize, only_count: bool) {
        let narrowed = |blockers| Question { target: narrowing(old_rules, blockers), ..base.clone() };
        self.find_vetoes(&narrowed(1));
        if !self.loss_reported {
            match self.after.searcher.find(&narrowed(0)) {
                Ok(example) => self.report_loss(&example),
                Err(certainty) => self.doubt(certainty),
            }
        }
        self.find_small_group(base, old_rules, only_count);
    }

    pub fn find_vetoes(&mut self, question: &Question) {
        let mut question = question.clone();
        for _ in 0..MOST_VETOES {
            question.focus.members = self.vetoes_reported.iter().copied().collect();
            let example = match self.after.searcher.find(&question) {
                Ok(example) => example,
                Err(certainty) => return self.doubt(certainty),
            };
            self.report_veto(&example);
            // Members who are alike would only repeat it. A key that comes in later cannot be left out of the search.
            let Some(member) = self.after.baseline().member_with(&example.party[0].key) else { return };
            let Ok(slice) = self.after.searcher.slice(question.focus.clone()) else { return };
            self.vetoes_reported
                .extend(slice.classes.of_members.iter().filter(|class| class.contains(&member)).flatten());
        }
    }

    /// Looks for a few keys that can newly block what as many others cannot. Finding none is not claimed as a proof.
    ///
    /// A threshold on one folder lets some of its keys block. That is reported only if they are too few to commit.
    fn find_small_group(&mut self, base: &Question, old_rules: usize, only_count: bool) {
        let has_veto = self.review.findings.iter().any(|finding| finding.code.starts_with("veto"));
        let Some(rights) = self.after.searcher.rights(&Deed::default()).ok().filter(|_| !has_veto) else { return };
        let to_commit = rights.coalition.map_or(0, |coalition| coalition.len());
        let to_block = rights.blockers.map_or(self.after.members(), |blockers| blockers.len());
        let blockers =
            if only_count { to_commit } else { to_commit.max(to_block) }.saturating_sub(1).min(LARGEST_GROUP);
        let question = Question { target: narrowing(old_rules, blockers), keys_fixed: true, ..base.clone() };
        if blockers > 1
            && let Ok(example) = self.after.searcher.find(&question)
        {
            self.report_veto(&example);
        }
    }

    pub fn report_veto(&mut self, example: &Example) {
        let holders: Vec<String> = example.party.iter().map(|key| self.holder(key, example)).collect();
        let who = format!("{} {}", some_of(&holders), if holders.len() == 1 { "alone" } else { "together" });
        let message = format!("{who} can block {}{}", self.what_is_blocked(example), later(example));
        let code = if example.is_immediate() { "veto" } else { "veto-later" };
        self.warn(code, &message, refusal_of(example));
    }

    pub fn report_loss(&mut self, example: &Example) {
        let loss = format!("{} is refused, whoever signs", self.what_is_blocked(example));
        if example.is_immediate() {
            self.warn("impossible", &loss, refusal_of(example));
        } else {
            let message = format!("it can come about{}, that {loss}", later(example));
            self.warn("impossible-later", &message, refusal_of(example));
        }
        self.loss_reported = true;
    }

    /// Who holds a key in an example: a member, or whoever is given the path.
    fn holder(&self, named: &NamedKey, example: &Example) -> String {
        let path = example.there.contract.state().paths_of(&named.key, "/").next();
        match path.filter(|_| self.after.baseline().member_with(&named.key).is_none()) {
            Some(path) => format!("a key posted at {path}"),
            None => named.name.clone(),
        }
    }

    /// The topics that the example's blockers wholly block. If there is none, the example's own commit is described.
    fn what_is_blocked(&self, example: &Example) -> String {
        let commit = &example.shown[0];
        let change = example.there.change_of(commit);
        let is_done = |topic: &Topic| {
            change.iter().any(|change| topic.deed().is_done_by(&example.there.contract, change, &commit.signers, &[]))
        };
        let blockers = example.party_keys();
        let is_blocked =
            |there: &Replay, topic: &Topic| self.after.searcher.is_blocked(there, &topic.deed(), &blockers);
        // What the same keys block already has been reported from the table, or is not the draft's doing.
        let now = self.after.searcher.replay();
        let candidates = self.topics.iter().filter(|topic| self.noun_of(topic).is_some() || is_done(topic));
        let blocked: Vec<&Topic> =
            candidates.filter(|topic| is_blocked(&example.there, topic) && !is_blocked(&now, topic)).collect();
        if blocked.is_empty() { format!("a commit that {}", self.what_it_does(commit)) } else { self.every(&blocked) }
    }

    pub fn what_it_does(&self, commit: &Attempt) -> String {
        let describe = |action: &Action| match action {
            Action::Post { path, .. } => format!("posts {path}"),
            Action::Delete { path } => format!("deletes {path}"),
            Action::Rule { .. } => "adds a rule".into(),
            Action::Named { name } if *name == self.after.baseline().idle_action => "does what no rule mentions".into(),
            Action::Named { name } => format!("has the action {name}"),
        };
        list(commit.actions.iter().map(describe), "and")
    }
}

/// ", 2 commits later", or nothing for the very next commit.
pub fn later(example: &Example) -> String {
    if example.is_immediate() { String::new() } else { format!(", {} later", example.length()) }
}

/// The history, and the commit refused to all but the blockers.
fn refusal_of(example: &Example) -> Option<Evidence> {
    let refused = example.there.clone().refuses_to_all_but(&example.party_keys(), &example.shown[0].actions)?;
    Some(refused.into_evidence())
}
