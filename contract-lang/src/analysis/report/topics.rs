//! The things that the rules speak of. Each is a row of the table of powers, and is compared in a review.

use std::collections::BTreeSet;

use super::analyst::{Analyst, some_of};
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::model::Focus;
use crate::analysis::settings::CommitKind;
use crate::analysis::solver::Exhausted;
use crate::syntax::Atom;
use crate::{Pattern, Predicate};

/// How many classes of names that are no member's are looked at for a path with a variable.
const OTHER_CLASSES: usize = 6;

/// One thing that a commit can do.
#[derive(Clone)]
pub(super) struct Topic {
    pub goal: Goal,
    /// If given, the topic is this kind of commit, of which `goal` is only the closest likeness.
    pub kind: Option<CommitKind>,
    /// If given, `goal` is a path with a variable for one name, and stands for others like it.
    pub family: Option<Family>,
    /// If given, the topic is only the commits that do this, all of which do `goal`.
    pub narrowed_to: Option<Deed>,
}

#[derive(Clone)]
pub(super) struct Family {
    /// The goal as the rules write it, with the variable.
    pub written: Goal,
    /// The known names that it stands for.
    pub names: Vec<String>,
    /// Whether it also stands for every name that the contract does not know.
    pub has_new_names: bool,
    /// Whether every known name is in this family or another one.
    pub all_are_listed: bool,
}

impl Topic {
    pub fn of(goal: Goal) -> Self {
        Self { goal, kind: None, family: None, narrowed_to: None }
    }

    pub fn deed(&self) -> Deed {
        match (&self.narrowed_to, &self.kind) {
            (Some(deed), _) => deed.clone(),
            (None, Some(kind)) => Deed::all_of(kind.predicates.clone()),
            (None, None) => Deed::from(&self.goal),
        }
    }

    /// The name for which the goal is asked, if it is one of a family.
    pub fn owner(&self) -> Option<&str> {
        self.family.as_ref()?.names.first().map(String::as_str)
    }

    /// The words that follow "can".
    pub fn verb(&self) -> String {
        self.kind.as_ref().map_or_else(|| self.goal.to_string(), |kind| kind.verb.clone())
    }

    pub fn is_anything(&self) -> bool {
        self.goal == Goal::Anything && self.kind.is_none()
    }
}

impl Analyst {
    /// Everything that the rules mention, what the caller is concerned with, and what every contract has.
    pub(super) fn topics(&self) -> Result<Vec<Topic>, Exhausted> {
        let budget = self.searcher.budget.next_task();
        let mut seen = BTreeSet::new();
        let mut families = None;
        let mut topics = Vec::new();
        for goal in self.mentioned_goals() {
            budget.spend_on_texts(8)?;
            if !seen.insert(goal.clone()) {
                continue;
            }
            let Some(pattern) = goal.path().filter(|path| path.has_variable()) else {
                topics.push(Topic::of(goal));
                continue;
            };
            if families.is_none() {
                families = Some(self.families()?);
            }
            for family in families.iter().flatten() {
                budget.spend_on_texts(16 + 3 * family.names.len())?;
                let name = family.names.first().unwrap_or(&self.baseline().new_names[0]);
                let family = Some(Family { written: goal.clone(), ..family.clone() });
                topics.push(Topic { family, ..Topic::of(Goal::Doing(Predicate::Modifies(pattern.for_name(name)))) });
            }
        }
        let kinds =
            self.settings.kinds.iter().map(|kind| Topic { kind: Some(kind.clone()), ..Topic::of(kind.like.clone()) });
        topics.extend(kinds);
        Ok(topics)
    }

    /// Goals in the order of the table: what the rules guard comes before the keys that they count.
    fn mentioned_goals(&self) -> impl Iterator<Item = Goal> {
        let atoms = || self.contract().rules().flat_map(|rule| rule.program().all_atoms());
        let about_keys = atoms().filter(|atom| atom.is_about_signers());
        let mentioned = atoms().filter(|atom| !atom.is_about_signers()).chain(about_keys).flat_map(|atom| {
            let paths = values_named(atom).into_iter().map(|pattern| Predicate::Modifies(pattern.clone()));
            let is_a_goal = |predicate: &&Predicate| match predicate {
                Predicate::Action(_) | Predicate::Delete | Predicate::Post => true,
                Predicate::Sets(path, _) => !path.has_variable(),
                _ => false,
            };
            paths.chain(atom.as_plain().filter(is_a_goal).cloned()).map(Goal::Doing)
        });
        let concerns = self.settings.options.concerns.iter().map(|(goal, _)| goal.clone());
        [Goal::Anything].into_iter().chain(mentioned).chain(concerns).chain([Goal::Roster, Goal::RULE])
    }

    /// The classes of names that no rule can tell apart: those of members, a few others, and last the new names.
    fn families(&self) -> Result<Vec<Family>, Exhausted> {
        let slice = self.searcher.slice(Focus::on_all(self.baseline()))?;
        let members = self.member_names();
        let (of_members, others): (Vec<_>, Vec<_>) =
            slice.classes.of_names.iter().partition(|class| class.iter().any(|name| members.contains(name.as_str())));
        let all_are_listed = others.len() <= OTHER_CLASSES;
        let family = |names: Vec<String>| Family {
            written: Goal::Anything,
            has_new_names: names.is_empty(),
            names,
            all_are_listed,
        };
        let known = of_members.into_iter().chain(others.into_iter().take(OTHER_CLASSES)).cloned();
        Ok(known.chain([Vec::new()]).map(family).collect())
    }

    fn member_names(&self) -> BTreeSet<&str> {
        self.baseline().members.iter().map(|member| member.name.as_str()).collect()
    }

    /// The names of a family, in words that follow its path.
    pub(super) fn scope_of(&self, family: &Family) -> String {
        let new_names = if family.all_are_listed { "any other name" } else { "a new name" };
        if family.names.is_empty() {
            return format!("of {new_names}");
        }
        let are_the_members = family.names.len() == self.members()
            && self.members() > 1
            && family.names.iter().map(String::as_str).collect::<BTreeSet<_>>() == self.member_names();
        let known = if are_the_members { "a member".into() } else { some_of(&family.names) };
        if family.has_new_names { format!("of {known}, or of {new_names}") } else { format!("of {known}") }
    }
}

/// The paths in `atom`, apart from those in the labels of its tallies.
fn values_named(atom: &Atom) -> Vec<&Pattern> {
    if atom.tallies().next().is_none() {
        return atom.patterns();
    }
    let summed = atom.tallies().filter_map(|tally| tally.summed.as_ref());
    summed.chain(atom.posted_paths()).chain(atom.stored_paths()).collect()
}
