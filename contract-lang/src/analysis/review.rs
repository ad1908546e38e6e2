//! What a draft would do to a contract, for someone who is asked to sign it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::powers::{Topic, some_of};
use super::questions::Veto;
use super::rights::Rights;
use super::search::Found;
use super::{Analyst, Certainty, Exhausted, Finding, Goal, Options, Witness};
use crate::predicate::Subject;
use crate::text::{count, list};
use crate::{Action, Change, Contract, Predicate, Severity, Signers, State, Type};

/// The most later vetoes that are listed for one goal.
const MOST_VETOES: usize = 3;

/// What changes if a draft is accepted. Scenarios start from the contract as it would then be.
#[derive(Clone, Debug, Serialize)]
pub struct Review {
    /// Warnings first: a new veto, deadlock or loss of a power. Then notes.
    pub findings: Vec<Finding>,
    /// How sure it is that there is nothing more to warn of.
    pub certainty: Certainty,
}

impl Review {
    /// Whether a draft changes who decides: it adds a rule, or posts or deletes a key.
    pub fn is_due(change: &Change) -> bool {
        !change.rules().is_empty() || change.paths().any(|path| path.kind() == Type::Id)
    }

    /// Whether there is a warning, or a later veto could be neither found nor ruled out.
    pub fn is_alarming(&self) -> bool {
        !self.certainty.covers_any_length() || self.findings.iter().any(|finding| finding.severity != Severity::Note)
    }
}

/// Reviews `change`, as signed by `signers` or, if they are not enough, by every member.
pub fn review(before: &Contract, change: &Change, signers: &Signers, options: &Options) -> Review {
    let everyone =
        || before.state().keys_under("/").map(|(_, key)| key.to_owned()).chain(signers.iter().cloned()).collect();
    let after =
        before.assuming(change, &if before.judge(change, signers).is_ok() { signers.clone() } else { everyone() });
    let mut review = Review { findings: Vec::new(), certainty: Certainty::Proved };
    review.findings.extend(key_changes(before, change));
    if Reviewer::run(before, &after, change, options, &mut review).is_err() {
        review.certainty = Certainty::Unknown;
    }
    review.findings.sort_by_key(|finding| finding.severity);
    review
}

/// Keys that leave. Another key under the same name is the one change that the names in the other findings would hide.
fn key_changes(before: &Contract, change: &Change) -> impl Iterator<Item = Finding> {
    change.actions().iter().filter_map(|action| {
        let path = action.path().filter(|path| path.kind() == Type::Id)?;
        let what = match (before.state().get(path.as_str()), action) {
            (Some(old), Action::Post { value, .. }) if old == value => return None,
            (Some(_), Action::Post { .. }) => "is replaced: whoever holds it now loses it",
            (Some(_), _) => "is removed",
            (None, _) => return None,
        };
        Some(Finding::new("key-leaves", Severity::Warning, format!("the key at {path} {what}"), None))
    })
}

fn only_counts(predicate: &Predicate, state: &State) -> bool {
    predicate.patterns().all(|pattern| {
        let (has_keys, is_folder) = (state.keys_under(pattern.root()).next().is_some(), pattern.kind().is_none());
        match predicate.subject() {
            Subject::Signers => has_keys && is_folder && !pattern.has_variable(),
            _ => !has_keys && pattern.kind() != Some(Type::Id),
        }
    })
}

fn is_general(topics: &[&Topic]) -> bool {
    topics.iter().any(|topic| topic.goal == Goal::Anything)
}

struct Reviewer<'a> {
    old: Analyst,
    new: Analyst,
    /// How many of the rules were there before, if the draft adds any.
    old_rules: Option<usize>,
    changes_keys: bool,
    /// Whether the new rules do no more with keys than count those in folders that have some.
    only_counts: bool,
    review: &'a mut Review,
}

impl Analyst {
    /// A veto, confirmed on the contract that the real checker arrives at.
    pub(super) fn find_veto(&self, veto: &Veto<'_>) -> Result<(Found, Witness), Certainty> {
        let found = self.searcher.veto(veto)?;
        let blockers = self.key_texts(&found.keys);
        let there = self.witness().after(&found.history).filter(|there| self.is_blocked(there, veto.goal, &blockers));
        let witness = there
            .and_then(|there| there.refused_to_all(&found.shown[0].actions, &blockers))
            .ok_or(Certainty::Unknown)?;
        Ok((found, witness))
    }

    /// "every move", for the goals in `topics`.
    fn every(&self, topics: &[&Topic]) -> String {
        let concerns = self.options.concerns.iter().filter(|(goal, _)| topics.iter().any(|topic| topic.goal == *goal));
        let mut phrases: Vec<String> = concerns.clone().map(|(_, noun)| format!("every {noun}")).collect();
        if is_general(topics) {
            phrases.push(if phrases.is_empty() { "every commit" } else { "every other commit" }.into());
            return list(phrases, "and");
        }
        let covered = |goal: &Goal| {
            let wider = |other: &&Topic| other.goal != *goal && other.goal.covers(goal);
            concerns.clone().any(|(concern, _)| concern == goal) || topics.iter().any(wider)
        };
        phrases.extend(topics.iter().filter(|topic| !covered(&topic.goal)).map(|topic| match &topic.family {
            Some((written, names)) if names.len() > 1 => format!("{} {}", written.every(), self.scope_of(names)),
            _ => topic.goal.every(),
        }));
        list(phrases, "and")
    }

    /// Who holds a key that a search found: a member, or whoever is given the path.
    fn holder(&self, key: usize, witness: &Witness) -> String {
        let found = &self.model().world.keys[key];
        let path = witness.contract.state().paths_of(&found.text, "/").next().filter(|_| key >= self.members());
        path.map_or(found.name.clone(), |path| format!("a key posted at {path}"))
    }
}

impl Reviewer<'_> {
    fn run(
        before: &Contract,
        after: &Contract,
        change: &Change,
        options: &Options,
        review: &mut Review,
    ) -> Result<(), Exhausted> {
        let new = Analyst::new(after, &[], options)?;
        let topics = new.topics();
        let old = Analyst::new(before, &topics.iter().map(|topic| topic.goal.clone()).collect::<Vec<_>>(), options)?;
        let old_rules = (!change.rules().is_empty()).then_some(before.rules().len());
        let only_counts = change
            .rules()
            .iter()
            .flat_map(|rule| &rule.program().predicates)
            .all(|predicate| only_counts(predicate, after.state()));
        let mut reviewer = Reviewer {
            only_counts,
            old,
            new,
            old_rules,
            changes_keys: change.paths().any(|path| path.kind() == Type::Id),
            review,
        };
        let rights = topics
            .iter()
            .map(|topic| Ok((topic, reviewer.old.rights(&topic.goal)?, reviewer.new.rights(&topic.goal)?)));
        let rights = rights.collect::<Result<Vec<_>, Exhausted>>()?;
        reviewer.at_once(&rights)?;
        reviewer.later(&rights);
        Ok(())
    }

    fn warn(&mut self, code: &'static str, message: String, witness: Option<Witness>) {
        self.review.findings.push(Finding::new(code, Severity::Warning, format!("after this, {message}"), witness));
    }

    /// What changes for the very next commit.
    fn at_once(&mut self, rights: &[(&Topic, Rights, Rights)]) -> Result<(), Exhausted> {
        let mut vetoes: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let (mut lost, mut witnesses) = (Vec::new(), Vec::new());
        for (place, (topic, old, new)) in rights.iter().enumerate() {
            let owner = topic.family.as_ref().map(|(_, names)| names[0].as_str());
            let (was, is) = (self.old.power_of(&topic.goal, old, owner)?, self.new.power_of(&topic.goal, new, owner)?);
            let had_it = self.old.key_texts(&old.essential);
            let gained = new.essential.iter().filter(|key| !had_it.contains(&self.new.model().world.keys[**key].text));
            gained.for_each(|key| vetoes.entry(*key).or_default().push(place));
            if was.needs.is_some() && is.needs.is_none() {
                lost.push(place);
            } else if (was.needs, was.blocked_by) != (is.needs, is.blocked_by) {
                let easier = is.needs.is_some_and(|needs| was.needs.is_none_or(|before| needs < before));
                let what = topic.family.as_ref().map_or(topic.goal.to_string(), |(written, names)| {
                    format!("{written} {}", self.new.scope_of(names))
                });
                let block = if was.needs.is_some() {
                    format!("; {} can block it (before: {})", is.blocks, was.blocks)
                } else {
                    String::new()
                };
                let message = format!("after this, it takes {} to {what} (before: {}){block}", is.takes, was.takes);
                self.review.findings.push(Finding::new(
                    "power",
                    if easier { Severity::Warning } else { Severity::Note },
                    message,
                    is.witness.clone(),
                ));
            }
            self.review.certainty = self.review.certainty.min(is.certainty);
            witnesses.push(is.witness);
        }
        let topics = |places: &[usize]| places.iter().map(|place| rights[*place].0).collect::<Vec<_>>();
        let mut alike: BTreeMap<String, (usize, Vec<usize>)> = BTreeMap::new();
        for (key, places) in vetoes {
            alike.entry(self.new.every(&topics(&places))).or_insert((places[0], Vec::new())).1.push(key);
        }
        for (what, (place, keys)) in alike {
            let who = format!("{}{}", if keys.len() > 1 { "each of " } else { "" }, some_of(&self.new.names(&keys)));
            self.warn("veto", format!("{who} alone can block {what}"), witnesses[place].clone());
        }
        if let Some(first) = lost.first() {
            self.warn(
                "impossible",
                format!("{} is refused, whoever signs", self.new.every(&topics(&lost))),
                witnesses[*first].clone(),
            );
        }
        Ok(())
    }

    /// What the draft sets up for after further commits.
    fn later(&mut self, rights: &[(&Topic, Rights, Rights)]) {
        let mut found: BTreeMap<(Vec<usize>, usize), (Vec<_>, _)> = BTreeMap::new();
        for (topic, _, now) in rights {
            // What blocks every commit blocks this too, and has been said.
            let general = found.iter().filter(|(_, (topics, _))| is_general(topics)).map(|((keys, _), _)| keys.clone());
            let general: Vec<Vec<usize>> = general.collect();
            for (keys, commits, witness) in self.later_vetoes(&topic.goal, now, &general) {
                found.entry((keys, commits)).or_insert((Vec::new(), witness)).0.push(*topic);
            }
        }
        for ((keys, commits), (mut topics, witness)) in found {
            if is_general(&topics) {
                topics = rights.iter().map(|(topic, ..)| *topic).collect();
            }
            let (what, when) = (self.new.every(&topics), format!("{} later", count(commits, "commit")));
            let holders: Vec<String> = keys.iter().map(|key| self.new.holder(*key, &witness)).collect();
            match &holders[..] {
                [] => self.warn(
                    "impossible-later",
                    format!("it can come about, {when}, that {what} is refused, whoever signs"),
                    Some(witness),
                ),
                [one] => self.warn("veto-later", format!("{one} alone can block {what}, {when}"), Some(witness)),
                several => self.warn(
                    "veto-later",
                    format!("{} together can block {what}, {when}", some_of(several)),
                    Some(witness),
                ),
            }
        }
    }

    /// Sets of keys, smaller than any that can block `goal` now, that the draft lets block it later.
    fn later_vetoes(&mut self, goal: &Goal, now: &Rights, general: &[Vec<usize>]) -> Vec<(Vec<usize>, usize, Witness)> {
        let mut known: Vec<usize> = [now.essential.clone(), general.concat()].concat();
        let fewest = now.blockers.as_ref().map_or(self.new.members() + 1, Vec::len);
        let mut vetoes = Vec::new();
        // A new rule answers for a block that the old rules would not make. New keys answer for one that the old
        // keys could not make; there the keys must stay put, or whoever could already replace them would hide it.
        // They stay put for a mere threshold too: that whoever can shrink a roster can make a veto of it is no news.
        let ways = [self.old_rules.map(|old| (Some(old), self.only_counts)), self.changes_keys.then_some((None, true))];
        for (old_rules, keys_fixed) in ways.into_iter().flatten() {
            let dead_end = now.coalition.is_some() && !general.contains(&Vec::new());
            let sizes = [Some(1), (fewest > 2).then(|| fewest - 1), dead_end.then_some(0)];
            for most in sizes.into_iter().flatten() {
                for _ in 0..if most == 1 {
                    MOST_VETOES
                } else {
                    usize::from(vetoes.is_empty() && (most == 0 || general.is_empty()))
                } {
                    let veto = Veto { goal, most, known: &known, old_rules, keys_fixed };
                    let (found, witness) = match self.new.find_veto(&veto) {
                        Ok(shown) => shown,
                        Err(certainty) => {
                            self.review.certainty = self.review.certainty.min(certainty);
                            break;
                        }
                    };
                    let is_new = old_rules.is_some() || !self.could_before(&veto, &found);
                    // Members who are alike would only repeat it.
                    let classes = self.new.model().classes_for(goal);
                    known.extend(
                        classes
                            .into_iter()
                            .filter(|class| class.iter().any(|member| found.keys.contains(member)))
                            .flatten()
                            .chain(found.keys.clone()),
                    );
                    vetoes.extend(is_new.then_some((found.keys, found.history.len(), witness)));
                }
            }
        }
        vetoes
    }

    /// Whether the same keys could come to block the same goal in the contract as it is.
    fn could_before(&self, veto: &Veto<'_>, found: &Found) -> bool {
        let (keys, old) = (self.new.key_texts(&found.keys), &self.old.model().world.keys);
        let others: Vec<usize> = (0..old.len()).filter(|key| !keys.contains(&old[*key].text)).collect();
        self.old.find_veto(&Veto { known: &others, ..*veto }).is_ok()
    }
}
