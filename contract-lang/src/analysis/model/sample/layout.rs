//! Which bit of the sample model means what, and the real commit that a solution stands for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::values::meets;
use super::world::{Cell, World};
use crate::analysis::model::baseline::NamedKey;
use crate::analysis::model::machine::{Commit, range_under};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};
use crate::eval::monitor::UNSEEN;
use crate::{Action, Comparison, Operand, Predicate, Signers, Type};

/// A commit that a search came up with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// What it does.
    pub actions: Vec<Action>,
    /// The keys that sign it.
    pub signers: Signers,
}

/// Each key that can be in some cells, with the state bits that put it there.
pub type Holders = Vec<(usize, Vec<usize>)>;

/// The numbers that a cell can hold, in rising order, each with its state bit.
pub type Numbers = Vec<(i64, usize)>;

/// An atom, in terms of bits.
pub enum Meaning {
    /// So many of these keys sign, or with `None`, all of them.
    Signed(Option<usize>, Holders),
    /// One of these action bits is on.
    AnyAction(Vec<usize>),
    /// One of these action bits is on, and the key beside it signs.
    PostsOwnKey(Vec<(usize, usize)>),
    /// One of these state bits is on.
    AnyHeld(Vec<usize>),
    Compares(Comparison, Numbers, Numbers),
}

/// A cell has one state bit for each of its values, one action bit that posts each, and one that deletes.
pub struct CellBits {
    pub holds: Range<usize>,
    pub posts: Range<usize>,
    pub deletes: usize,
}

/// A machine that makes only real commits. A commit has one signer bit for each key of its world.
pub struct SampleModel {
    pub(super) slice: Rc<Slice>,
    pub(super) monitors: Monitors,
    pub(super) world: World,
    /// The bits of each cell.
    pub(super) bits: Vec<CellBits>,
    /// The named actions and `RULE`, each with its action bit. Those follow the bits of the cells.
    pub(super) words: BTreeMap<Predicate, usize>,
    /// The meaning of each atom.
    pub(super) meanings: Vec<Meaning>,
    pub(super) all_holders: Holders,
    pub(super) start: Vec<bool>,
}

impl SampleModel {
    pub fn new(slice: &Rc<Slice>, budget: &Budget) -> Result<Self, Exhausted> {
        let newcomers = slice.newcomers();
        budget.spend_on_texts(slice.names.len())?;
        let names = [&slice.names[..], &newcomers, &[UNSEEN.to_owned()]].concat();
        let monitors = Monitors::new(slice, names, budget)?;
        let plain: Vec<Predicate> = monitors.atoms.iter().filter_map(|atom| atom.as_plain().cloned()).collect();
        let world = World::new(slice, &plain, &newcomers, budget)?;

        let mut start = monitors.start.clone();
        let mut bits = Vec::new();
        let mut next_action = 0;
        for cell in &world.cells {
            let count = cell.values.len();
            let posts = next_action..next_action + count;
            next_action = posts.end + 1;
            bits.push(CellBits { holds: start.len()..start.len() + count, deletes: posts.end, posts });
            start.extend((0..count).map(|value| cell.is_held && value == 0));
        }
        let words = slice.predicates().filter(|one| matches!(one, Predicate::Action(_) | Predicate::Rule));
        let words = words.cloned().zip(next_action..).collect();

        let mut model = Self {
            slice: slice.clone(),
            monitors,
            world,
            bits,
            words,
            meanings: Vec::new(),
            all_holders: Vec::new(),
            start,
        };
        model.meanings =
            model.monitors.atoms.iter().map(|atom| model.meaning(atom, budget)).collect::<Result<_, _>>()?;
        model.all_holders = model.holders("/");
        Ok(model)
    }

    pub(super) fn cells_under(&self, root: &str) -> impl Iterator<Item = (&Cell, &CellBits)> + use<'_> {
        let range = range_under(&self.world.cells, root, |cell| cell.path.as_str());
        self.world.cells[range.clone()].iter().zip(&self.bits[range])
    }

    pub(super) fn key_cells(&self, root: &str) -> impl Iterator<Item = (&Cell, &CellBits)> + use<'_> {
        self.cells_under(root).filter(|(cell, _)| cell.path.kind() == Type::Id)
    }

    fn holders(&self, root: &str) -> Holders {
        let mut holders: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (cell, bits) in self.key_cells(root) {
            for (key, bit) in cell.values.iter().zip(bits.holds.clone()) {
                holders.entry(self.world.place_of_key(key)).or_default().push(bit);
            }
        }
        holders.into_iter().collect()
    }

    /// Each value that can be held under `root`, with its state bit.
    fn held_under(&self, root: &str) -> impl Iterator<Item = (&Value, usize)> + use<'_> {
        self.cells_under(root).flat_map(|(cell, bits)| cell.values.iter().zip(bits.holds.clone()))
    }

    fn numbers_at(&self, path: &str) -> Numbers {
        let mut numbers: Numbers =
            self.held_under(path).filter_map(|(value, bit)| Some((value.as_i64()?, bit))).collect();
        numbers.sort_unstable();
        numbers
    }

    fn meaning(&self, atom: &crate::syntax::Atom, budget: &Budget) -> Result<Meaning, Exhausted> {
        let Some(atom) = atom.as_plain() else { return Ok(Meaning::AnyAction(Vec::new())) };
        if let Some(bit) = self.words.get(atom) {
            return Ok(Meaning::AnyAction(vec![*bit]));
        }
        let root = atom.path().map_or("/", |path| path.as_str());
        budget.spend(24 + self.cells_under(root).map(|(cell, _)| 1 + 4 * cell.values.len()).sum::<usize>())?;
        let posts = self.cells_under(root).flat_map(|(cell, bits)| cell.values.iter().zip(bits.posts.clone()));
        let deletes = self.cells_under(root).map(|(_, bits)| bits.deletes);
        let bits_that_meet = |(value, bit): (&Value, usize)| meets(atom, value).then_some(bit);
        Ok(match atom {
            Predicate::SignedBy(_) | Predicate::AnySigned(_) => Meaning::Signed(Some(1), self.holders(root)),
            Predicate::Threshold(count, _) => Meaning::Signed(Some(*count as usize), self.holders(root)),
            Predicate::AllSigned(_) => Meaning::Signed(None, self.holders(root)),
            Predicate::Modifies(_) => Meaning::AnyAction(posts.map(|(_, bit)| bit).chain(deletes).collect()),
            Predicate::PostsUnder(_) | Predicate::Post => Meaning::AnyAction(posts.map(|(_, bit)| bit).collect()),
            Predicate::Delete => Meaning::AnyAction(deletes.collect()),
            Predicate::Sets(..) => Meaning::AnyAction(posts.filter_map(bits_that_meet).collect()),
            Predicate::PostsOwnKey(_) => {
                Meaning::PostsOwnKey(posts.map(|(key, bit)| (bit, self.world.place_of_key(key))).collect())
            }
            Predicate::Num(comparison, _, Operand::Path(other)) => {
                Meaning::Compares(*comparison, self.numbers_at(root), self.numbers_at(other.as_str()))
            }
            _ => Meaning::AnyHeld(self.held_under(root).filter_map(bits_that_meet).collect()),
        })
    }

    /// The members, and then the keys that an example may bring in.
    pub fn keys(&self) -> &[NamedKey] {
        &self.world.keys
    }

    /// The real commit that the circuit's solution makes of `commit`.
    pub fn attempt(&self, circuit: &Circuit, commit: &Commit) -> Attempt {
        let is_on = |bit: usize| circuit.value(commit.actions[bit]);
        let mut actions = Vec::new();
        for (cell, bits) in self.cells_under("/") {
            if let Some((value, _)) = cell.values.iter().zip(bits.posts.clone()).find(|(_, bit)| is_on(*bit)) {
                actions.push(Action::Post { path: cell.path.clone(), value: value.clone() });
            } else if is_on(bits.deletes) {
                actions.push(Action::Delete { path: cell.path.clone() });
            }
        }
        for (word, _) in self.words.iter().filter(|(_, bit)| is_on(**bit)) {
            actions.push(if *word == Predicate::Rule {
                Action::rule("added", "true")
            } else {
                Action::named(word.name())
            });
        }
        if actions.is_empty() {
            actions.push(Action::named(&self.slice.baseline.idle_action));
        }
        let signers = circuit.true_among(&commit.signers).into_iter().map(|key| self.keys()[key].key.clone()).collect();
        Attempt { actions, signers }
    }

    /// Given a solution under `assumed`, strips `commits` to what they need. Changes of keys go first, then other
    /// values, then named actions, then signatures.
    pub fn tidy(&self, circuit: &mut Circuit, mut assumed: Vec<Bit>, commits: &[&Commit]) -> Result<(), Exhausted> {
        let writes = |(_, bits): (&Cell, &CellBits)| bits.posts.start..=bits.deletes;
        let rounds: [Vec<usize>; 3] = [
            self.key_cells("/").flat_map(writes).collect(),
            self.cells_under("/").flat_map(writes).chain(self.words.get(&Predicate::Rule).copied()).collect(),
            self.words.values().copied().collect(),
        ];
        for round in rounds {
            let bits: Vec<Bit> =
                commits.iter().flat_map(|commit| round.iter().map(|bit| commit.actions[*bit])).collect();
            circuit.prune(&mut assumed, &bits)?;
        }
        let members = self.slice.member_count();
        let strangers: Vec<Bit> = commits.iter().flat_map(|commit| &commit.signers[members..]).copied().collect();
        circuit.prune(&mut assumed, &strangers)?;
        let members: Vec<Bit> = commits.iter().flat_map(|commit| &commit.signers[..members]).copied().collect();
        circuit.prune(&mut assumed, &members)
    }
}
