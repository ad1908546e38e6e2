//! Whether any history leads to a state of some kind.
//!
//! First an invariant is tried: if no state that has it is of that kind, no history of any length leads there.
//! Otherwise histories are tried by length, up to a bound. A kind of state may also say that something is impossible
//! in it. That is met by guessing a state, looking for a commit that does it anyway, and guessing again.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use serde::Serialize;

use super::Goal;
use super::circuit::{Bit, Budget, Circuit, Exhausted, FALSE, TRUE};
use super::invariant::{Invariant, Scope};
use super::model::{Input, Model, in_order};
use super::witness::Attempt;
use crate::text::count;

/// Histories up to this long are tried before the costlier invariant is.
const SHALLOW: usize = 2;

/// How far it is certain that nothing more can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Certainty {
    /// The work ran out before anything was settled.
    Unknown,
    /// There is none among the histories of this length, with so many new names and keys.
    Bounded {
        /// The commits before the one in question.
        commits: usize,
        /// The new names and keys in a folder.
        newcomers: usize,
    },
    /// There is none in histories of any length, with so many new names and keys.
    AnyLength {
        /// The new names and keys in a folder.
        newcomers: usize,
    },
    /// There is none.
    Proved,
}

impl Certainty {
    /// Whether histories of every length are accounted for.
    pub fn covers_any_length(self) -> bool {
        matches!(self, Self::AnyLength { .. } | Self::Proved)
    }
}

impl fmt::Display for Certainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("not settled: the limit on work was reached"),
            Self::Bounded { commits, newcomers } => {
                write!(f, "searched {} ahead, with {newcomers} new names or keys", count(*commits, "commit"))
            }
            Self::AnyLength { newcomers } => {
                write!(f, "searched any number of commits, with {newcomers} new names or keys")
            }
            Self::Proved => f.write_str("proved"),
        }
    }
}

/// A kind of state, said of one state in a circuit.
#[derive(Default)]
pub struct Posed {
    /// All of these hold.
    pub holds: Vec<Bit>,
    /// Commits to show with the answer.
    pub shown: Vec<Input>,
    /// Besides, no commit does the question's goal without a signature by one of these keys.
    pub blocked_by: Option<Vec<Bit>>,
    /// Bits, one for each key, of which as few as can be should hold. Otherwise the coalition is kept small.
    pub cost: Option<Vec<Bit>>,
}

/// What a kind of state is said of.
pub struct Scene<'a> {
    pub model: &'a Model,
    pub circuit: &'a mut Circuit,
    pub state: &'a [Bit],
    /// For each key, whether it may have signed on the way here.
    pub coalition: &'a [Bit],
    /// What the commits that it speaks of are drawn from.
    pub scope: Scope,
}

pub struct Question<'a> {
    pub goal: &'a Goal,
    pub scope: Scope,
    pub pose: &'a dyn Fn(&mut Scene<'_>) -> Result<Posed, Exhausted>,
}

/// A history that leads to the kind of state in question.
#[derive(Clone, Debug)]
pub struct Found {
    pub history: Vec<Attempt>,
    pub shown: Vec<Attempt>,
    /// The keys for which the cost holds.
    pub keys: Vec<usize>,
    /// The keys without which the goal is impossible, if that was asked.
    pub blockers: Vec<usize>,
}

pub type Answer = Result<Found, Certainty>;

type Known = Option<Rc<Invariant>>;

/// Answers questions about one model, and keeps what it learns.
pub struct Searcher {
    pub model: Model,
    pub budget: Budget,
    depth: usize,
    invariants: RefCell<HashMap<(Scope, bool), Known>>,
}

impl Searcher {
    pub fn new(model: Model, depth: usize, budget: Budget) -> Self {
        Self { model, budget, depth, invariants: RefCell::default() }
    }

    /// The same, drawing on another budget.
    pub fn on(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    fn invariant(&self, scope: Scope, paired: bool) -> Known {
        if let Some(known) = self.invariants.borrow().get(&(scope, paired)) {
            return known.clone();
        }
        let found = match paired {
            false => Invariant::frozen_bits(&self.model, scope, &self.budget.next()).ok(),
            true => self
                .invariant(scope, false)
                .and_then(|plain| plain.with_pairs(&self.model, scope, &self.budget.next()).ok()?),
        };
        self.invariants.borrow_mut().entry((scope, paired)).or_insert(found.map(Rc::new)).clone()
    }

    /// A shortest history, with the least cost for its length; or how sure it is that there is none.
    pub fn find(&self, question: &Question<'_>) -> Answer {
        let (newcomers, plain) = (self.model.world.newcomers.len(), self.invariant(question.scope, false));
        let (mut walk, mut certainty) = (Walk::new(&self.model, question, &self.budget.next()), Certainty::Unknown);
        let (mut state, mut history) = (self.model.start(), Vec::new());
        for commits in 0..=self.depth {
            walk.circuit.budget.refill();
            match walk.reach(&state, Some(&history)) {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => certainty = Certainty::Bounded { commits, newcomers },
                Err(Exhausted) => break,
            }
            if (commits == 0 || commits == SHALLOW.min(self.depth))
                && let Some(invariant) = self.invariant(question.scope, commits > 0)
                && (invariant.is_still() || self.rules_out(&invariant, question))
            {
                let closed = invariant.is_closed(&self.model, walk.escapes.is_none());
                return Err(if closed { Certainty::Proved } else { Certainty::AnyLength { newcomers } });
            }
            let Ok((input, next)) = walk.commit(&state) else { break };
            history.push(input);
            state = next;
            plain.iter().for_each(|invariant| invariant.simplify(&self.model, &mut state));
        }
        Err(certainty)
    }

    /// Whether an invariant rules the question out, however many keys there come to be. It must not count signers.
    pub fn holds_for_any_keys(&self, question: &Question<'_>) -> bool {
        let question = Question { scope: Scope { any_keys: true, ..question.scope }, ..*question };
        self.model.world.complete
            && self.invariant(question.scope, false).is_some_and(|invariant| self.rules_out(&invariant, &question))
    }

    /// Like [`Self::find`], but for the smallest coalition at any length, with how sure it is that none is smaller.
    pub fn smallest(&self, question: &Question<'_>) -> (Option<Found>, Certainty) {
        let (mut best, mut scope) = (None, question.scope);
        loop {
            match self.find(&Question { scope, ..*question }) {
                Ok(found) if found.keys.is_empty() => return (Some(found), Certainty::Proved),
                Ok(found) => scope.coalition = Some(best.insert(found).keys.len() - 1),
                Err(certainty) => return (best, certainty),
            }
        }
    }

    fn rules_out(&self, invariant: &Invariant, question: &Question<'_>) -> bool {
        let mut walk = Walk::new(&self.model, question, &self.budget.next());
        let state = invariant.any_state(&self.model, &mut walk.circuit);
        matches!(walk.reach(&state, None), Ok(None))
    }
}

/// One question's circuit.
struct Walk<'a> {
    model: &'a Model,
    question: &'a Question<'a>,
    circuit: Circuit,
    coalition: Vec<Bit>,
    /// Commits that did the goal in states where it was guessed to be impossible; `None` if the question makes no
    /// such guess.
    escapes: Option<Vec<Input>>,
}

impl<'a> Walk<'a> {
    fn new(model: &'a Model, question: &'a Question<'a>, budget: &Budget) -> Self {
        let (mut circuit, members) = (Circuit::new(budget), model.world.members);
        let coalition: Vec<Bit> =
            (0..model.world.keys.len()).map(|key| if key < members { circuit.free() } else { TRUE }).collect();
        let too_many = question.scope.coalition.map_or(FALSE, |most| circuit.at_least(most + 1, &coalition[..members]));
        circuit.require_any([!too_many]);
        Self { model, question, circuit, coalition, escapes: None }
    }

    /// One more accepted commit by the coalition, and the state after it.
    fn commit(&mut self, state: &[Bit]) -> Result<(Input, Vec<Bit>), Exhausted> {
        let input = self.model.any_commit(&mut self.circuit, self.question.scope);
        let step = self.model.step(&mut self.circuit, state, &input)?;
        self.circuit.require_any([step.accepted]);
        input
            .signers
            .iter()
            .zip(&self.coalition)
            .for_each(|(signs, member)| self.circuit.require_any([!*signs, *member]));
        Ok((input, step.next))
    }

    /// Whether `state` can be of the kind in question. With a `history`, the answer is made as small as it can be.
    fn reach(&mut self, state: &[Bit], history: Option<&[Input]>) -> Result<Option<Found>, Exhausted> {
        let (model, goal) = (self.model, self.question.goal);
        let posed = (self.question.pose)(&mut Scene {
            model,
            circuit: &mut self.circuit,
            state,
            coalition: &self.coalition,
            scope: Scope { any_keys: self.question.scope.any_keys, ..Scope::default() },
        })?;
        let cost = posed.cost.clone().unwrap_or_else(|| self.coalition[..model.world.members].to_vec());
        let mut wanted =
            [posed.holds.clone(), vec![in_order(&mut self.circuit, &model.classes_for(goal), &cost)]].concat();
        let inputs: Vec<&Input> = history.unwrap_or_default().iter().chain(&posed.shown).collect();
        let (mut excluded, mut polished) = (0, false);
        loop {
            if let Some(blockers) = &posed.blocked_by {
                let escapes = self.escapes.get_or_insert_default();
                for escape in &escapes[excluded..] {
                    let signers = escape
                        .signers
                        .iter()
                        .zip(blockers)
                        .map(|(signs, blocks)| self.circuit.all([*signs, !*blocks]))
                        .collect();
                    let input = escape.signed_by(signers);
                    let works = [
                        model.judge(&mut self.circuit, state, &input)?.accepted,
                        model.does(&mut self.circuit, goal, state, &input),
                    ];
                    wanted.push(!self.circuit.all(works));
                }
                excluded = escapes.len();
            }
            if !self.circuit.solve(&wanted)? {
                return Ok(None);
            }
            if polished {
                let mut assumed = wanted.clone();
                self.circuit.minimise(&mut assumed, &cost)?;
                // An untidy answer is still an answer.
                self.circuit.budget.refill();
                let _ = model.tidy(&mut self.circuit, assumed, &inputs);
                self.circuit.budget.refill();
            }
            match posed.blocked_by.as_ref().map(|blockers| self.escape(state, blockers)).transpose()?.flatten() {
                Some(escape) => self.escapes.get_or_insert_default().push(escape),
                // Polishing is costly, so it waits until there is something to polish.
                None if history.is_some() && !polished => polished = true,
                None => {
                    let attempts =
                        |inputs: &[Input]| inputs.iter().map(|input| model.attempt(&self.circuit, input)).collect();
                    let chosen = |bits: &[Bit]| (0..bits.len()).filter(|key| self.circuit.value(bits[*key])).collect();
                    let (keys, blockers) = (chosen(&cost), chosen(posed.blocked_by.as_deref().unwrap_or_default()));
                    return Ok(Some(Found {
                        history: attempts(history.unwrap_or_default()),
                        shown: attempts(&posed.shown),
                        keys,
                        blockers,
                    }));
                }
            }
        }
    }

    /// A commit that does the goal in the solution's state without its blockers. One with few actions that everyone
    /// signs is preferred, since it works in the most other states.
    fn escape(&self, state: &[Bit], blockers: &[Bit]) -> Result<Option<Input>, Exhausted> {
        let known =
            |circuit: &Circuit, bits: &[Bit]| circuit.values(bits).into_iter().map(Bit::Known).collect::<Vec<_>>();
        let (state, blockers) = (known(&self.circuit, state), self.circuit.values(blockers));
        let mut circuit = Circuit::new(&self.circuit.budget);
        let willing = self.model.any_commit(&mut circuit, Scope::default());
        let signers =
            willing.signers.iter().zip(blockers).map(|(signs, blocks)| if blocks { FALSE } else { *signs }).collect();
        let input = willing.signed_by(signers);
        let mut assumed = vec![
            self.model.judge(&mut circuit, &state, &input)?.accepted,
            self.model.does(&mut circuit, self.question.goal, &state, &input),
        ];
        if !circuit.solve(&assumed)? {
            return Ok(None);
        }
        let everyone = [&assumed[..], &willing.signers].concat();
        if circuit.solve(&everyone)? {
            assumed = everyone;
        }
        circuit.prune(&mut assumed, &willing.acts)?;
        circuit.prune(&mut assumed, &willing.signers.iter().map(|signs| !*signs).collect::<Vec<_>>())?;
        Ok(Some(Input { acts: known(&circuit, &willing.acts), signers: known(&circuit, &willing.signers), ..willing }))
    }
}
