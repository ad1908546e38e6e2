//! For each thing that the rules speak of: the fewest who can do it, and the fewest who can stop it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::rights::Rights;
use super::{Analyst, Attempt, Certainty, Exhausted, Goal, Witness};
use crate::predicate::Subject;
use crate::text::{count, list};
use crate::{Pattern, Predicate};

/// Names that are no member's for which a path with a variable is looked at.
const OTHER_NAMES: usize = 6;

/// Who can do one thing with the next commit.
#[derive(Clone, Debug, Serialize)]
pub struct Power {
    /// The thing, as it follows "can".
    pub goal: String,
    /// The fewest members who can; 0 if a stranger can, and `None` if nobody can.
    pub needs: Option<usize>,
    /// One such set.
    pub coalition: Vec<String>,
    /// The members each of whom it cannot be done without.
    pub essential: Vec<String>,
    /// The fewest members who can stop it by not signing; `None` if nobody can.
    pub blocked_by: Option<usize>,
    /// One such set.
    pub blockers: Vec<String>,
    /// Who can do it, in words.
    pub takes: String,
    /// Who can stop it, in words.
    pub blocks: String,
    /// How sure all that is.
    pub certainty: Certainty,
    /// The commits that show it.
    #[serde(rename = "scenario")]
    pub witness: Option<Witness>,
}

/// A goal that stands for one or more like it.
#[derive(Clone)]
pub(super) struct Topic {
    pub goal: Goal,
    pub family: Option<Family>,
}

/// For a path with a variable: the goal as the rules write it, and the names that one instance stands for.
type Family = (Goal, Vec<String>);

/// A few names, or the first few of many.
pub(super) fn some_of(names: &[String]) -> String {
    match names {
        [first, second, _, _, _, ..] => format!("{first}, {second} and {} others", names.len() - 2),
        _ => list(names, "and"),
    }
}

impl Analyst {
    /// Everything that the rules mention, and what every contract has.
    pub(super) fn topics(&self) -> Vec<Topic> {
        let (world, mut goals) = (&self.model().world, vec![Goal::Anything]);
        let predicates = || self.model().contract.rules().flat_map(|rule| &rule.program().predicates);
        for about_keys in [false, true] {
            for predicate in predicates().filter(|predicate| (predicate.subject() == Subject::Signers) == about_keys) {
                let paths = predicate.patterns().map(|pattern| Goal::Doing(Predicate::Modifies(pattern.clone())));
                match predicate {
                    Predicate::Action(_) | Predicate::Delete | Predicate::Post => {
                        goals.push(Goal::Doing(predicate.clone()))
                    }
                    Predicate::Sets(path, _) if !path.has_variable() => {
                        goals.extend(paths.chain([Goal::Doing(predicate.clone())]))
                    }
                    _ => goals.extend(paths),
                }
            }
        }
        goals.extend(self.options.concerns.iter().map(|(goal, _)| goal.clone()).chain([Goal::Roster, Goal::RULE]));
        let mut seen = BTreeSet::new();
        goals.retain(|goal| seen.insert(goal.clone()));

        let members: Vec<Vec<String>> = self.model().classes.iter().map(|class| self.names(class)).collect();
        let others = world.names.iter().filter(|name| !members.iter().flatten().any(|member| member == *name));
        let others: Vec<_> =
            others.take(OTHER_NAMES).chain(world.newcomers.first()).map(|name| vec![name.clone()]).collect();
        let expand = |goal: Goal| match goal.path().filter(|path| path.has_variable()) {
            None => vec![Topic { goal, family: None }],
            Some(pattern) => {
                let known = members
                    .iter()
                    .map(|class| class.iter().filter(|name| world.names.contains(name)).cloned().collect::<Vec<_>>());
                let instance = |names: Vec<String>| {
                    let path = Pattern::new(pattern.resolve(names.first()?)).ok()?;
                    Some(Topic { goal: Goal::Doing(Predicate::Modifies(path)), family: Some((goal.clone(), names)) })
                };
                known.chain(others.clone()).filter_map(instance).collect()
            }
        };
        goals.into_iter().flat_map(expand).collect()
    }

    /// Who can do, and who can stop, each thing that the rules mention, adding a rule, and changing the roster.
    pub fn powers(&self) -> Vec<Power> {
        let mut rows: Vec<(Power, Option<Family>)> = Vec::new();
        for Topic { goal, family } in self.topics() {
            let power = self.describe(&goal, family.as_ref().map(|(_, names)| names[0].as_str()));
            let alike = |(other, its): &&mut (Power, Option<Family>)| {
                (&other.takes, &other.blocks) == (&power.takes, &power.blocks)
                    && its.as_ref().zip(family.as_ref()).is_some_and(|(one, other)| one.0 == other.0)
            };
            match (rows.iter_mut().find(alike), family.clone()) {
                (Some((_, Some((_, names)))), Some((_, more))) => names.extend(more),
                _ => rows.push((power, family)),
            }
        }
        let kinds = |written: &Goal| {
            rows.iter().filter(|(_, family)| family.as_ref().is_some_and(|(other, _)| other == written)).count()
        };
        let labelled = rows.iter().map(|(power, family)| match family {
            None => power.clone(),
            Some((written, _)) if kinds(written) == 1 => Power { goal: written.to_string(), ..power.clone() },
            Some((written, names)) => Power { goal: format!("{written} {}", self.scope_of(names)), ..power.clone() },
        });
        labelled.collect()
    }

    pub(super) fn scope_of(&self, names: &[String]) -> String {
        let world = &self.model().world;
        let members =
            names.iter().filter(|name| world.keys[..world.members].iter().any(|key| key.name == **name)).count();
        match members {
            0 if names.iter().any(|name| world.newcomers.contains(name)) => "of any other name".into(),
            _ if members == world.members && members == names.len() && members > 1 => "of a member".into(),
            _ => format!("of {}", some_of(names)),
        }
    }

    /// Who can do `goal` with the next commit, and who can stop it.
    pub fn power(&self, goal: &Goal) -> Power {
        self.describe(goal, None)
    }

    fn describe(&self, goal: &Goal, owner: Option<&str>) -> Power {
        let power = self.rights(goal).and_then(|rights| self.power_of(goal, &rights, owner));
        let mut power = power.unwrap_or_else(|Exhausted| {
            let (takes, (coalition, essential, blockers, blocks)) =
                (Certainty::Unknown.to_string(), Default::default());
            let (needs, blocked_by, certainty, witness) = (None, None, Certainty::Unknown, None);
            Power {
                goal: goal.to_string(),
                needs,
                coalition,
                essential,
                blocked_by,
                blockers,
                takes,
                blocks,
                certainty,
                witness,
            }
        });
        if power.needs.is_none() && power.certainty != Certainty::Unknown {
            self.look_ahead(goal, &mut power);
        }
        let name = format!("to {goal}, it takes {}", power.takes);
        Power { witness: power.witness.clone().map(|witness| witness.named(name)), ..power }
    }

    /// For what nobody can do now: whether anyone ever can.
    fn look_ahead(&self, goal: &Goal, power: &mut Power) {
        let (found, certainty) = self.searcher.fewest_ever(goal);
        let shown = found.as_ref().and_then(|found| self.witness().after(&found.history)?.after(&found.shown));
        power.certainty =
            if found.is_some() && shown.is_none() { Certainty::Unknown } else { power.certainty.min(certainty) };
        power.takes = match (found, shown) {
            (Some(found), Some(shown)) => {
                power.witness = Some(shown);
                format!("nobody yet; {} in {}", self.party(&found.keys), count(found.history.len() + 1, "commit"))
            }
            _ if power.certainty == Certainty::Proved => "nobody, ever".into(),
            _ => "nobody, as far as was searched".into(),
        };
    }

    /// "a stranger", "alice alone", "2 (alice and bob)".
    pub(super) fn party(&self, members: &[usize]) -> String {
        match members.len() {
            0 => "a stranger".into(),
            1 => format!("{} alone", self.names(members)[0]),
            all if all == self.members() => format!("all {all}"),
            some => format!("{some} (such as {})", some_of(&self.names(members))),
        }
    }

    pub(super) fn power_of(&self, goal: &Goal, rights: &Rights, owner: Option<&str>) -> Result<Power, Exhausted> {
        let (coalition, blockers) =
            (rights.coalition.clone().unwrap_or_default(), rights.blockers.clone().unwrap_or_default());
        let (essential, members) = (self.names(&rights.essential), self.members());
        let as_owner: Vec<String> = essential
            .iter()
            .map(|name| if Some(name.as_str()) == owner { "its owner".into() } else { name.clone() })
            .collect();
        // If no fewer than all but n - 1 can block, then every n can act.
        let any = !blockers.is_empty() && coalition.len() + blockers.len() == members + 1 && members > 1;
        let takes = match (coalition.len(), essential.len()) {
            _ if rights.coalition.is_none() => "nobody".into(),
            (needed, _) if any && needed < members => format!("any {needed}"),
            (1, 1) => format!("{} alone", as_owner[0]),
            (1, 0) => format!("1 (such as {})", self.names(&coalition)[0]),
            (needed, 0) if owner.is_some_and(|owner| self.names(&coalition).iter().any(|name| name == owner)) => {
                format!("{needed}, such as its owner and {}", count(needed - 1, "other"))
            }
            (needed, named) if named == 0 || needed == members => self.party(&coalition),
            (needed, named) if named == needed => some_of(&as_owner),
            (needed, _) => format!("{needed}, {} among them", some_of(&as_owner)),
        };
        let blocks = match (&rights.blockers, &as_owner[..]) {
            (None, _) => "nobody".into(),
            _ if blockers.is_empty() => String::new(),
            _ if any && blockers.len() < members => format!("any {}", blockers.len()),
            (_, []) => self.party(&blockers),
            (_, [one]) => format!("{one} alone"),
            (_, several) => format!("any one of {}", some_of(several)),
        };
        let witness = rights.attempt.as_ref().map(|attempt| self.show(attempt, rights).ok_or(Exhausted)).transpose()?;
        Ok(Power {
            goal: goal.to_string(),
            needs: rights.coalition.as_ref().map(Vec::len),
            blocked_by: rights.blockers.as_ref().map(Vec::len),
            coalition: self.names(&coalition),
            blockers: self.names(&blockers),
            certainty: if self.model().world.complete {
                Certainty::Proved
            } else {
                Certainty::Bounded { commits: 0, newcomers: self.model().world.newcomers.len() }
            },
            essential,
            takes,
            blocks,
            witness,
        })
    }

    /// The commit refused without its blockers, refused with one signer fewer, and then accepted.
    fn show(&self, attempt: &Attempt, rights: &Rights) -> Option<Witness> {
        let Some(coalition) = &rights.coalition else { return self.witness().then(attempt, false) };
        let mut witness = self.witness();
        if let (Some(blockers), Some(last)) = (&rights.blockers, coalition.last()) {
            witness = witness.refused_to_all(&attempt.actions, &self.key_texts(blockers))?;
            let fewer = Attempt { signers: &attempt.signers - &self.key_texts(&[*last]), ..attempt.clone() };
            if witness.commits.iter().all(|(shown, _)| *shown != fewer) {
                witness = witness.then(&fewer, false)?;
            }
        }
        witness.then(attempt, true)
    }
}
