//! What a contract allows: who can act, who can block, and what it can come to.
//!
//! The contract becomes a machine over bits, and questions go to a SAT solver. Nothing here decides a verdict. Every
//! answer that says "can" comes with commits that the real checker has judged; every answer that says "cannot" comes
//! with a [`Certainty`]. The limits of the format on sizes are left out of account.

mod automaton;
mod circuit;
mod claims;
mod diff;
mod goal;
mod hazards;
mod invariant;
mod lints;
mod model;
mod powers;
mod questions;
mod review;
mod rights;
mod samples;
mod search;
mod symmetry;
mod witness;
mod world;

use std::collections::BTreeSet;

use circuit::Budget;
pub use circuit::Exhausted;
pub use claims::{Claim, Outcome};
pub use diff::{Difference, diff};
pub use goal::Goal;
use model::Model;
pub use powers::Power;
pub use review::{Review, review};
pub use search::Certainty;
use search::Searcher;
use serde::Serialize;
pub use witness::{Attempt, Witness};

use crate::predicate::Subject;
use crate::syntax::Formula;
use crate::testfile::key_of;
use crate::{Contract, Path, Predicate, Rule, Severity, Span, State};

/// The work for one question at an effort of 1: about a second.
const WORK: u64 = 1_500_000;
/// The longest histories that are searched unless more are asked for.
const DEEPEST: usize = 80;

/// How to analyse.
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

/// Something that an author should know.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// A stable name for this kind of finding.
    pub code: &'static str,
    /// A warning, or a note.
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The rule that it is about.
    pub rule: Option<String>,
    /// Where in that rule's source.
    #[serde(skip)]
    pub span: Span,
    /// How sure it is, in so far as it says that something cannot be.
    pub certainty: Certainty,
    /// The commits that show it. There are none where the finding is that none exist.
    #[serde(rename = "scenario")]
    pub witness: Option<Witness>,
}

impl Finding {
    /// The contract is past what can be modelled at all.
    pub(crate) fn too_large() -> Self {
        let message =
            "the contract has too many names, paths or choices to be analysed, so nothing is proved of it".into();
        Self { certainty: Certainty::Unknown, ..Self::new("not-analysed", Severity::Warning, message, None) }
    }

    fn new(code: &'static str, severity: Severity, message: String, witness: Option<Witness>) -> Self {
        let witness = witness.map(|witness| witness.named(&message));
        Self {
            code,
            severity,
            message,
            help: None,
            rule: None,
            span: Span::default(),
            certainty: Certainty::Proved,
            witness,
        }
    }
}

/// The analysis of one contract as it stands.
pub struct Analyst {
    searcher: Searcher,
    options: Options,
}

impl Analyst {
    /// Prepares to answer about `contract`, and about `goals` besides those that its rules mention.
    pub fn new(contract: &Contract, goals: &[Goal], options: &Options) -> Result<Self, Exhausted> {
        let budget = Budget::new(WORK * u64::from(options.effort.max(1)) / if options.hurried { 5 } else { 1 });
        let goals: Vec<Goal> = options.concerns.iter().map(|(goal, _)| goal).chain(goals).cloned().collect();
        let model = Model::new(contract, &goals, &options.aliases, &budget.next())?;
        Ok(Self {
            searcher: Searcher::new(model, options.depth.unwrap_or_else(|| depth_for(contract)), budget),
            options: options.clone(),
        })
    }

    /// The number of different keys in the contract.
    pub fn members(&self) -> usize {
        self.model().world.members
    }

    /// The `[state]` table with which a test file starts from this contract's values.
    pub fn state_table(&self) -> String {
        self.witness().state_table(self.model().contract.state())
    }

    fn model(&self) -> &Model {
        &self.searcher.model
    }

    fn witness(&self) -> Witness {
        Witness::begin(&self.model().contract, &self.model().world)
    }

    fn names(&self, keys: &[usize]) -> Vec<String> {
        keys.iter().map(|key| self.model().world.keys[*key].name.clone()).collect()
    }

    fn key_texts(&self, keys: &[usize]) -> crate::Signers {
        keys.iter().map(|key| self.model().world.keys[*key].text.clone()).collect()
    }

    fn rights(&self, goal: &Goal) -> Result<rights::Rights, Exhausted> {
        rights::rights(self.model(), goal, &self.searcher.budget.next())
    }
}

fn delay(formula: &Formula) -> usize {
    usize::from(formula.is_temporal()) + formula.children().into_iter().map(delay).max().unwrap_or(0)
}

/// Long enough to wait out every rule's delay in turn, and to set each value that a rule reads on the way.
fn depth_for(contract: &Contract) -> usize {
    let delays: usize = contract.rules().map(|rule| delay(rule.formula()).saturating_sub(2)).sum();
    let read = contract
        .rules()
        .flat_map(|rule| &rule.program().predicates)
        .filter(|predicate| predicate.subject() == Subject::State);
    (4 + delays + read.filter_map(Predicate::path).collect::<BTreeSet<_>>().len()).min(DEEPEST)
}

/// A roster for rules that come with none: each key that they name, and in each folder two more than its threshold.
pub fn sample_roster<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> State {
    let predicates: Vec<&Predicate> = rules.into_iter().flat_map(|rule| &rule.program().predicates).collect();
    let mut paths = BTreeSet::new();
    for predicate in predicates.into_iter().filter(|predicate| predicate.subject() == Subject::Signers) {
        let size =
            if let Predicate::Threshold(count, _) = predicate { count.saturating_add(2).clamp(3, 300) } else { 3 };
        for (pattern, number) in
            predicate.path().into_iter().flat_map(|pattern| (1..=size).map(move |number| (pattern, number)))
        {
            let member = format!(
                "{}{number}",
                pattern.root().rsplit('/').next().filter(|last| !last.is_empty()).unwrap_or("member")
            );
            let resolved = pattern.resolve(&member);
            paths.insert(if pattern.kind().is_some() {
                resolved.into_owned()
            } else {
                format!("{}/{member}.id", resolved.trim_end_matches('/'))
            });
        }
    }
    let mut state = State::default();
    paths
        .into_iter()
        .filter_map(|path| Path::new(path).ok())
        .for_each(|path| state.post(&path, &key_of(path.stem()).into()));
    state
}
