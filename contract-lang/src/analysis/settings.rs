//! What a caller can tell the analysis.

use std::collections::BTreeSet;

use super::goal::Goal;
use super::solver::{Budget, Stop};
use crate::{Path, Predicate};

/// The steps that one task may take at an effort of 1. That is about a second.
const STEPS_PER_TASK: u64 = 12_000_000;

/// How to analyse. [`Settings`] holds these and more.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The longest history to try where nothing can be proved. By default it grows with the rules' delays and flags.
    pub depth: Option<usize>,
    /// Multiplies the limit on work. 0 counts as 1.
    pub effort: u32,
    /// Allows a fifth of that work, for an answer while someone types.
    pub hurried: bool,
    /// Goals that matter though no rule mentions them, each with its name as in "every …".
    pub concerns: Vec<(Goal, String)>,
    /// The names for which the keys were made up, if they were.
    pub aliases: BTreeSet<String>,
    /// Paths that are known to be in use though the state does not have them yet.
    pub paths: BTreeSet<Path>,
}

/// Everything that a caller can tell the analysis. Start from [`Options`] with `Settings::from`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The limits on the search, and what is known of names and paths.
    pub options: Options,
    /// Ends the analysis early, for a caller that may leave.
    pub stop: Stop,
    /// The commits that matter to whatever carries them out, such as a game's moves.
    pub kinds: Vec<CommitKind>,
    /// Named actions that are known to be in use. A rule that nearly names one probably has a slip.
    pub actions: BTreeSet<String>,
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}

impl Settings {
    /// The budget of one whole analysis.
    pub(super) fn budget(&self) -> Budget {
        let steps = STEPS_PER_TASK * u64::from(self.options.effort.max(1));
        Budget::new(if self.options.hurried { steps / 5 } else { steps }, &self.stop)
    }

    /// Takes the steps of a scenario's commit, and says whether it may run. In a hurried check all scenarios together
    /// get the work of one task. Otherwise they are the author's own, and may take as long as they need.
    pub(crate) fn limit_on_scenarios(&self) -> impl FnMut(usize) -> bool {
        let budget = self.budget();
        move |steps| budget.spend(if self.options.hurried { steps } else { 0 }).is_ok()
    }
}

/// The true shape of a kind of commit. A chess move, for one, posts the position as well as the move, so a rule about
/// either can block it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommitKind {
    /// Its name, as in "every …".
    pub noun: String,
    /// The words that follow "can".
    pub verb: String,
    /// The simple goal that comes closest. A table of powers shows the kind only where the two differ.
    pub like: Goal,
    /// What is true of every commit of this kind. A variable stands for some one name.
    pub predicates: Vec<Predicate>,
}

impl CommitKind {
    /// A kind with these parts.
    pub fn new(noun: &str, verb: &str, like: Goal, predicates: Vec<Predicate>) -> Self {
        Self { noun: noun.to_owned(), verb: verb.to_owned(), like, predicates }
    }
}
