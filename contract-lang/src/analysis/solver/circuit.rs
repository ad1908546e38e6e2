//! A circuit of AND gates, kept as clauses in a SAT solver.

use std::collections::{HashMap, HashSet};
use std::ops::Not;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::{Budget, Exhausted};

/// The steps that are charged for one variable of the solver. One step is about one of the solver's propagations.
const STEPS_PER_VARIABLE: usize = 16;
/// The steps that are charged for one conflict, apart from its propagations.
const STEPS_PER_CONFLICT: usize = 60;
/// The solver pauses after at most about this many steps, so that its work can be charged.
const STEPS_BETWEEN_PAUSES: usize = 2_000_000;

/// A signal in a circuit: a constant, or something for the solver to decide.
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

    /// A constant for each of `values`.
    pub fn constants(values: &[bool]) -> Vec<Self> {
        values.iter().copied().map(Self::Known).collect()
    }
}

/// Makes the solver return after a number of conflicts.
#[derive(Default)]
struct Pause {
    conflicts_left: usize,
}

impl Callbacks for Pause {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.conflicts_left = self.conflicts_left.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0
    }
}

/// Gates and demands on them.
///
/// Building a gate cannot fail, which keeps formulas readable. Once the budget has run out, gates are no longer
/// built and their outputs mean nothing. [`Self::solve`] then fails, so draw conclusions from that alone.
pub struct Circuit {
    solver: Solver<Pause>,
    /// The output of each gate, by its inputs. A gate that is asked for twice is built once.
    outputs: HashMap<Rc<[Lit]>, Lit>,
    /// For each variable, the inputs of the gate whose output it is.
    inputs: Vec<Option<Rc<[Lit]>>>,
    /// The last solution. It is kept through later calls that find none.
    solution: Vec<lbool>,
    /// The assumptions that left the last call without a solution.
    to_blame: HashSet<Bit>,
    /// For each bit of a sequence that is known to be sorted, the number of that sequence and its place in it.
    pub(super) in_sequence: HashMap<Bit, (usize, usize)>,
    /// The result of sorting each list of bits that has been sorted.
    pub(super) sortings: HashMap<Vec<Bit>, Rc<[Bit]>>,
    pub budget: Budget,
}

impl Circuit {
    pub fn new(budget: &Budget) -> Self {
        Self {
            solver: Solver::new(SolverOpts::default(), Pause::default()),
            outputs: HashMap::new(),
            inputs: Vec::new(),
            solution: Vec::new(),
            to_blame: HashSet::new(),
            in_sequence: HashMap::new(),
            sortings: HashMap::new(),
            budget: budget.clone(),
        }
    }

    fn variable(&mut self, tried_first: lbool) -> Option<Lit> {
        self.budget.spend(STEPS_PER_VARIABLE).ok()?;
        self.inputs.push(None);
        Some(Lit::new(self.solver.new_var(tried_first, true), true))
    }

    /// A bit that the solver may set as it likes.
    pub fn free(&mut self) -> Bit {
        self.variable(lbool::UNDEF).map_or(FALSE, Bit::Open)
    }

    /// As many free bits as `count`.
    pub fn free_bits(&mut self, count: usize) -> Vec<Bit> {
        (0..count).map(|_| self.free()).collect()
    }

    /// A free bit that the solver makes true whenever nothing speaks against it.
    pub fn free_and_likely(&mut self) -> Bit {
        self.variable(lbool::TRUE).map_or(FALSE, Bit::Open)
    }

    /// Demands that `bit` holds in every solution.
    pub fn require(&mut self, bit: Bit) {
        self.require_any([bit]);
    }

    /// Demands that one of `bits` holds in every solution.
    pub fn require_any(&mut self, bits: impl IntoIterator<Item = Bit>) {
        let Some(negated) = conjunction(bits.into_iter().map(Not::not)) else { return };
        if self.budget.spend(4 + negated.len()).is_ok() {
            self.solver.add_clause_reuse(&mut negated.into_iter().map(Not::not).collect());
        }
    }

    /// Whether all of `bits` hold.
    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let mut given = 0;
        let inputs = conjunction(bits.into_iter().inspect(|_| given += 1));
        if self.budget.spend(1 + given / 4).is_err() {
            return FALSE;
        }
        match inputs.as_deref() {
            None => FALSE,
            Some([]) => TRUE,
            Some([only]) => Bit::Open(*only),
            Some(inputs) => self.outputs.get(inputs).copied().or_else(|| self.gate(inputs)).map_or(FALSE, Bit::Open),
        }
    }

    fn gate(&mut self, inputs: &[Lit]) -> Option<Lit> {
        self.budget.spend(3 * inputs.len()).ok()?;
        let output = self.variable(lbool::UNDEF)?;
        let mut clause = Vec::with_capacity(inputs.len() + 1);
        for input in inputs {
            clause.clear();
            clause.extend([!output, *input]);
            self.solver.add_clause_reuse(&mut clause);
        }
        clause.clear();
        clause.extend(inputs.iter().map(|input| !*input));
        clause.push(output);
        self.solver.add_clause_reuse(&mut clause);

        let inputs: Rc<[Lit]> = inputs.into();
        self.inputs[index_of(output)] = Some(inputs.clone());
        self.outputs.insert(inputs, output);
        Some(output)
    }

    /// Whether any of `bits` holds.
    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    /// Whether both bits of some pair hold.
    pub fn any_pair(&mut self, pairs: impl IntoIterator<Item = (Bit, Bit)>) -> Bit {
        let both: Vec<Bit> = pairs.into_iter().map(|(one, other)| self.all([one, other])).collect();
        self.any(both)
    }

    /// Whether `conclusion` holds if `premise` does.
    pub fn implies(&mut self, premise: Bit, conclusion: Bit) -> Bit {
        self.any([!premise, conclusion])
    }

    /// A bit that is true if `surely` is, and false if `possibly` is. Otherwise the solver chooses.
    pub fn between(&mut self, surely: Bit, possibly: Bit) -> Bit {
        if surely == possibly {
            return surely;
        }
        let choice = self.free();
        let chosen = self.all([possibly, choice]);
        self.any([surely, chosen])
    }

    /// Whether all of `assumed` can hold at once. If so, [`Self::value`] reads that solution.
    pub fn solve(&mut self, assumed: &[Bit]) -> Result<bool, Exhausted> {
        let size = self.inputs.len();
        self.budget.spend(20 + assumed.len() + size / 4)?;
        self.to_blame.clear();
        if assumed.contains(&FALSE) {
            self.to_blame.insert(FALSE);
            return Ok(false);
        }
        let literals: Vec<Lit> = assumed.iter().filter_map(|bit| literal_of(*bit)).collect();
        loop {
            self.solver.cb_mut().conflicts_left = (STEPS_BETWEEN_PAUSES / (size + 1)).clamp(20, 2000);
            let steps_before = self.steps_taken();
            let answer = self.solver.solve_limited(&literals);
            let paid = self.budget.spend(self.steps_taken() - steps_before);
            if answer == lbool::TRUE {
                self.solution.clear();
                self.solution.extend_from_slice(self.solver.get_model());
                return Ok(true);
            }
            if answer == lbool::FALSE {
                self.to_blame.extend(self.solver.unsat_core().iter().map(|literal| Bit::Open(!*literal)));
                return Ok(false);
            }
            paid?;
        }
    }

    fn steps_taken(&self) -> usize {
        let conflicts = self.solver.num_conflicts() as usize;
        (self.solver.num_propagations() + self.solver.num_decisions()) as usize + STEPS_PER_CONFLICT * conflicts
    }

    /// Whether the last call of [`Self::solve`], which found no solution, needed the assumption `bit` for that.
    pub fn was_to_blame(&self, bit: Bit) -> bool {
        self.to_blame.contains(&bit)
    }

    /// The value of `bit` in the last solution.
    pub fn value(&self, bit: Bit) -> bool {
        match bit {
            Bit::Known(value) => value,
            Bit::Open(literal) => (self.solution.get(index_of(literal)) == Some(&lbool::TRUE)) == literal.sign(),
        }
    }

    /// The values of `bits` in the last solution.
    pub fn values(&self, bits: &[Bit]) -> Vec<bool> {
        bits.iter().map(|bit| self.value(*bit)).collect()
    }

    /// The places of those of `bits` that are true in the last solution.
    pub fn true_among(&self, bits: &[Bit]) -> Vec<usize> {
        (0..bits.len()).filter(|place| self.value(bits[*place])).collect()
    }

    /// For each of `candidates`, which are free bits, whether the last solution needs its value to make `goals` true.
    /// All other free bits are taken to keep their values.
    pub fn needed_for(&self, goals: &[Bit], candidates: &[Bit]) -> Result<Vec<bool>, Exhausted> {
        self.budget.spend(self.inputs.len())?;
        // A true gate rests on all its inputs. A false one rests on one false input: the one that costs the fewest
        // candidates. Inputs come before their gates, so one pass finds every cost.
        let mut costs = vec![0_u32; self.inputs.len()];
        for literal in candidates.iter().filter_map(|bit| literal_of(*bit)) {
            costs[index_of(literal)] = 1;
        }
        for (gate, inputs) in self.inputs.iter().enumerate() {
            let Some(inputs) = inputs else { continue };
            costs[gate] = match self.cheapest_false(inputs, &costs) {
                Some(input) => costs[index_of(input)],
                None => inputs.iter().fold(0, |sum, input| sum.saturating_add(costs[index_of(*input)])),
            };
        }

        let mut reached = vec![false; self.inputs.len()];
        let mut waiting: Vec<Lit> = goals.iter().filter_map(|bit| literal_of(*bit)).collect();
        while let Some(literal) = waiting.pop() {
            if std::mem::replace(&mut reached[index_of(literal)], true) {
                continue;
            }
            let inputs = self.inputs[index_of(literal)].as_deref().unwrap_or_default();
            match self.cheapest_false(inputs, &costs) {
                Some(input) => waiting.push(input),
                None => waiting.extend(inputs),
            }
        }
        let is_reached = |bit: &Bit| literal_of(*bit).is_some_and(|literal| reached[index_of(literal)]);
        Ok(candidates.iter().map(is_reached).collect())
    }

    fn cheapest_false(&self, inputs: &[Lit], costs: &[u32]) -> Option<Lit> {
        let false_inputs = inputs.iter().copied().filter(|input| !self.value(Bit::Open(*input)));
        false_inputs.min_by_key(|input| costs[index_of(*input)])
    }
}

fn index_of(literal: Lit) -> usize {
    literal.var().idx() as usize
}

fn literal_of(bit: Bit) -> Option<Lit> {
    match bit {
        Bit::Known(_) => None,
        Bit::Open(literal) => Some(literal),
    }
}

/// The literals of a conjunction, sorted and each once. It is `None` if the conjunction is plainly false.
fn conjunction(bits: impl IntoIterator<Item = Bit>) -> Option<Vec<Lit>> {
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
    let contradicts_itself = literals.windows(2).any(|pair| pair[0] == !pair[1]);
    (!contradicts_itself).then_some(literals)
}

#[cfg(test)]
mod tests {
    use super::super::Stop;
    use super::*;

    #[test]
    fn a_circuit_that_outgrew_its_budget_gives_no_answer() {
        let mut circuit = Circuit::new(&Budget::new(200, &Stop::default()));
        let bits = circuit.free_bits(50);
        let all = circuit.all(bits);
        assert_eq!(circuit.solve(&[all]), Err(Exhausted));
    }

    #[test]
    fn a_stopped_circuit_gives_no_answer() {
        let stop = Stop::default();
        let mut circuit = Circuit::new(&Budget::new(1 << 20, &stop));
        let bit = circuit.free();
        assert_eq!(circuit.solve(&[bit]), Ok(true));
        stop.request();
        assert_eq!(circuit.solve(&[bit]), Err(Exhausted));
    }
}
