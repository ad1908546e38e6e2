//! A contract as a machine over bits: a state, a commit, each rule's verdict, and the next state.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::automaton::{self, Left};
use super::circuit::{Bit, Budget, Circuit, Exhausted, FALSE, TRUE};
use super::invariant::Scope;
use super::witness::Attempt;
use super::world::{World, meets};
use super::{Goal, symmetry};
use crate::monitor::UNSEEN;
use crate::remainder::Duties;
use crate::{Action, Contract, Operand, Predicate, Type};

/// A commit: which bits of `acts` mean what is the model's to say. `signers` has a bit for each key.
#[derive(Clone)]
pub struct Input {
    pub acts: Vec<Bit>,
    pub signers: Vec<Bit>,
    /// If not empty: for each predicate about signers, its truth, whatever `signers` say.
    pub granted: BTreeMap<usize, Bit>,
}

impl Input {
    /// The same actions with other signers.
    pub fn signed_by(&self, signers: Vec<Bit>) -> Self {
        Self { signers, ..self.clone() }
    }
}

/// What a commit does to a state.
pub struct Step {
    /// It is well formed.
    pub valid: Bit,
    /// For each rule, that it refuses.
    pub refuses: Vec<Bit>,
    /// Valid, and refused by none.
    pub accepted: Bit,
    pub next: Vec<Bit>,
}

/// A predicate with its paths looked up. Numbers are indices of state bits, acts or keys.
#[derive(PartialEq, Eq, Hash, Clone)]
enum Atom {
    AnyHeld(Vec<usize>),
    AnyAct(Vec<usize>),
    AnyHeldPair(Vec<(usize, usize)>),
    AnyActSigned(Vec<(usize, usize)>),
    /// So many of these keys signed, or all; each with the bits that put it under that path.
    Signed(Option<usize>, String, Vec<(usize, Vec<usize>)>),
}

/// One rule for one name.
struct Instance {
    rule: usize,
    atoms: Vec<usize>,
    /// The state bit of the rule's first clause.
    first: usize,
}

/// Where a cell's bits are: one in the state and one act for each value, then an act that deletes it.
struct Place {
    held: Range<usize>,
    posts: Range<usize>,
}

pub struct Model {
    pub contract: Contract,
    pub world: World,
    pub classes: Vec<Vec<usize>>,
    pub initial: Vec<bool>,
    /// The state bits that stand for more than themselves: a proof holds only if they keep their first value.
    pub open_ended: Vec<usize>,
    /// Those of them that put a key somewhere new.
    pub new_keys: Vec<usize>,
    places: Vec<Place>,
    /// The act of the first named action. The last act of all adds a rule.
    first_action: usize,
    key_index: HashMap<String, usize>,
    clauses: Vec<Vec<Duties>>,
    atoms: Vec<Atom>,
    instances: Vec<Instance>,
}

impl Model {
    pub fn new(
        contract: &Contract,
        goals: &[Goal],
        aliases: &BTreeSet<String>,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let world = World::new(contract, goals, aliases)?;
        let (mut initial, mut open_ended, mut places, mut acts) = (Vec::new(), Vec::new(), Vec::new(), 0);
        let mut new_keys = Vec::new();
        for cell in &world.cells {
            let held = initial.len()..initial.len() + if cell.tracked { cell.values.len() } else { 0 };
            initial.extend((0..held.len()).map(|value| cell.initial == Some(value)));
            open_ended.extend(held.clone().filter(|bit| cell.open_ended && !initial[*bit]));
            new_keys.extend(held.clone().filter(|bit| cell.path.kind() == Type::Id && !initial[*bit]));
            places.push(Place { held, posts: acts..acts + cell.values.len() });
            acts += cell.values.len() + 1;
        }
        let key_index = world.keys.iter().enumerate().map(|(index, key)| (key.text.clone(), index)).collect();
        let (classes, (clauses, atoms, instances)) = (symmetry::classes(contract, &world), Default::default());
        let mut model = Self {
            contract: contract.clone(),
            world,
            classes,
            initial,
            open_ended,
            new_keys,
            places,
            first_action: acts,
            key_index,
            clauses,
            atoms,
            instances,
        };
        model.instantiate(contract, budget)?;
        Ok(model)
    }

    fn instantiate(&mut self, contract: &Contract, budget: &Budget) -> Result<(), Exhausted> {
        let mut interned: HashMap<Atom, usize> = HashMap::new();
        let mut fixed: HashMap<&Predicate, usize> = HashMap::new();
        for (rule, running) in contract.running().iter().enumerate() {
            let program = running.rule.program();
            let mut names = vec![UNSEEN.to_owned()];
            if program.predicates.iter().any(Predicate::has_variable) {
                names.extend(self.world.names.iter().chain(&self.world.newcomers).cloned());
            }
            let clauses = automaton::clauses(
                program,
                names.iter().flat_map(|name| running.monitor.remainder(name).clauses()),
                budget,
            )?;
            for name in &names {
                let atoms = program.predicates.iter().map(|predicate| {
                    let mut intern = || {
                        let next = interned.len();
                        *interned.entry(self.atom(predicate, name)).or_insert(next)
                    };
                    if predicate.has_variable() { intern() } else { *fixed.entry(predicate).or_insert_with(intern) }
                });
                let instance = Instance { rule, atoms: atoms.collect(), first: self.initial.len() };
                let left: Vec<Duties> = running.monitor.remainder(name).clauses().collect();
                self.initial.extend(clauses.iter().map(|clause| left.contains(clause)));
                if self.world.newcomers.contains(name) {
                    self.open_ended.extend(instance.first..self.initial.len());
                }
                budget.spend(instance.atoms.len() + clauses.len());
                budget.check()?;
                self.instances.push(instance);
            }
            self.clauses.push(clauses);
        }
        self.atoms =
            interned.into_iter().map(|(atom, index)| (index, atom)).collect::<BTreeMap<_, _>>().into_values().collect();
        Ok(())
    }

    fn rule_act(&self) -> usize {
        self.first_action + self.world.actions.len()
    }

    /// The state bits under `root`, each with its value.
    fn held_under<'a>(&'a self, root: &'a str) -> impl Iterator<Item = (usize, &'a serde_json::Value)> {
        self.world.cells_under(root).flat_map(|cell| self.places[cell].held.clone().zip(&self.world.cells[cell].values))
    }

    fn key_cells<'a>(&'a self, root: &'a str) -> impl Iterator<Item = usize> {
        self.world.cells_under(root).filter(|cell| self.world.cells[*cell].path.kind() == Type::Id)
    }

    /// Each key that could be under `root`, with the state bits that put it there.
    fn holders(&self, root: &str) -> Vec<(usize, Vec<usize>)> {
        let mut holders: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for cell in self.key_cells(root) {
            for (bit, key) in self.places[cell].held.clone().zip(&self.world.cells[cell].values) {
                holders.entry(self.key_index[key.as_str().unwrap_or_default()]).or_default().push(bit);
            }
        }
        holders.into_iter().collect()
    }

    fn atom(&self, predicate: &Predicate, name: &str) -> Atom {
        let path = predicate.path().map_or("/".into(), |pattern| pattern.resolve(name));
        let cells = || self.world.cells_under(&path);
        let posts = || cells().flat_map(|cell| self.places[cell].posts.clone().zip(&self.world.cells[cell].values));
        let deletes = || cells().map(|cell| self.places[cell].posts.end);
        match predicate {
            Predicate::SignedBy(_) | Predicate::AnySigned(_) => {
                Atom::Signed(Some(1), path.to_string(), self.holders(&path))
            }
            Predicate::Threshold(count, _) => {
                Atom::Signed(Some(*count as usize), path.to_string(), self.holders(&path))
            }
            Predicate::AllSigned(_) => Atom::Signed(None, path.to_string(), self.holders(&path)),
            Predicate::Modifies(_) => Atom::AnyAct(posts().map(|(act, _)| act).chain(deletes()).collect()),
            Predicate::PostsUnder(_) | Predicate::Post => Atom::AnyAct(posts().map(|(act, _)| act).collect()),
            Predicate::Delete => Atom::AnyAct(deletes().collect()),
            Predicate::Sets(..) => {
                Atom::AnyAct(posts().filter(|(_, value)| meets(predicate, value)).map(|(act, _)| act).collect())
            }
            Predicate::Rule => Atom::AnyAct(vec![self.rule_act()]),
            Predicate::Action(wanted) => Atom::AnyAct(
                (self.first_action..)
                    .zip(&self.world.actions)
                    .filter(|(_, name)| *name == wanted)
                    .map(|(act, _)| act)
                    .collect(),
            ),
            Predicate::PostsOwnKey(_) => Atom::AnyActSigned(
                posts().map(|(act, key)| (act, self.key_index[key.as_str().unwrap_or_default()])).collect(),
            ),
            Predicate::Num(comparison, _, Operand::Path(other)) => {
                let other = other.resolve(name);
                let pairs =
                    self.held_under(&path).flat_map(|left| self.held_under(&other).map(move |right| (left, right)));
                let holds = |left: &serde_json::Value, right: &serde_json::Value| {
                    left.as_i64().zip(right.as_i64()).is_some_and(|(left, right)| comparison.holds(left, right))
                };
                Atom::AnyHeldPair(
                    pairs
                        .filter(|(left, right)| holds(left.1, right.1))
                        .map(|(left, right)| (left.0, right.0))
                        .collect(),
                )
            }
            _ => Atom::AnyHeld(
                self.held_under(&path).filter(|(_, value)| meets(predicate, value)).map(|(bit, _)| bit).collect(),
            ),
        }
    }

    fn truth(circuit: &mut Circuit, atom: &Atom, state: &[Bit], input: &Input) -> Bit {
        match atom {
            Atom::AnyHeld(bits) => circuit.any(bits.iter().map(|bit| state[*bit])),
            Atom::AnyAct(acts) => circuit.any(acts.iter().map(|act| input.acts[*act])),
            Atom::AnyHeldPair(pairs) => {
                circuit.any_pair(pairs.iter().map(|(left, right)| (state[*left], state[*right])))
            }
            Atom::AnyActSigned(pairs) => {
                circuit.any_pair(pairs.iter().map(|(act, key)| (input.acts[*act], input.signers[*key])))
            }
            Atom::Signed(count, _, holders) => {
                let there = |(key, bits): &(usize, Vec<usize>)| {
                    (circuit.any(bits.iter().map(|bit| state[*bit])), input.signers[*key])
                };
                let keys: Vec<(Bit, Bit)> = holders.iter().map(there).collect();
                let signed: Vec<Bit> = keys.iter().map(|(there, signs)| circuit.all([*there, *signs])).collect();
                let enough = circuit.at_least(count.unwrap_or(1), &signed);
                let absent =
                    circuit.any_pair(keys.iter().filter(|_| count.is_none()).map(|(there, signs)| (*there, !*signs)));
                circuit.all([enough, !absent])
            }
        }
    }

    pub fn start(&self) -> Vec<Bit> {
        self.initial.iter().copied().map(Bit::Known).collect()
    }

    /// Any state in which the bits that are `frozen` have their first values.
    pub fn any_state(&self, circuit: &mut Circuit, frozen: &[bool]) -> Vec<Bit> {
        let state: Vec<Bit> = self
            .initial
            .iter()
            .zip(frozen)
            .map(|(first, frozen)| if *frozen { Bit::Known(*first) } else { circuit.free() })
            .collect();
        self.places.iter().for_each(|place| circuit.require_at_most_one(&state[place.held.clone()]));
        state
    }

    /// Any commit in `scope`, whoever signs it.
    pub fn any_commit(&self, circuit: &mut Circuit, scope: Scope) -> Input {
        let mut acts = Vec::new();
        for (cell, place) in self.world.cells.iter().zip(&self.places) {
            let writable = !(scope.keys_fixed && cell.path.kind() == Type::Id);
            acts.extend(
                (0..=place.posts.len()).map(|act| {
                    if writable && (act < place.posts.len() || cell.tracked) { circuit.free() } else { FALSE }
                }),
            );
            circuit.require_at_most_one(&acts[place.posts.start..]);
        }
        acts.extend((self.first_action..=self.rule_act()).map(|_| circuit.free()));
        let granted = if scope.any_keys { self.any_signatures(circuit) } else { BTreeMap::new() };
        Input { acts, signers: self.world.keys.iter().map(|_| circuit.free()).collect(), granted }
    }

    /// Any truth values that the predicates about signers could have together, with any keys at all.
    fn any_signatures(&self, circuit: &mut Circuit) -> BTreeMap<usize, Bit> {
        let (mut granted, mut counted) = (BTreeMap::new(), Vec::new());
        for (index, atom) in self.atoms.iter().enumerate() {
            match atom {
                Atom::Signed(count, root, holders) if *count != Some(0) && !holders.is_empty() => {
                    counted.push((*granted.entry(index).or_insert(circuit.free()), *count, root));
                }
                Atom::AnyActSigned(pairs) if !pairs.is_empty() => drop(granted.insert(index, circuit.free())),
                _ => {}
            }
        }
        circuit.budget.spend(counted.len() * counted.len() / 16);
        for (one, other) in counted.iter().flat_map(|one| counted.iter().map(move |other| (one, other))) {
            if other.1.is_some_and(|fewer| fewer <= one.1.unwrap_or(1)) && crate::path::is_under(one.2, other.2) {
                circuit.require_any([!one.0, other.0]);
            }
        }
        granted
    }

    /// Given a solution under `assumed`, strips `inputs` to what they need. Changes of keys go first, then other values.
    pub fn tidy(&self, circuit: &mut Circuit, mut assumed: Vec<Bit>, inputs: &[&Input]) -> Result<(), Exhausted> {
        let on_keys = self.key_cells("/").flat_map(|cell| self.places[cell].posts.start..=self.places[cell].posts.end);
        for acts in [
            on_keys.collect(),
            (0..self.first_action).chain([self.rule_act()]).collect(),
            (0..=self.rule_act()).collect::<Vec<_>>(),
        ] {
            circuit.prune(
                &mut assumed,
                &inputs.iter().flat_map(|input| acts.iter().map(|act| input.acts[*act])).collect::<Vec<_>>(),
            )?;
        }
        circuit.prune(&mut assumed, &inputs.iter().flat_map(|input| input.signers.clone()).collect::<Vec<_>>())
    }

    /// The rules' verdicts alone: `next` holds only what is left of them.
    pub fn judge(&self, circuit: &mut Circuit, state: &[Bit], input: &Input) -> Result<Step, Exhausted> {
        circuit.budget.spend((state.len() + input.acts.len()) / 4 + self.instances.len());
        let truths: Vec<Bit> = self
            .atoms
            .iter()
            .enumerate()
            .map(|(index, atom)| {
                input.granted.get(&index).copied().unwrap_or_else(|| Self::truth(circuit, atom, state, input))
            })
            .collect();
        let (mut next, mut refusals) = (state.to_vec(), vec![Vec::new(); self.clauses.len()]);
        for Instance { rule, atoms, first } in &self.instances {
            let (program, clauses) = (self.contract.running()[*rule].rule.program(), &self.clauses[*rule]);
            let (truths, mut left): (Vec<Bit>, _) = (atoms.iter().map(|atom| truths[*atom]).collect(), Left::new());
            for (clause, active) in clauses.iter().zip(&state[*first..]).filter(|(_, active)| **active != FALSE) {
                for (clause, condition) in automaton::after_clause(circuit, program, *clause, &truths)? {
                    let imposed = circuit.all([*active, condition]);
                    automaton::impose(circuit, &mut left, clause, imposed);
                }
            }
            refusals[*rule].extend(left.get(&Duties::default()));
            next[*first..]
                .iter_mut()
                .zip(clauses)
                .for_each(|(bit, clause)| *bit = left.get(clause).copied().unwrap_or(FALSE));
        }
        let refuses: Vec<Bit> = refusals.into_iter().map(|by_name| circuit.any(by_name)).collect();
        let deleted_nothing: Vec<_> = self
            .places
            .iter()
            .map(|place| (input.acts[place.posts.end], !circuit.any(state[place.held.clone()].to_vec())))
            .collect();
        let well_formed = [circuit.any(input.acts.iter().copied()), !circuit.any_pair(deleted_nothing)];
        let valid = circuit.all(well_formed);
        Ok(Step { valid, accepted: circuit.all(refuses.iter().map(|refuses| !*refuses).chain([valid])), refuses, next })
    }

    /// The verdicts and the whole next state.
    pub fn step(&self, circuit: &mut Circuit, state: &[Bit], input: &Input) -> Result<Step, Exhausted> {
        let mut step = self.judge(circuit, state, input)?;
        for Place { held, posts } in self.places.iter().filter(|place| !place.held.is_empty()) {
            let written = circuit.any(input.acts[posts.start..=posts.end].iter().copied());
            for (bit, act) in held.clone().zip(posts.clone()) {
                step.next[bit] = circuit.any_pair([(input.acts[act], TRUE), (state[bit], !written)]);
            }
        }
        Ok(step)
    }

    /// That `input` does `goal`.
    pub fn does(&self, circuit: &mut Circuit, goal: &Goal, state: &[Bit], input: &Input) -> Bit {
        match goal {
            Goal::Anything => TRUE,
            Goal::Doing(predicate) => Self::truth(circuit, &self.atom(predicate, UNSEEN), state, input),
            Goal::Roster => circuit.any_pair(self.key_cells("/").flat_map(|cell| {
                let Place { held, posts } = &self.places[cell];
                held.clone()
                    .zip(posts.clone())
                    .map(|(bit, act)| (input.acts[act], !state[bit]))
                    .chain([(input.acts[posts.end], TRUE)])
            })),
        }
    }

    /// For each key, that `state` holds it.
    pub fn keys_in(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit> {
        let mut held = vec![FALSE; self.world.keys.len()];
        self.holders("/")
            .into_iter()
            .for_each(|(key, bits)| held[key] = circuit.any(bits.iter().map(|bit| state[*bit])));
        held
    }

    /// The classes of members that a question about `goal` cannot tell apart either.
    pub fn classes_for(&self, goal: &Goal) -> Vec<Vec<usize>> {
        let named = |member: &usize| {
            goal.path().is_some_and(|path| {
                path.as_str().split(['/', '.']).any(|segment| segment == self.world.keys[*member].name)
            })
        };
        let split = self.classes.iter().flat_map(|class| {
            let (own, rest): (Vec<usize>, Vec<usize>) = class.iter().partition(|member| named(member));
            own.into_iter().map(|member| vec![member]).chain([rest])
        });
        split.filter(|class| !class.is_empty()).collect()
    }

    /// The commit that the circuit's solution makes of `input`.
    pub fn attempt(&self, circuit: &Circuit, input: &Input) -> Attempt {
        let (on, mut actions) = (|act: usize| circuit.value(input.acts[act]), Vec::new());
        for (cell, Place { posts, .. }) in self.world.cells.iter().zip(&self.places) {
            let posted = posts.clone().zip(&cell.values).find(|(act, _)| on(*act));
            actions.extend(posted.map(|(_, value)| Action::Post { path: cell.path.clone(), value: value.clone() }));
            actions.extend(on(posts.end).then(|| Action::Delete { path: cell.path.clone() }));
        }
        actions.extend(
            (self.first_action..)
                .zip(&self.world.actions)
                .filter(|(act, _)| on(*act))
                .map(|(_, name)| Action::named(name)),
        );
        actions.extend(on(self.rule_act()).then(|| Action::rule("added", "true")));
        let signers = self.world.keys.iter().zip(&input.signers).filter(|(_, signs)| circuit.value(**signs));
        Attempt { actions, signers: signers.map(|(key, _)| key.text.clone()).collect() }
    }
}

/// That within each class, the members for whom `bits` hold come first.
pub fn in_order(circuit: &mut Circuit, classes: &[Vec<usize>], bits: &[Bit]) -> Bit {
    !circuit.any_pair(classes.iter().flat_map(|class| class.windows(2)).map(|pair| (!bits[pair[0]], bits[pair[1]])))
}
