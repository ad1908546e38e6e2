//! What an author asserts of a contract.

use super::powers::some_of;
use super::search::Found;
use super::{Analyst, Certainty, Goal, Witness};
use crate::text::count;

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
    /// In no state that can be reached can so few keys block it, while it can be done at all.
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
    Refuted(String, Option<Box<Witness>>),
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

impl std::fmt::Display for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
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
                write!(f, "it always takes more than {} to block {}", count(*keys, "key"), goal.every())
            }
            Self::NoDeadlock => f.write_str("there is no deadlock"),
        }
    }
}

impl Analyst {
    /// Checks a claim whose goal was among those given to [`Self::new`].
    pub fn check(&self, claim: &Claim) -> Outcome {
        let goal = claim.goal();
        let done = |found: Found| {
            let witness = self
                .witness()
                .after(&found.history)
                .and_then(|witness| witness.after(&found.shown))
                .ok_or(Certainty::Unknown)?;
            let who = if found.keys.is_empty() { "a stranger".into() } else { some_of(&self.names(&found.keys)) };
            Ok((format!("{who} can {goal}, after {}", count(found.history.len(), "commit")), Some(witness)))
        };
        let refutation = match claim {
            Claim::Needs(_, claimed) | Claim::BlockedBy(_, claimed) => {
                let power = self
                    .rights(goal)
                    .and_then(|rights| self.power_of(goal, &rights, None))
                    .map_err(|_| Certainty::Unknown);
                power.and_then(|power| match claim {
                    Claim::Needs(..) if power.needs == Some(0) && *claimed != Some(0) => {
                        Ok(("a stranger can".into(), power.witness))
                    }
                    Claim::Needs(..) if power.needs != *claimed => {
                        Ok((format!("it takes {}", power.takes), power.witness))
                    }
                    Claim::BlockedBy(..) if power.needs.is_none() && *claimed != Some(0) => {
                        Ok(("nobody can do it at all".into(), power.witness))
                    }
                    Claim::BlockedBy(..) if power.blocked_by != *claimed => {
                        Ok((format!("{} can block it", power.blocks), power.witness))
                    }
                    _ => Err(power.certainty),
                })
            }
            Claim::AlwaysNeeds(_, least) => {
                self.searcher.with_fewer_keys(goal, least.unwrap_or(usize::MAX)).and_then(done)
            }
            Claim::Withstands(_, most) => self.searcher.by_at_most(goal, *most).and_then(done),
            Claim::NeverBlockedBy(_, most) => {
                let veto = super::questions::Veto { goal, most: *most, known: &[], old_rules: None, keys_fixed: false };
                self.find_veto(&veto).map(|(found, witness)| {
                    (
                        format!(
                            "{} can block it, after {}",
                            some_of(&self.names(&found.keys)),
                            count(found.history.len(), "commit")
                        ),
                        Some(witness),
                    )
                })
            }
            Claim::NoDeadlock => {
                let finding = self.deadlock();
                finding.witness.map(|witness| (finding.message, Some(witness))).ok_or(finding.certainty)
            }
        };
        match refutation {
            Ok((instead, witness)) => Outcome::Refuted(
                instead.clone(),
                witness.map(|witness| Box::new(witness.named(format!("against \"{claim}\": {instead}")))),
            ),
            Err(certainty) => Outcome::Stands(certainty),
        }
    }
}
