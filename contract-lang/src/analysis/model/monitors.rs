//! The rules of a slice as circuits, once for each name. Both models use them, and differ only in the atoms' truth.
//!
//! An atom is a predicate with a name in the place of its variable. An instance is a rule for one name. Its state is
//! one bit for each clause that can be left of it. These bits come first in the state of either model.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::progression::{self, Leftovers};
use super::slice::Slice;
use crate::analysis::goal::Deed;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE};
use crate::eval::program::Test;
use crate::eval::remainder::Duties;
use crate::{Pattern, Predicate, Rule};

pub struct Monitors {
    /// The names that stand for a variable.
    pub names: Vec<String>,
    pub atoms: Vec<Predicate>,
    /// The bits of the instances at the start.
    pub start: Vec<bool>,
    /// For each predicate of the slice, its atom for each name. One with no variable has a single atom.
    atoms_of: HashMap<Predicate, Vec<usize>>,
    rules: Vec<MonitoredRule>,
    rules_in_contract: usize,
}

struct MonitoredRule {
    place: usize,
    rule: Arc<Rule>,
    clauses: Vec<Duties>,
    instances: Vec<Instance>,
}

struct Instance {
    /// The atom of each of the rule's predicates.
    atoms: Vec<usize>,
    bits: Range<usize>,
    /// The place of its name, if the rule has a variable.
    name: Option<usize>,
}

impl Monitors {
    /// `names` must not be empty.
    pub fn new(slice: &Slice, names: Vec<String>, budget: &Budget) -> Result<Self, Exhausted> {
        let mut monitors = Self {
            names,
            atoms: Vec::new(),
            start: Vec::new(),
            atoms_of: HashMap::new(),
            rules: Vec::new(),
            rules_in_contract: slice.baseline.contract.rules().len(),
        };
        monitors.add_atoms(slice, budget)?;
        for place in &slice.rules {
            monitors.add_rule(slice, *place, budget)?;
        }
        Ok(monitors)
    }

    fn add_atoms(&mut self, slice: &Slice, budget: &Budget) -> Result<(), Exhausted> {
        let mut places: HashMap<Predicate, usize> = HashMap::new();
        for predicate in &slice.predicates {
            let names = if predicate.has_variable() { &self.names[..] } else { &self.names[..1] };
            let size = predicate.to_string().len();
            let uses = predicate.patterns().flat_map(Pattern::variables).count();
            let mut atoms = Vec::new();
            for name in names {
                budget.spend(32 + (size + uses * name.len()) / 4)?;
                let place = places.entry(predicate.for_name(name)).or_insert_with_key(|atom| {
                    self.atoms.push(atom.clone());
                    self.atoms.len() - 1
                });
                atoms.push(*place);
            }
            self.atoms_of.insert(predicate.clone(), atoms);
        }
        Ok(())
    }

    fn add_rule(&mut self, slice: &Slice, place: usize, budget: &Budget) -> Result<(), Exhausted> {
        let running = &slice.baseline.contract.running()[place];
        let program = running.rule.program();
        let has_variable = program.predicates.iter().any(Predicate::has_variable);
        let names: Vec<Option<usize>> =
            if has_variable { (0..self.names.len()).map(Some).collect() } else { vec![None] };
        let left_for = |name: &Option<usize>| running.monitor.remainder(&self.names[name.unwrap_or(0)]).clauses();
        budget.spend_on_texts(names.iter().map(|name| 1 + left_for(name).count()).sum())?;
        let clauses = progression::reachable_clauses(program, names.iter().flat_map(left_for), budget)?;

        let atoms_by_name: Vec<&Vec<usize>> = program.predicates.iter().map(|one| &self.atoms_of[one]).collect();
        let mut instances = Vec::new();
        for name in &names {
            budget.spend(8 + atoms_by_name.len() + clauses.len())?;
            let bits = self.start.len()..self.start.len() + clauses.len();
            self.start.resize(bits.end, false);
            for clause in left_for(name).filter_map(|clause| clauses.binary_search(&clause).ok()) {
                self.start[bits.start + clause] = true;
            }
            let atoms = atoms_by_name.iter().map(|atoms| atom_for(atoms, name.unwrap_or(0))).collect();
            instances.push(Instance { atoms, bits, name: *name });
        }
        self.rules.push(MonitoredRule { place, rule: running.rule.clone(), clauses, instances });
        Ok(())
    }

    /// The state bits of the instances for the names at `names`.
    pub fn bits_for_names(&self, names: Range<usize>) -> impl Iterator<Item = usize> {
        let instances = self.rules.iter().flat_map(|rule| &rule.instances);
        instances
            .filter(move |instance| instance.name.is_some_and(|name| names.contains(&name)))
            .flat_map(|instance| instance.bits.clone())
    }

    /// For each rule of the contract, whether one of its instances refuses. `has_truth` says whether an atom has a
    /// truth value. A rule outside the slice never refuses.
    pub fn refusals(&self, circuit: &mut Circuit, state: &[Bit], has_truth: &dyn Fn(usize, bool) -> Bit) -> Vec<Bit> {
        let mut refusals = vec![FALSE; self.rules_in_contract];
        for rule in &self.rules {
            let mut broken = Vec::new();
            for instance in &rule.instances {
                let test_fails = |test: Test| has_truth(instance.atoms[test.predicate], !test.wanted);
                for (clause, is_left) in rule.clauses.iter().zip(&state[instance.bits.clone()]) {
                    if *is_left != FALSE && circuit.budget.spend(2).is_ok() {
                        broken
                            .push((*is_left, progression::breaks(circuit, rule.rule.program(), *clause, &test_fails)));
                    }
                }
            }
            refusals[rule.place] = circuit.any_pair(broken);
        }
        refusals
    }

    /// The bits of the instances after a commit that they all accept.
    pub fn advance(&self, circuit: &mut Circuit, state: &[Bit], truths: &[Bit]) -> Result<Vec<Bit>, Exhausted> {
        let mut next = Vec::with_capacity(self.start.len());
        for rule in &self.rules {
            let program = rule.rule.program();
            for instance in &rule.instances {
                circuit.budget.spend(instance.atoms.len() + rule.clauses.len())?;
                let truths: Vec<Bit> = instance.atoms.iter().map(|atom| truths[*atom]).collect();
                let mut left = Leftovers::new();
                for (clause, is_left) in rule.clauses.iter().zip(&state[instance.bits.clone()]) {
                    if *is_left == FALSE {
                        continue;
                    }
                    for (leftover, condition) in progression::leftovers_of_clause(circuit, program, *clause, &truths)? {
                        let condition = circuit.all([*is_left, condition]);
                        progression::leave(circuit, &mut left, leftover, condition);
                    }
                }
                next.extend(rule.clauses.iter().map(|clause| left.get(clause).copied().unwrap_or(FALSE)));
            }
        }
        Ok(next)
    }

    /// Whether the literals of `deed` are met for some name. The deed must be that of the slice.
    pub fn meets(&self, circuit: &mut Circuit, deed: &Deed, has_truth: &dyn Fn(usize, bool) -> Bit) -> Bit {
        let literals: Vec<_> = deed.literals.iter().map(|(one, wanted)| (&self.atoms_of[one], *wanted)).collect();
        let names = if deed.has_variable() { self.names.len() } else { 1 };
        let met_for =
            |name| circuit.all(literals.iter().map(|(atoms, wanted)| has_truth(atom_for(atoms, name), *wanted)));
        let met: Vec<Bit> = (0..names).map(met_for).collect();
        circuit.any(met)
    }
}

/// A predicate's atom for the name at `name`.
fn atom_for(atoms: &[usize], name: usize) -> usize {
    if let [only] = atoms { *only } else { atoms[name] }
}
