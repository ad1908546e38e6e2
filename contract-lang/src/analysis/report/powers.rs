//! For each thing that the rules speak of: the fewest who can do it, and the fewest who can stop it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::analyst::{Analyst, some_of};
use super::topics::Topic;
use crate::Path;
use crate::analysis::goal::Goal;
use crate::analysis::model::{Attempt, NamedKey};
use crate::analysis::search::{Certainty, Evidence, Question, Rights, When};
use crate::analysis::solver::Exhausted;
use crate::syntax::Atom;
use wording::count;

/// What a row calls the one key that belongs to the name in its path.
const OWNER: &str = "its owner";

/// Who it takes, in a row for what is proved to be out of reach for good.
pub(super) const NEVER: &str = "nobody, ever";

/// For some members, by name, what a row calls them instead.
type Roles = BTreeMap<String, String>;

/// Who can do one thing with the next commit.
#[derive(Clone, Debug, Serialize)]
pub struct Power {
    /// The thing, as it follows "can".
    pub goal: String,
    /// The fewest members who can; 0 if a stranger can. It is `None` if nobody can, or if that is not settled.
    pub needs: Option<usize>,
    /// One such set.
    pub coalition: Vec<String>,
    /// The members each of whom it cannot be done without.
    pub essential: Vec<String>,
    /// The fewest members who can stop it by not signing. It is `None` if nobody can, or if that is not settled.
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
    pub witness: Option<Evidence>,
}

impl Power {
    fn unknown(goal: String) -> Self {
        Self {
            goal,
            needs: None,
            coalition: Vec::new(),
            essential: Vec::new(),
            blocked_by: None,
            blockers: Vec::new(),
            takes: Certainty::Unknown.to_string(),
            blocks: String::new(),
            certainty: Certainty::Unknown,
            witness: None,
        }
    }

    /// What the table shows of it, apart from its goal.
    fn answer(&self) -> (String, String, Certainty) {
        (self.takes.clone(), self.blocks.clone(), self.certainty)
    }
}

impl Analyst {
    /// Who can do, and who can stop, each thing that the rules mention, adding a rule, and changing the roster.
    pub fn powers(&self) -> Vec<Power> {
        let Ok(topics) = self.topics() else {
            return [Goal::Anything, Goal::Roster, Goal::RULE].iter().map(|goal| self.power(goal)).collect();
        };
        let mut rows: Vec<(Topic, Power)> = Vec::new();
        // For each path with a variable, the row of each answer. Names with the same answer share it.
        let mut rows_of_path: BTreeMap<Goal, BTreeMap<_, usize>> = BTreeMap::new();
        for topic in topics {
            let power = self.power_over(&topic);
            let is_like = |(other, its): &(Topic, Power)| other.goal == topic.goal && its.answer() == power.answer();
            if topic.kind.is_some() && rows.iter().any(is_like) {
                continue;
            }
            if let Some(family) = &topic.family {
                let row = *rows_of_path
                    .entry(family.written.clone())
                    .or_default()
                    .entry(power.answer())
                    .or_insert(rows.len());
                if let Some(shared) = rows.get_mut(row).and_then(|(earlier, _)| earlier.family.as_mut()) {
                    shared.names.extend(family.names.iter().cloned());
                    shared.has_new_names |= family.has_new_names;
                    continue;
                }
            }
            rows.push((topic, power));
        }
        let label = |(topic, power): (Topic, Power)| match topic.family {
            None => power,
            Some(family) if family.all_are_listed && rows_of_path[&family.written].len() == 1 => {
                Power { goal: family.written.to_string(), ..power }
            }
            Some(family) => Power { goal: format!("{} {}", family.written, self.scope_of(&family)), ..power },
        };
        rows.into_iter().map(label).collect()
    }

    /// Who can do `goal` with the next commit, and who can stop it.
    pub fn power(&self, goal: &Goal) -> Power {
        self.power_over(&Topic::of(goal.clone()))
    }

    fn power_over(&self, topic: &Topic) -> Power {
        let Ok((_, mut power)) = self.power_now(topic) else { return Power::unknown(topic.verb()) };
        if power.needs.is_none() {
            self.look_ahead(topic, &mut power);
        } else {
            self.mention_a_wait(topic, &mut power);
        }
        let name = format!("to {}, it takes {}", power.goal, power.takes);
        power.witness = power.witness.map(|evidence| evidence.named(name));
        power
    }

    /// For what can be done now: whether fewer can do it if they wait.
    fn mention_a_wait(&self, topic: &Topic, power: &mut Power) {
        match self.power_after_any_wait(topic) {
            Ok(Some(later)) if later.needs < power.needs => power.takes += &format!("; after a wait, {}", later.takes),
            Ok(_) => {}
            Err(Exhausted) => power.takes += "; after a wait, not settled",
        }
    }

    /// For what nobody can do now: whether anyone ever can.
    fn look_ahead(&self, topic: &Topic, power: &mut Power) {
        let (example, certainty) = self.searcher.smallest_coalition(Question::by_coalition(topic.deed(), None));
        power.certainty = certainty;
        power.takes = match example {
            Some(example) => {
                let party = self.party(&example.party_names());
                let commits = count(example.there.commit_count() + 1, "commit");
                let waiting = if example.there.has_waited() { ", with a wait" } else { "" };
                power.witness = example.there.ends_by_accepting(&example.shown[0]);
                format!("nobody yet; {party} in {commits}{waiting}")
            }
            None if certainty == Certainty::Proved => NEVER.into(),
            None => "nobody yet".into(),
        };
    }

    /// The rights over `topic` for a commit that is made at once, and the same in words.
    pub(super) fn power_now(&self, topic: &Topic) -> Result<(Rights, Power), Exhausted> {
        self.power_at(topic, When::AtOnce)
    }

    /// The power over `topic` of a next commit that may wait as long as it likes. It is `None` if time cannot matter.
    pub(super) fn power_after_any_wait(&self, topic: &Topic) -> Result<Option<Power>, Exhausted> {
        let mut atoms = self.contract().rules().flat_map(|rule| &rule.program().atoms);
        if !atoms.any(Atom::depends_on_time) {
            return Ok(None);
        }
        self.power_at(topic, When::AnyTime).map(|(_, power)| Some(power))
    }

    fn power_at(&self, topic: &Topic, when: When) -> Result<(Rights, Power), Exhausted> {
        let rights = self.searcher.rights_at(&topic.deed(), when)?;
        let names = |members: &Option<Vec<usize>>| self.baseline().names_of(members.as_deref().unwrap_or_default());
        let mut power = Power {
            needs: rights.coalition.as_ref().map(Vec::len),
            coalition: names(&rights.coalition),
            essential: self.baseline().names_of(&rights.essential),
            blocked_by: rights.blockers.as_ref().map(Vec::len),
            blockers: names(&rights.blockers),
            certainty: Certainty::Proved,
            witness: rights.attempt.as_ref().and_then(|attempt| self.show(attempt, &rights)),
            ..Power::unknown(topic.verb())
        };
        let roles = self.roles_of_owners_keys(topic);
        power.takes = self.who_it_takes(&power, &roles);
        power.blocks = self.who_blocks(&power, &roles);
        Ok((rights, power))
    }

    /// A row stands for several names but is worked out for one. So that name's keys are not called by their own names.
    fn roles_of_owners_keys(&self, topic: &Topic) -> Roles {
        let Some(owner) = topic.owner() else { return Roles::new() };
        let state = self.contract().state();
        let has_owner = |path: &Path| path.segments().any(|segment| segment == owner);
        let is_the_owners = |member: &&NamedKey| state.paths_of(&member.key, "/").all(has_owner);
        let keys: Vec<&NamedKey> = self.baseline().members.iter().filter(is_the_owners).collect();
        let role_of = |member: &NamedKey| match state.paths_of(&member.key, "/").next() {
            Some(path) if keys.len() > 1 => {
                let segments = path.segments().map(|segment| if segment == owner { "$k" } else { segment });
                format!("its owner's /{}.id", segments.collect::<Vec<_>>().join("/"))
            }
            _ => OWNER.to_owned(),
        };
        keys.iter().map(|member| (member.name.clone(), role_of(member))).collect()
    }

    /// Whether any members can act if they are enough. That is so if it takes all but one fewer to block them.
    fn only_numbers_count(&self, power: &Power) -> bool {
        let members = self.members();
        members > 1 && !power.blockers.is_empty() && power.coalition.len() + power.blockers.len() == members + 1
    }

    fn who_it_takes(&self, power: &Power, roles: &Roles) -> String {
        let Some(needed) = power.needs else { return "nobody".into() };
        let essential = in_roles(&power.essential, roles);
        let coalition = in_roles(&power.coalition, roles);
        let has_owner = coalition.iter().any(|name| name == OWNER);
        match (needed, essential.len()) {
            _ if self.only_numbers_count(power) && needed < self.members() => format!("any {needed}"),
            (1, 1) => format!("{} alone", essential[0]),
            (1, 0) => format!("1 (such as {})", coalition[0]),
            (_, 0) if has_owner => format!("{needed}, such as its owner and {}", count(needed - 1, "other")),
            (_, named) if named == 0 || needed == self.members() => self.party(&coalition),
            (_, named) if named == needed => some_of(&essential),
            _ => format!("{needed}, {} among them", some_of(&essential)),
        }
    }

    fn who_blocks(&self, power: &Power, roles: &Roles) -> String {
        match (power.blocked_by, &in_roles(&power.essential, roles)[..]) {
            (None, _) => "nobody".into(),
            (Some(0), _) => String::new(),
            (Some(blockers), _) if self.only_numbers_count(power) && blockers < self.members() => {
                format!("any {blockers}")
            }
            (_, []) => self.party(&in_roles(&power.blockers, roles)),
            (_, [one]) => format!("{one} alone"),
            (_, several) => format!("any one of {}", some_of(several)),
        }
    }

    /// The commit refused without its blockers, refused with one signer fewer, and then accepted.
    fn show(&self, attempt: &Attempt, rights: &Rights) -> Option<Evidence> {
        let mut replay = rights.start.clone();
        let Some(coalition) = &rights.coalition else { return Some(replay.refuses(attempt)?.into_evidence()) };
        if let (Some(blockers), Some(last)) = (&rights.blockers, coalition.last()) {
            replay = replay.refuses_to_all_but(&self.baseline().keys_of(blockers), &attempt.actions)?;
            let fewer = Attempt { signers: &attempt.signers - &self.baseline().keys_of(&[*last]), ..attempt.clone() };
            if !replay.has(&fewer) {
                replay = replay.refuses(&fewer)?;
            }
        }
        replay.ends_by_accepting(attempt)
    }
}

/// `names`, with its role in the place of each that has one.
fn in_roles(names: &[String], roles: &Roles) -> Vec<String> {
    names.iter().map(|name| roles.get(name).unwrap_or(name).clone()).collect()
}
