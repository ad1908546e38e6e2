//! The rules of a slice as circuits, once for each name. Both models use them, and differ only in the atoms' truth.
//!
//! Here each atom has a name in the place of its variable. An instance is a rule for one name. Its state is
//! one bit for each clause that can be left of it. These bits come first in the state of either model.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::checks::{Checks, checks_of};
use super::counters::{Counter, Past, nested_pairs};
use super::progression::{self, Leftovers};
use super::slice::Slice;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE};
use crate::eval::program::Test;
use crate::eval::remainder::Duties;
use crate::syntax::{Atom, Tally};
use crate::{Pattern, Rule};

pub struct Monitors {
    /// The names that stand for a variable.
    pub names: Vec<String>,
    /// Those with a tally come last. One of those stands here once for each different past that its tallies have.
    pub atoms: Vec<Atom>,
    pub counters: Vec<Counter>,
    /// What [`nested_pairs`] gives for the counters.
    pub nested_counters: Vec<(usize, usize)>,
    /// For each atom that tests values, the checks that it comes to.
    pub checks: Vec<Option<Checks>>,
    /// The bits of the instances at the start.
    pub start: Vec<bool>,
    /// For each literal of the slice's deed, its atom for each name, and the truth that it must have.
    deed: Vec<(Vec<usize>, bool)>,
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
    /// The place of each of the rule's atoms, for this name.
    atoms: Vec<usize>,
    bits: Range<usize>,
    /// The place of its name, if the rule has a variable.
    name: Option<usize>,
}

/// The atoms and counters that have been made so far, so that none is made twice.
#[derive(Default)]
struct Index {
    /// For each atom of the slice that has no tally, its place for each name. One with no variable has a single place.
    by_name: HashMap<Atom, Vec<usize>>,
    atoms: HashMap<(Atom, Vec<usize>), usize>,
    counters: HashMap<Counter, usize>,
}

impl Monitors {
    /// `names` must not be empty.
    pub fn new(slice: &Slice, names: Vec<String>, budget: &Budget) -> Result<Self, Exhausted> {
        let mut monitors = Self {
            names,
            atoms: Vec::new(),
            start: Vec::new(),
            counters: Vec::new(),
            nested_counters: Vec::new(),
            checks: Vec::new(),
            deed: Vec::new(),
            rules: Vec::new(),
            rules_in_contract: slice.baseline.contract.rules().len(),
        };
        let mut index = Index::default();
        for atom in slice.atoms.iter().filter(|atom| atom.tallies().next().is_none()) {
            let places = monitors.add_atom(slice, atom, None, &mut index, budget)?;
            index.by_name.insert(atom.clone(), places);
        }
        for place in &slice.rules {
            monitors.add_rule(slice, *place, &mut index, budget)?;
        }
        let deed = &slice.focus.deed;
        for (atom, wanted) in &deed.literals {
            let places = monitors.add_atom(slice, atom, deed.counted_by, &mut index, budget)?;
            monitors.deed.push((places, *wanted));
        }
        monitors.nested_counters = nested_pairs(&monitors.counters, budget)?;
        Ok(monitors)
    }

    /// The place of `atom` for each name. Its tallies are those of the contract's rule at `counted_by`.
    fn add_atom(
        &mut self,
        slice: &Slice,
        atom: &Atom,
        counted_by: Option<usize>,
        index: &mut Index,
        budget: &Budget,
    ) -> Result<Vec<usize>, Exhausted> {
        if let Some(known) = index.by_name.get(atom) {
            return Ok(known.clone());
        }
        let size = atom.to_string().len();
        let uses = atom.patterns().into_iter().flat_map(Pattern::variables).count();
        let mut places = Vec::new();
        for name in 0..if uses > 0 { self.names.len() } else { 1 } {
            budget.spend(32 + (size + uses * self.names[name].len()) / 4)?;
            let mut counters = Vec::new();
            for tally in atom.tallies() {
                let counter = self.counter(slice, tally, name, counted_by, index, budget)?;
                counters.push(*index.counters.entry(counter).or_insert_with_key(|counter| {
                    self.counters.push(counter.clone());
                    self.counters.len() - 1
                }));
            }
            let named = (atom.for_name(&self.names[name]), counters);
            places.push(*index.atoms.entry(named).or_insert_with_key(|(atom, counters)| {
                self.atoms.push(atom.clone());
                self.checks.push(checks_of(atom, counters));
                self.atoms.len() - 1
            }));
        }
        Ok(places)
    }

    /// The counter of a tally of the rule at `counted_by`, for the name at `name`.
    fn counter(
        &self,
        slice: &Slice,
        tally: &Tally,
        name: usize,
        counted_by: Option<usize>,
        index: &Index,
        budget: &Budget,
    ) -> Result<Counter, Exhausted> {
        let contract = &slice.baseline.contract;
        // A tally that no rule keeps has no value, so a question about it stays open.
        let running = &contract.running()[counted_by.ok_or(Exhausted)?];
        let conditions = tally.label.iter().map(|one| (atom_for(&index.by_name[&one.atom], name), one.positive));
        let mut label: Vec<(usize, bool)> = conditions.collect();
        label.sort_unstable();
        label.dedup();
        Ok(Counter {
            label,
            summed: tally.summed.as_ref().map(|path| path.for_name(&self.names[name])),
            window: tally.window.map(|window| window.milliseconds()),
            past: Past::of(running, tally, &self.names[name], contract.time(), budget)?,
        })
    }

    fn add_rule(&mut self, slice: &Slice, place: usize, index: &mut Index, budget: &Budget) -> Result<(), Exhausted> {
        let running = &slice.baseline.contract.running()[place];
        let program = running.rule.program();
        let has_variable = program.atoms.iter().any(Atom::has_variable);
        let names: Vec<Option<usize>> =
            if has_variable { (0..self.names.len()).map(Some).collect() } else { vec![None] };
        let mut atoms_by_name = Vec::new();
        for atom in &program.atoms {
            atoms_by_name.push(self.add_atom(slice, atom, Some(place), index, budget)?);
        }
        let left_for = |name: &Option<usize>| running.monitor.remainder(&self.names[name.unwrap_or(0)]).clauses();
        budget.spend_on_texts(names.iter().map(|name| 1 + left_for(name).count()).sum())?;
        let clauses = progression::reachable_clauses(program, names.iter().flat_map(left_for), budget)?;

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
                let test_fails = |test: Test| has_truth(instance.atoms[test.atom], !test.wanted);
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

    /// Whether the literals of the slice's deed are met for some name.
    pub fn meets_deed(&self, circuit: &mut Circuit, has_truth: &dyn Fn(usize, bool) -> Bit) -> Bit {
        let names = self.deed.iter().map(|(atoms, _)| atoms.len()).max().unwrap_or(1);
        let met_for =
            |name| circuit.all(self.deed.iter().map(|(atoms, wanted)| has_truth(atom_for(atoms, name), *wanted)));
        let met: Vec<Bit> = (0..names).map(met_for).collect();
        circuit.any(met)
    }
}

/// Of an atom's places, the one for the name at `name`.
fn atom_for(atoms: &[usize], name: usize) -> usize {
    if let [only] = atoms { *only } else { atoms[name] }
}
