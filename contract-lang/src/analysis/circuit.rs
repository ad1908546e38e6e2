//! Boolean circuits on a SAT solver, and the budget that bounds them.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Not;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

/// The budget ran out, so the question is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the analysis reached its limit on work")]
pub struct Exhausted;

/// Work that may still be done. It counts gates and solver steps, not time, so results are the same everywhere.
#[derive(Clone)]
pub struct Budget {
    own: Rc<Cell<u64>>,
    total: Rc<Cell<u64>>,
    /// What each question starts with.
    share: u64,
}

impl Budget {
    /// One question may use `share`, and all together ten times that.
    pub fn new(share: u64) -> Self {
        Self { own: Rc::new(Cell::new(share)), total: Rc::new(Cell::new(share.saturating_mul(10))), share }
    }

    /// The budget of one more question.
    pub fn next(&self) -> Self {
        Self { own: Rc::new(Cell::new(self.share)), ..self.clone() }
    }

    /// Gives this question a whole share again, for its next length of history. The total still runs down.
    pub fn refill(&self) {
        self.own.set(self.share);
    }

    pub fn spend(&self, work: usize) {
        [&self.own, &self.total].iter().for_each(|left| left.set(left.get().saturating_sub(work as u64)));
    }

    pub fn check(&self) -> Result<(), Exhausted> {
        if self.own.get().min(self.total.get()) == 0 { Err(Exhausted) } else { Ok(()) }
    }
}

struct Meter {
    budget: Budget,
    per_conflict: usize,
}

impl Callbacks for Meter {
    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.budget.spend(self.per_conflict);
    }

    fn stop(&self) -> bool {
        self.budget.check().is_err()
    }
}

/// A signal: a constant, or something for the solver to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bit {
    Known(bool),
    Open(Lit),
}

pub const TRUE: Bit = Bit::Known(true);
pub const FALSE: Bit = Bit::Known(false);

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Open(literal) => Self::Open(!literal),
        }
    }
}

impl Bit {
    /// The signal that this one has `value`.
    pub fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }
}

pub struct Circuit {
    solver: Solver<Meter>,
    gates: HashMap<Vec<Lit>, Lit>,
    /// The last solution, kept through later calls that find none.
    solution: Vec<lbool>,
    pub budget: Budget,
}

impl Circuit {
    pub fn new(budget: &Budget) -> Self {
        let meter = Meter { budget: budget.clone(), per_conflict: 0 };
        Self {
            solver: Solver::new(SolverOpts::default(), meter),
            gates: HashMap::new(),
            solution: Vec::new(),
            budget: budget.clone(),
        }
    }

    fn variable(&mut self) -> Lit {
        self.budget.spend(1);
        Lit::new(self.solver.new_var_default(), true)
    }

    pub fn free(&mut self) -> Bit {
        Bit::Open(self.variable())
    }

    /// Demands that one of `bits` holds.
    pub fn require_any(&mut self, bits: impl IntoIterator<Item = Bit>) {
        if let Some(mut clause) = open_literals(bits.into_iter().map(Not::not)) {
            clause.iter_mut().for_each(|literal| *literal = !*literal);
            self.solver.add_clause_reuse(&mut clause);
        }
    }

    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let Some(inputs) = open_literals(bits) else { return FALSE };
        match inputs[..] {
            [] => return TRUE,
            [only] => return Bit::Open(only),
            _ if let Some(known) = self.gates.get(&inputs) => return Bit::Open(*known),
            _ => self.budget.spend(inputs.len() / 2),
        }
        let output = self.variable();
        for input in &inputs {
            self.solver.add_clause_reuse(&mut vec![!output, *input]);
        }
        self.solver.add_clause_reuse(&mut inputs.iter().map(|input| !*input).chain([output]).collect());
        self.gates.insert(inputs, output);
        Bit::Open(output)
    }

    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    /// Whether both bits of some pair hold.
    pub fn any_pair(&mut self, pairs: impl IntoIterator<Item = (Bit, Bit)>) -> Bit {
        let both: Vec<Bit> = pairs.into_iter().map(|(one, other)| self.all([one, other])).collect();
        self.any(both)
    }

    pub fn require_at_most_one(&mut self, bits: &[Bit]) {
        let mut earlier = FALSE;
        for bit in bits {
            self.require_any([!earlier, !*bit]);
            earlier = self.any([earlier, *bit]);
        }
    }

    /// `bits` sorted with the true ones first, by Batcher's network: output n says that more than n hold.
    pub fn sorted(&mut self, bits: &[Bit]) -> Vec<Bit> {
        let mut wires: Vec<Bit> = bits.iter().copied().filter(|bit| *bit != FALSE).collect();
        self.budget.spend(wires.len());
        for block in (0..).map(|power| 1_usize << power).take_while(|block| *block < bits.len()) {
            for gap in std::iter::successors(Some(block), |gap| (*gap > 1).then_some(gap / 2)) {
                for start in (gap % block..wires.len().saturating_sub(gap)).step_by(2 * gap) {
                    for low in (start..(start + gap).min(wires.len() - gap))
                        .filter(|low| low / (2 * block) == (low + gap) / (2 * block))
                    {
                        let pair = [wires[low], wires[low + gap]];
                        (wires[low], wires[low + gap]) = (self.any(pair), self.all(pair));
                    }
                }
            }
        }
        wires
    }

    pub fn at_least(&mut self, count: usize, bits: &[Bit]) -> Bit {
        match count {
            0 => TRUE,
            1 => self.any(bits.iter().copied()),
            _ if count > bits.len() => FALSE,
            _ => self.sorted(bits).get(count - 1).copied().unwrap_or(FALSE),
        }
    }

    /// Whether all of `assumed` can hold at once. If so, [`Self::value`] reads that solution.
    pub fn solve(&mut self, assumed: &[Bit]) -> Result<bool, Exhausted> {
        let size = self.solver.num_vars() as usize;
        self.budget.spend(5 + size / 20);
        self.budget.check()?;
        let Some(assumed) = open_literals(assumed.iter().copied()) else { return Ok(false) };
        self.solver.cb_mut().per_conflict = 10 + size / 500;
        let answer = self.solver.solve_limited(&assumed);
        self.solver.cb_mut().per_conflict = 0;
        if answer == lbool::TRUE {
            self.solution = self.solver.get_model().to_vec();
        }
        if answer == lbool::UNDEF { Err(Exhausted) } else { Ok(answer == lbool::TRUE) }
    }

    pub fn value(&self, bit: Bit) -> bool {
        match bit {
            Bit::Known(value) => value,
            Bit::Open(literal) => {
                (self.solution.get(literal.var().idx() as usize) == Some(&lbool::TRUE)) == literal.sign()
            }
        }
    }

    pub fn values(&self, bits: &[Bit]) -> Vec<bool> {
        bits.iter().map(|bit| self.value(*bit)).collect()
    }

    /// Given a solution under `assumed`, finds one with the fewest of `bits` true, and assumes that number from now on.
    pub fn minimise(&mut self, assumed: &mut Vec<Bit>, bits: &[Bit]) -> Result<usize, Exhausted> {
        let count = |circuit: &Self| bits.iter().filter(|bit| circuit.value(**bit)).count();
        let (mut least, mut most, more_than) = (0, count(self), self.sorted(bits));
        while least < most {
            let middle = (least + most) / 2;
            if self.solve(&[assumed, &[!more_than[middle]][..]].concat())? {
                most = count(self)
            } else {
                least = middle + 1
            }
        }
        assumed.extend(more_than.get(most).map(|more| !*more));
        Ok(most)
    }

    /// Given a solution under `assumed`, turns off each of `bits` that it can, and assumes those off from now on.
    pub fn prune(&mut self, assumed: &mut Vec<Bit>, bits: &[Bit]) -> Result<(), Exhausted> {
        // Whole runs are tried first, since most bits are on for no reason.
        let on: Vec<Bit> = bits.iter().copied().filter(|bit| self.value(*bit)).collect();
        let mut runs = vec![&on[..]];
        assumed.extend(bits.iter().filter(|bit| !self.value(**bit)).map(|bit| !*bit));
        while let Some(run) = runs.pop() {
            let (off, on): (Vec<Bit>, _) =
                (run.iter().map(|bit| !*bit).collect(), run.iter().any(|bit| self.value(*bit)));
            if !on || self.solve(&[assumed, &off[..]].concat())? {
                assumed.extend(off);
            } else if run.len() > 1 {
                let (first, second) = run.split_at(run.len() / 2);
                runs.extend([first, second]);
            }
        }
        Ok(())
    }
}

/// The literals of a conjunction, sorted and each once; `None` if it is plainly false.
fn open_literals(bits: impl IntoIterator<Item = Bit>) -> Option<Vec<Lit>> {
    let mut literals = Vec::new();
    for bit in bits {
        match bit {
            Bit::Known(true) => {}
            Bit::Known(false) => return None,
            Bit::Open(literal) => literals.push(literal),
        }
    }
    literals.sort_unstable();
    literals.dedup();
    (!literals.windows(2).any(|pair| pair[0] == !pair[1])).then_some(literals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_network_sorts_every_input() {
        for width in 0..=11 {
            for pattern in 0_u32..1 << width {
                let mut circuit = Circuit::new(&Budget::new(1 << 20));
                let bits: Vec<Bit> = (0..width).map(|_| circuit.free()).collect();
                let sorted = circuit.sorted(&bits);
                let assumed: Vec<Bit> =
                    bits.iter().enumerate().map(|(place, bit)| bit.is(pattern >> place & 1 == 1)).collect();
                assert!(circuit.solve(&assumed).unwrap());
                assert_eq!(
                    circuit.values(&sorted),
                    (0..width).map(|place| place < pattern.count_ones()).collect::<Vec<_>>()
                );
            }
        }
    }
}
