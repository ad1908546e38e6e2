//! Putting a question to both models, and saying how sure the answer is.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::certainty::Certainty;
use super::confirm;
use super::examples::{self, Example, succeeds};
use super::frames::{self, Distance};
use super::frozen::Frozen;
use super::next_commit::{self, Rights, When};
use super::question::Question;
use super::replay::Replay;
use crate::analysis::goal::Deed;
use crate::analysis::model::{Baseline, Focus, KeyAccess, Model, ProofModel, SampleModel, Slice};
use crate::analysis::settings::Settings;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};
use crate::syntax::predicate::Subject;
use crate::syntax::{Atom, Formula};
use crate::{Contract, Predicate, Signers};

/// The longest histories that are tried unless more are asked for.
const LONGEST_BY_DEFAULT: usize = 80;
/// A proof may follow histories this far, even if examples are to be shorter. It often needs to.
const LONGEST_FOR_PROOFS: usize = 40;

/// The most commits that are added to the default depth for the sake of a tally.
const LONGEST_TO_FILL: u64 = 24;

/// An example, or how sure it is that there is none.
pub type Answer = Result<Example, Certainty>;

/// Answers questions about one contract, within one budget.
pub struct Searcher {
    pub baseline: Rc<Baseline>,
    pub budget: Budget,
    depth: Option<usize>,
}

/// The two models of one slice. Each is built when it is first needed.
struct Models {
    slice: Rc<Slice>,
    proof: OnceCell<Option<ProofModel>>,
    sample: OnceCell<Option<SampleModel>>,
}

/// What the proof model says of a question.
struct Attempted<'a> {
    distance: Distance,
    frozen: Option<Frozen<'a>>,
}

impl Searcher {
    pub fn new(contract: Rc<Contract>, settings: &Settings, budget: &Budget) -> Result<Self, Exhausted> {
        let baseline = Baseline::new(contract, &settings.options.aliases, &budget.next_task())?;
        Ok(Self { baseline: Rc::new(baseline), budget: budget.clone(), depth: settings.options.depth })
    }

    /// The contract as it stands, to run commits on.
    pub fn replay(&self) -> Replay {
        Replay::new(&self.baseline, &self.budget.next_task())
    }

    pub fn slice(&self, focus: Focus) -> Result<Rc<Slice>, Exhausted> {
        Slice::new(&self.baseline, focus, &self.budget.next_task()).map(Rc::new)
    }

    fn models(&self, question: &Question) -> Result<Models, Certainty> {
        let slice = self.slice(question.focus.clone()).map_err(|Exhausted| Certainty::Unknown)?;
        Ok(Models { slice, proof: OnceCell::new(), sample: OnceCell::new() })
    }

    /// Who can do `deed` with a commit that is made at once, and who can stop it.
    pub fn rights(&self, deed: &Deed) -> Result<Rights, Exhausted> {
        self.rights_at(deed, When::AtOnce)
    }

    /// Who can do `deed` with the next commit, and who can stop it.
    pub fn rights_at(&self, deed: &Deed, when: When) -> Result<Rights, Exhausted> {
        next_commit::rights(&self.slice(Focus::on(deed.clone()))?, when, &self.budget.next_task())
    }

    /// A shortest example, with the smallest party for its length; or how sure it is that there is none.
    pub fn find(&self, question: &Question) -> Answer {
        self.find_in(&self.models(question)?, question)
    }

    /// The example with the smallest coalition at any length, and how sure it is that none is smaller.
    pub fn smallest_coalition(&self, mut question: Question) -> (Option<Example>, Certainty) {
        let Ok(models) = self.models(&question) else { return (None, Certainty::Unknown) };
        let mut best = None;
        loop {
            match self.find_in(&models, &question) {
                Ok(example) if example.party.is_empty() => return (Some(example), Certainty::Proved),
                Ok(example) => question.largest_coalition = Some(best.insert(example).party.len() - 1),
                Err(certainty) => return (best, certainty),
            }
        }
    }

    /// Whether it is proved that no history reaches the target. No example is sought.
    pub fn rules_out(&self, question: &Question) -> bool {
        self.models(question).is_ok_and(|models| {
            !self.may_be_met_at_once(&models, question)
                && self.try_to_prove(&models, question, true).distance == Distance::Unreachable
        })
    }

    /// Whether it is proved that nobody can do `deed` after the commits of `there`, unless one of `blockers` signs.
    pub fn is_blocked(&self, there: &Replay, deed: &Deed, blockers: &Signers) -> bool {
        confirm::is_impossible_without(&there.contract, deed, blockers, &self.budget.next_task()) == Ok(true)
    }

    /// Whether it is proved that `rules`, as they stand, accept no commit, whatever the keys and values may be.
    pub fn refuse_everything(&self, rules: Vec<usize>) -> Result<bool, Exhausted> {
        let budget = self.budget.next_task();
        let model = ProofModel::new(&self.slice(Focus { rules, rules_alone: true, ..Focus::default() })?, &budget)?;
        let mut circuit = Circuit::new(&budget);
        let mut state = Bit::constants(&model.monitors().start);
        state.extend(circuit.free_bits(model.start().len() - state.len()));
        let is_possible = model.is_possible(&mut circuit, &state);
        let members = circuit.free_bits(model.slice().member_count());
        let commit = model.any_commit(&mut circuit, members, &|_| true);
        let is_accepted = succeeds(&model, &mut circuit, &state, &commit)?;
        Ok(!circuit.solve(&[is_possible, is_accepted])?)
    }

    fn find_in(&self, models: &Models, question: &Question) -> Answer {
        let may_be_at_once = self.may_be_met_at_once(models, question);
        if may_be_at_once && let Some(example) = self.find_example(models, question, 0..=0, &|_| true) {
            return Ok(example);
        }
        let Attempted { distance, frozen } = self.try_to_prove(models, question, !may_be_at_once);
        let Distance::AtLeast(shortest) = distance else { return Err(Certainty::Proved) };

        let longest = self.depth.unwrap_or_else(|| default_depth(&models.slice).max(shortest + 2));
        let may_change = |path: &str| frozen.as_ref().is_none_or(|frozen| frozen.may_change(path));
        if let Some(example) = self.find_example(models, question, shortest.max(1)..=longest, &may_change) {
            return Ok(example);
        }
        // That nothing can be done at once says nothing of what was asked, unless no more was asked.
        match shortest.checked_sub(1).map(|commits| commits.min(longest)) {
            Some(commits) if commits > 0 || longest == 0 => {
                Err(Certainty::Bounded { commits, newcomers: models.slice.newcomers().len() })
            }
            _ => Err(Certainty::Unknown),
        }
    }

    fn proof_model<'a>(&self, models: &'a Models) -> Option<&'a ProofModel> {
        models.proof.get_or_init(|| ProofModel::new(&models.slice, &self.budget.next_task()).ok()).as_ref()
    }

    fn may_be_met_at_once(&self, models: &Models, question: &Question) -> bool {
        let Some(model) = self.proof_model(models) else { return true };
        frames::may_be_met_at_once(model, question, &self.budget.next_task()) != Ok(false)
    }

    /// If the first state is not `clear` of the target there is no proof to find, and only the frozen bits are sought.
    fn try_to_prove<'a>(&self, models: &'a Models, question: &Question, is_clear_at_first: bool) -> Attempted<'a> {
        let Some(model) = self.proof_model(models) else {
            return Attempted { distance: Distance::AtLeast(0), frozen: None };
        };
        let frozen = Frozen::find(model, question, &self.budget.next_task()).unwrap_or_else(|_| Frozen::nothing(model));
        let longest = self.depth.unwrap_or_else(|| default_depth(&models.slice)).max(LONGEST_FOR_PROOFS);
        let distance =
            match is_clear_at_first.then(|| frames::distance(&frozen, question, longest, &self.budget.next_task())) {
                None => Distance::AtLeast(0),
                Some(Distance::AtLeast(0)) => Distance::AtLeast(1),
                Some(distance) => distance,
            };
        Attempted { distance, frozen: Some(frozen) }
    }

    fn find_example(
        &self,
        models: &Models,
        question: &Question,
        lengths: RangeInclusive<usize>,
        may_change: KeyAccess<'_>,
    ) -> Option<Example> {
        if lengths.is_empty() {
            return None;
        }
        let model =
            models.sample.get_or_init(|| SampleModel::new(&models.slice, &self.budget.next_task()).ok()).as_ref()?;
        let example = examples::find(model, question, lengths, may_change, &self.budget.next_task()).ok()??;
        confirm::is_confirmed(&example, question, &model.monitors().names, &self.budget.next_task()).then_some(example)
    }
}

/// Long enough to wait out the delay of every rule in turn, to set each value that a rule reads on the way, and to bring
/// a tally past its bound.
fn default_depth(slice: &Slice) -> usize {
    let rules = slice.rules.iter().map(|rule| &slice.baseline.contract.running()[*rule].rule);
    let delays: usize = rules.map(|rule| delay(rule.tree()).saturating_sub(2)).sum();
    let reading = slice.predicates().filter(|predicate| predicate.subject() == Subject::State);
    let of_terms = slice.atoms.iter().filter(|atom| atom.as_plain().is_none()).flat_map(Atom::stored_paths);
    let values_read = reading.filter_map(Predicate::path).chain(of_terms).collect::<BTreeSet<_>>().len();
    let to_fill = slice.atoms.iter().map(|atom| commits_to_fill(atom, slice)).max().unwrap_or(0);
    (4 + delays + values_read + to_fill).min(LONGEST_BY_DEFAULT)
}

/// About how many commits bring a tally of `atom` to the constant that it is compared with. Each amount is taken to be
/// the largest smaller constant with which a rule compares it.
fn commits_to_fill(atom: &Atom, slice: &Slice) -> usize {
    let Some(tally) = atom.tallies().next() else { return 0 };
    let bound = atom.numbers().map(i64::unsigned_abs).max().unwrap_or(0);
    let amount = tally.summed.as_ref().map_or(1, |path| {
        let tests = slice.atoms.iter().filter(|other| other.posted_paths().contains(&path));
        tests
            .flat_map(Atom::numbers)
            .map(i64::unsigned_abs)
            .filter(|limit| (2..bound).contains(limit))
            .max()
            .unwrap_or(bound)
    });
    (bound / amount.max(1)).min(LONGEST_TO_FILL) as usize
}

/// The most temporal operators that stand inside each other.
fn delay(formula: &Formula<Atom>) -> usize {
    usize::from(formula.is_temporal()) + formula.children().into_iter().map(delay).max().unwrap_or(0)
}
