//! What an author asserts of a contract.

use std::fmt;

use super::analyst::{Analyst, some_of};
use super::powers::Power;
use super::topics::Topic;
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::label::Label;
use crate::analysis::model::Focus;
use crate::analysis::search::{Certainty, Evidence, Question, Target};
use crate::analysis::solver::Exhausted;
use wording::count;

/// A statement that the analysis can confirm or refute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The fewest members who can do it with the next commit are exactly so many; `None` for nobody.
    Needs(Goal, Option<usize>),
    /// The fewest who can stop that by not signing are exactly so many; `None` for nobody.
    BlockedBy(Goal, Option<usize>),
    /// In every state that can be reached, it needs at least so many of the keys in that state; `None` for never.
    AlwaysNeeds(Goal, Option<usize>),
    /// So many of today's members cannot bring it about, in any number of commits and with any keys that they add.
    Withstands(Goal, usize),
    /// As the rules stand, in no state that can be reached can so few keys block it, while it can be done at all.
    NeverBlockedBy(Goal, usize),
    /// As the rules stand, some commit can always be accepted.
    NoDeadlock,
}

/// What became of a claim.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Nothing refutes it, as surely as this.
    Stands(Certainty),
    /// It is untrue: what is so instead, and the commits that show it.
    Refuted(String, Option<Box<Evidence>>),
}

impl Claim {
    /// What it is about.
    pub fn goal(&self) -> &Goal {
        match self {
            Self::Needs(goal, _)
            | Self::BlockedBy(goal, _)
            | Self::AlwaysNeeds(goal, _)
            | Self::Withstands(goal, _)
            | Self::NeverBlockedBy(goal, _) => goal,
            Self::NoDeadlock => &Goal::Anything,
        }
    }

    /// What it says. With a `label`, it says that of only the commits that meet the label.
    pub fn in_words(&self, label: Option<&Label>) -> String {
        let verb = verb(self.goal(), label);
        let every = label.map_or_else(|| self.goal().every(), |label| format!("{} with {label}", self.goal().every()));
        match self {
            Self::Needs(_, None) => format!("nobody can {verb} now"),
            Self::Needs(_, Some(0)) => format!("a stranger can {verb}"),
            Self::Needs(_, Some(needs)) => format!("it takes {needs} to {verb}"),
            Self::BlockedBy(_, None) => format!("nobody can block {every}"),
            Self::BlockedBy(_, Some(blockers)) => format!("it takes {blockers} to block {every}"),
            Self::AlwaysNeeds(_, None) => format!("nobody can ever {verb}"),
            Self::AlwaysNeeds(_, Some(needs)) => format!("it never takes fewer than {needs} to {verb}"),
            Self::Withstands(_, members) => format!("it takes more than {members} of today's members ever to {verb}"),
            Self::NeverBlockedBy(_, keys) => {
                format!("it always takes more than {} to block {every}, as the rules stand", count(*keys, "key"))
            }
            Self::NoDeadlock => "there is no deadlock, as the rules stand".to_owned(),
        }
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_words(None))
    }
}

/// The words that follow "can", for the commits that do `goal` and meet `label`.
fn verb(goal: &Goal, label: Option<&Label>) -> String {
    match (goal, label) {
        (_, None) => goal.to_string(),
        (Goal::Anything, Some(label)) => format!("make a commit with {label}"),
        (_, Some(label)) => format!("{goal} with {label}"),
    }
}

/// What is so instead of a claim, and the commits that show it; or how sure it is that the claim stands.
type Refutation = Result<(String, Option<Evidence>), Certainty>;

impl Analyst {
    /// Checks a claim.
    pub fn check(&self, claim: &Claim) -> Outcome {
        self.check_deed(claim, Deed::from(claim.goal()), None)
    }

    /// Checks a claim about only those commits that meet `label`. [`Claim::NoDeadlock`] is about no commit, so the label
    /// makes no difference to it.
    pub fn check_when(&self, claim: &Claim, label: &Label) -> Outcome {
        match self.watching(label) {
            Ok((analyst, mut deed)) => {
                let of_goal = Deed::from(claim.goal());
                deed.literals.extend(of_goal.literals);
                deed.changes_keys = of_goal.changes_keys;
                analyst.check_deed(claim, deed, Some(label))
            }
            Err(Exhausted) => Outcome::Stands(Certainty::Unknown),
        }
    }

    /// The analyst of this contract with one more rule, which only keeps the tallies of `label`, and the deed of meeting
    /// that label there.
    pub(super) fn watching(&self, label: &Label) -> Result<(Self, Deed), Exhausted> {
        let contract = self.contract();
        let budget = &self.searcher.budget;
        budget
            .next_task()
            .spend(16 * (contract.state().len() + contract.rules().len()) + contract.state().bytes() / 8)?;
        let analyst = Self::within(contract.with_rule(label.watcher()), &self.settings, budget)?;
        let deed = Deed {
            literals: label.literals().collect(),
            counted_by: Some(contract.rules().len()),
            changes_keys: false,
        };
        Ok((analyst, deed))
    }

    /// Checks `claim` for the commits that do `deed`. `label` is only for the words.
    fn check_deed(&self, claim: &Claim, deed: Deed, label: Option<&Label>) -> Outcome {
        let verb = verb(claim.goal(), label);
        let topic = Topic { narrowed_to: Some(deed.clone()), ..Topic::of(claim.goal().clone()) };
        let refutation = match claim {
            Claim::Needs(_, claimed) => self.refute_by_next_commit(&topic, |power| refute_needs(power, *claimed)),
            Claim::BlockedBy(_, claimed) => {
                self.refute_by_next_commit(&topic, |power| refute_blocked_by(power, *claimed))
            }
            Claim::AlwaysNeeds(_, least) => {
                let target = Target::DoneWithFewer(least.unwrap_or(usize::MAX));
                self.refute_by_doing(&verb, &Question::new(target, Focus::on(deed)))
            }
            Claim::Withstands(_, most) => self.refute_by_doing(&verb, &Question::by_coalition(deed, Some(*most))),
            Claim::NeverBlockedBy(_, most) => self.refute_by_blocking(deed, *most),
            Claim::NoDeadlock => {
                let finding = self.deadlock();
                finding.witness.map(|evidence| (finding.message, Some(evidence))).ok_or(finding.certainty)
            }
        };
        match refutation {
            Ok((instead, evidence)) => {
                let evidence = evidence
                    .map(|evidence| evidence.named(format!("against \"{}\": {instead}", claim.in_words(label))));
                Outcome::Refuted(instead, evidence.map(Box::new))
            }
            Err(certainty) => Outcome::Stands(certainty),
        }
    }

    /// A claim about the next commit must hold of one that is made at once, and of one that may wait.
    fn refute_by_next_commit(&self, topic: &Topic, refute: impl Fn(Power) -> Refutation) -> Refutation {
        let (_, at_once) = self.power_now(topic).map_err(|Exhausted| Certainty::Unknown)?;
        refute(at_once).or_else(|certainty| {
            let later = self.power_after_any_wait(topic).map_err(|Exhausted| Certainty::Unknown)?;
            let (instead, evidence) = refute(later.ok_or(certainty)?)?;
            Ok((format!("after a wait, {instead}"), evidence))
        })
    }

    fn refute_by_doing(&self, verb: &str, question: &Question) -> Refutation {
        let example = self.searcher.find(question)?;
        let who = if example.party.is_empty() { "a stranger".into() } else { some_of(&example.party_names()) };
        let instead = format!("{who} can {verb}, after {}", example.length());
        Ok((instead, example.there.ends_by_accepting(&example.shown[0])))
    }

    fn refute_by_blocking(&self, deed: Deed, most: usize) -> Refutation {
        let example = self.searcher.find(&Question::new(Target::Veto(most), Focus::on(deed)))?;
        let instead = format!("{} can block it, after {}", some_of(&example.party_names()), example.length());
        Ok((instead, example.shows_the_block()))
    }
}

fn refute_needs(power: Power, claimed: Option<usize>) -> Refutation {
    match power.needs {
        needs if needs == claimed => Err(Certainty::Proved),
        Some(0) => Ok(("a stranger can".into(), power.witness)),
        _ => Ok((format!("it takes {}", power.takes), power.witness)),
    }
}

fn refute_blocked_by(power: Power, claimed: Option<usize>) -> Refutation {
    match power.blocked_by {
        blocked_by if blocked_by == claimed => Err(Certainty::Proved),
        Some(0) => Ok(("nobody can do it at all".into(), power.witness)),
        _ => Ok((format!("{} can block it", power.blocks), power.witness)),
    }
}
