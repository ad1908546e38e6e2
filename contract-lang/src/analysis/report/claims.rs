//! What an author asserts of a contract.

use std::fmt;

use super::analyst::{Analyst, some_of};
use super::topics::Topic;
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::model::Focus;
use crate::analysis::search::{Certainty, Evidence, Question, Target};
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
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs(goal, None) => write!(f, "nobody can {goal} now"),
            Self::Needs(goal, Some(0)) => write!(f, "a stranger can {goal}"),
            Self::Needs(goal, Some(needs)) => write!(f, "it takes {needs} to {goal}"),
            Self::BlockedBy(goal, None) => write!(f, "nobody can block {}", goal.every()),
            Self::BlockedBy(goal, Some(blockers)) => write!(f, "it takes {blockers} to block {}", goal.every()),
            Self::AlwaysNeeds(goal, None) => write!(f, "nobody can ever {goal}"),
            Self::AlwaysNeeds(goal, Some(needs)) => write!(f, "it never takes fewer than {needs} to {goal}"),
            Self::Withstands(goal, members) => {
                write!(f, "it takes more than {members} of today's members ever to {goal}")
            }
            Self::NeverBlockedBy(goal, keys) => {
                let keys = count(*keys, "key");
                write!(f, "it always takes more than {keys} to block {}, as the rules stand", goal.every())
            }
            Self::NoDeadlock => f.write_str("there is no deadlock, as the rules stand"),
        }
    }
}

/// What is so instead of a claim, and the commits that show it; or how sure it is that the claim stands.
type Refutation = Result<(String, Option<Evidence>), Certainty>;

impl Analyst {
    /// Checks a claim.
    pub fn check(&self, claim: &Claim) -> Outcome {
        let goal = claim.goal();
        let deed = Deed::from(goal);
        let refutation = match claim {
            Claim::Needs(_, claimed) => self.refute_needs(goal, *claimed),
            Claim::BlockedBy(_, claimed) => self.refute_blocked_by(goal, *claimed),
            Claim::AlwaysNeeds(_, least) => {
                let target = Target::DoneWithFewer(least.unwrap_or(usize::MAX));
                self.refute_by_doing(goal, &Question::new(target, Focus::on(deed)))
            }
            Claim::Withstands(_, most) => self.refute_by_doing(goal, &Question::by_coalition(deed, Some(*most))),
            Claim::NeverBlockedBy(_, most) => self.refute_by_blocking(deed, *most),
            Claim::NoDeadlock => {
                let finding = self.deadlock();
                finding.witness.map(|evidence| (finding.message, Some(evidence))).ok_or(finding.certainty)
            }
        };
        match refutation {
            Ok((instead, evidence)) => {
                let evidence = evidence.map(|evidence| evidence.named(format!("against \"{claim}\": {instead}")));
                Outcome::Refuted(instead, evidence.map(Box::new))
            }
            Err(certainty) => Outcome::Stands(certainty),
        }
    }

    fn refute_needs(&self, goal: &Goal, claimed: Option<usize>) -> Refutation {
        let (_, power) = self.power_now(&Topic::of(goal.clone())).map_err(|_| Certainty::Unknown)?;
        match power.needs {
            needs if needs == claimed => Err(Certainty::Proved),
            Some(0) => Ok(("a stranger can".into(), power.witness)),
            _ => Ok((format!("it takes {}", power.takes), power.witness)),
        }
    }

    fn refute_blocked_by(&self, goal: &Goal, claimed: Option<usize>) -> Refutation {
        let (_, power) = self.power_now(&Topic::of(goal.clone())).map_err(|_| Certainty::Unknown)?;
        match power.blocked_by {
            blocked_by if blocked_by == claimed => Err(Certainty::Proved),
            Some(0) => Ok(("nobody can do it at all".into(), power.witness)),
            _ => Ok((format!("{} can block it", power.blocks), power.witness)),
        }
    }

    fn refute_by_doing(&self, goal: &Goal, question: &Question) -> Refutation {
        let example = self.searcher.find(question)?;
        let who = if example.party.is_empty() { "a stranger".into() } else { some_of(&example.party_names()) };
        let instead = format!("{who} can {goal}, after {}", count(example.there.commit_count(), "commit"));
        Ok((instead, example.there.ends_by_accepting(&example.shown[0])))
    }

    fn refute_by_blocking(&self, deed: Deed, most: usize) -> Refutation {
        let example = self.searcher.find(&Question::new(Target::Veto(most), Focus::on(deed)))?;
        let commits = count(example.there.commit_count(), "commit");
        let instead = format!("{} can block it, after {commits}", some_of(&example.party_names()));
        Ok((instead, example.shows_the_block()))
    }
}
