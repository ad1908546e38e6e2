//! Proving that no history of the proof model reaches a target, by property-directed reachability (PDR, or IC3).
//!
//! A *cube* gives values to some state bits, and so stands for a set of states. Frame k lists cubes that no history of
//! up to k commits reaches. A state that may be the target is traced back, frame by frame, until it is found to have no
//! predecessor; a wider cube around it then joins the frame. If two frames come to agree, they hold for every length.

use super::frozen::{Frozen, Transition};
use super::question::Question;
use super::sighting::Sighting;
use crate::analysis::model::{Model, ProofModel};
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};

/// How far a target is proved to be out of reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    /// No history reaches it.
    Unreachable,
    /// No history with fewer commits than this reaches it. With 0, nothing is known.
    AtLeast(usize),
}

/// For some tracked bits, the place of each and its value.
type Cube = Vec<(usize, bool)>;

/// A bit that a cube can speak of: a state bit that may change, or a member's place in the coalition.
struct Tracked {
    now: Bit,
    next: Bit,
    /// For a state bit: its place in the state, and its first value.
    in_state: Option<(usize, bool)>,
}

struct Frame {
    /// Assuming this bit excludes the frame's cubes.
    switch: Bit,
    /// The cubes that are excluded here and in all earlier frames, but not in the next.
    cubes: Vec<Cube>,
}

struct Prover<'a> {
    circuit: Circuit,
    sighting: Sighting<'a>,
    /// That the commit between `now` and `next` is accepted.
    happens: Bit,
    tracked: Vec<Tracked>,
    /// Frame k is at place k - 1. Frame 0 is the first state.
    frames: Vec<Frame>,
    /// The target is not reached with fewer commits than this.
    cleared: usize,
}

/// Whether the first state may be the target.
pub fn may_be_met_at_once(model: &ProofModel, question: &Question, budget: &Budget) -> Result<bool, Exhausted> {
    let mut circuit = Circuit::new(budget);
    Sighting::new(&mut circuit, &Frozen::everything(model), question, &|_| true)?.is_possible(&mut circuit, &[])
}

/// How far away the target is. Histories are followed up to `longest` commits.
pub fn distance(frozen: &Frozen<'_>, question: &Question, longest: usize, budget: &Budget) -> Distance {
    match Prover::new(frozen, question, budget) {
        Ok(None) => Distance::Unreachable,
        Ok(Some(mut prover)) => match prover.prove(longest) {
            Ok(true) => Distance::Unreachable,
            Ok(false) | Err(Exhausted) => Distance::AtLeast(prover.cleared),
        },
        Err(Exhausted) => Distance::AtLeast(0),
    }
}

impl<'a> Prover<'a> {
    /// `None` if the frozen bits alone rule the target out.
    fn new(frozen: &Frozen<'a>, question: &Question, budget: &Budget) -> Result<Option<Self>, Exhausted> {
        let mut circuit = Circuit::new(budget);
        // If keys are fixed, that binds the history and not the commit in question.
        let may_change = |path: &str| question.keys_fixed || frozen.may_change(path);
        let mut sighting = Sighting::new(&mut circuit, frozen, question, &may_change)?;
        if !sighting.is_possible(&mut circuit, &[])? {
            return Ok(None);
        }
        let Transition { happens, next } =
            frozen.transition(&mut circuit, &sighting.state, question, sighting.coalition.as_deref())?;
        let start = frozen.model.start();
        let of_state =
            |bit: usize| Tracked { now: sighting.state[bit], next: next[bit], in_state: Some((bit, start[bit])) };
        let of_coalition = |bit: &Bit| Tracked { now: *bit, next: *bit, in_state: None };
        let tracked =
            frozen.moving_bits().map(of_state).chain(sighting.coalition.iter().flatten().map(of_coalition)).collect();
        Ok(Some(Self { circuit, sighting, happens, tracked, frames: Vec::new(), cleared: 0 }))
    }

    fn prove(&mut self, longest: usize) -> Result<bool, Exhausted> {
        for level in 0..=longest {
            while self.sighting.is_possible(&mut self.circuit, &frame_bits(&self.frames, &self.tracked, level))? {
                let target = self.cube_behind(&self.sighting.reasons(&self.circuit))?;
                if !self.exclude(target, level)? {
                    return Ok(false);
                }
            }
            self.cleared = level + 1;
            self.frames.push(Frame { switch: self.circuit.free(), cubes: Vec::new() });
            if let Some(settled) = self.carry_forward()? {
                return self.is_invariant(settled);
            }
        }
        Ok(false)
    }

    /// The part of the solution's state that `goals` rest on.
    fn cube_behind(&self, goals: &[Bit]) -> Result<Cube, Exhausted> {
        let bits: Vec<Bit> = self.tracked.iter().map(|tracked| tracked.now).collect();
        let needed = self.circuit.needed_for(goals, &bits)?;
        let values = self.circuit.values(&bits).into_iter().enumerate();
        Ok(values.filter(|(place, _)| needed[*place]).collect())
    }

    fn holds_first_state(&self, cube: &Cube) -> bool {
        cube.iter().all(|(place, value)| self.tracked[*place].in_state.is_none_or(|(_, first)| first == *value))
    }

    fn now(&self, cube: &Cube) -> Vec<Bit> {
        cube.iter().map(|(place, value)| self.tracked[*place].now.is(*value)).collect()
    }

    fn next(&self, cube: &Cube) -> Vec<Bit> {
        cube.iter().map(|(place, value)| self.tracked[*place].next.is(*value)).collect()
    }

    /// Excludes `cube` from frame `level`. It fails if the cube is traced back to the first state.
    fn exclude(&mut self, cube: Cube, level: usize) -> Result<bool, Exhausted> {
        let mut waiting = vec![(cube, level)];
        while let Some((cube, level)) = waiting.pop() {
            if level == 0 || self.holds_first_state(&cube) {
                return Ok(false);
            }
            if self.can_be_entered(&cube, level - 1)? {
                let predecessor = self.cube_behind(&[&self.next(&cube)[..], &[self.happens]].concat())?;
                waiting.extend([(cube, level), (predecessor, level - 1)]);
            } else {
                let wider = self.widen(cube, level)?;
                self.add(wider, level);
            }
        }
        Ok(true)
    }

    /// Whether a commit leads into `cube` from a state of frame `level` that lies outside it.
    fn can_be_entered(&mut self, cube: &Cube, level: usize) -> Result<bool, Exhausted> {
        let is_inside = self.circuit.all(self.now(cube));
        let frame = frame_bits(&self.frames, &self.tracked, level);
        self.circuit.solve(&[&frame[..], &[self.happens, !is_inside], &self.next(cube)].concat())
    }

    /// A cube with as few of the bits of `cube` as can be, that still cannot be entered from the frame before `level`.
    /// The last call of the solver must be the one that showed that for `cube`.
    fn widen(&mut self, cube: Cube, level: usize) -> Result<Cube, Exhausted> {
        let mut cube = self.part_to_blame(cube);
        for literal in cube.clone() {
            let wider: Cube = cube.iter().copied().filter(|other| *other != literal).collect();
            if wider.len() < cube.len() && !self.holds_first_state(&wider) && !self.can_be_entered(&wider, level - 1)? {
                cube = self.part_to_blame(wider);
            }
        }
        Ok(cube)
    }

    fn part_to_blame(&self, cube: Cube) -> Cube {
        let is_to_blame =
            |(place, value): &(usize, bool)| self.circuit.was_to_blame(self.tracked[*place].next.is(*value));
        let (mut part, others): (Cube, Cube) = cube.into_iter().partition(is_to_blame);
        if self.holds_first_state(&part) {
            part.extend(others.into_iter().find(|literal| !self.holds_first_state(&vec![*literal])));
        }
        part
    }

    fn add(&mut self, cube: Cube, level: usize) {
        let outside = self.now(&cube).into_iter().map(|bit| !bit);
        self.circuit.require_any(outside.chain([!self.frames[level - 1].switch]));
        self.frames[level - 1].cubes.push(cube);
    }

    /// Moves each cube to the next frame if it can. A frame that is left with none agrees with the next one.
    fn carry_forward(&mut self) -> Result<Option<usize>, Exhausted> {
        for level in 1..self.frames.len() {
            for cube in std::mem::take(&mut self.frames[level - 1].cubes) {
                if self.can_be_entered(&cube, level)? {
                    self.frames[level - 1].cubes.push(cube);
                } else {
                    self.add(cube, level + 1);
                }
            }
            if self.frames[level - 1].cubes.is_empty() {
                return Ok(Some(level + 1));
            }
        }
        Ok(None)
    }

    /// Checks the proof from scratch, so that it does not rest on the way in which it was found: the cubes of frame
    /// `level` leave out the first state, no commit enters them, and they cover every state that may be the target.
    fn is_invariant(&mut self, level: usize) -> Result<bool, Exhausted> {
        let cubes: Vec<Cube> = self.frames[level - 1..].iter().flat_map(|frame| frame.cubes.clone()).collect();
        if cubes.iter().any(|cube| self.holds_first_state(cube)) {
            return Ok(false);
        }
        let mut inside_now = Vec::new();
        let mut inside_next = Vec::new();
        for cube in &cubes {
            inside_now.push(self.circuit.all(self.now(cube)));
            inside_next.push(self.circuit.all(self.next(cube)));
        }
        let is_outside = !self.circuit.any(inside_now);
        let enters = self.circuit.any(inside_next);
        let can_enter = self.circuit.solve(&[is_outside, self.happens, enters])?;
        Ok(!can_enter && !self.sighting.is_possible(&mut self.circuit, &[is_outside])?)
    }
}

/// The assumptions that keep the state within frame `level`.
fn frame_bits(frames: &[Frame], tracked: &[Tracked], level: usize) -> Vec<Bit> {
    match level.checked_sub(1) {
        None => tracked.iter().filter_map(|tracked| Some(tracked.now.is(tracked.in_state?.1))).collect(),
        Some(place) => frames[place..].iter().map(|frame| frame.switch).collect(),
    }
}
