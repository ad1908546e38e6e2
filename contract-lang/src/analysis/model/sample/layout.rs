//! Which bit of the sample model means what, and the real commit that a solution stands for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::time::Timeline;
use super::totals::Totals;
use super::world::{Cell, World};
use crate::analysis::model::baseline::NamedKey;
use crate::analysis::model::checks::{Check, Checks, Origin, magnitude};
use crate::analysis::model::machine::Later;
use crate::analysis::model::machine::{Commit, range_under};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::model::subjects::Subjects;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};
use crate::eval::monitor::UNSEEN;
use crate::syntax::Atom;
use crate::{Action, Predicate, Signers, Type};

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

/// One bit of the model.
#[derive(Clone, Copy)]
pub enum Signal {
    State(usize),
    Action(usize),
}

impl Signal {
    pub fn read(self, state: &[Bit], commit: &Commit) -> Bit {
        match self {
            Self::State(bit) => state[bit],
            Self::Action(bit) => commit.actions[bit],
        }
    }
}

/// A number that is compared with a total.
pub enum Number {
    Constant(i64),
    /// The one of these whose bit is on.
    Chosen(Vec<(i64, Signal)>),
    /// The total of the counter at this place, with what the commit adds.
    Counter(usize),
}

/// A check, in terms of bits.
pub enum Test {
    Always,
    /// One of these is on.
    Any(Vec<Signal>),
    /// The first bit of some pair is on, and one of those beside it.
    Pairs(Vec<(Signal, Vec<Signal>)>),
    AtMost(Number, Number),
}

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
    /// None of these action bits is on.
    NoAction(Vec<usize>),
    /// Each test has the truth beside it.
    Checks(Vec<(Test, bool)>),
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
    /// Their state bits follow those of the cells, in this order.
    pub(super) totals: Totals,
    pub(super) timeline: Timeline,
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
        let subjects = Subjects::of(&monitors, budget)?;
        let world = World::new(slice, &monitors, &subjects, &newcomers, budget)?;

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
        let totals = Totals::new(&monitors, &world, &mut start, budget)?;
        let timeline = Timeline::new(slice, &monitors, &subjects, &world, &mut start);
        let words = slice.predicates().filter(|one| matches!(one, Predicate::Action(_) | Predicate::Rule));
        let words = words.cloned().zip(next_action..).collect();

        let mut model = Self {
            slice: slice.clone(),
            monitors,
            world,
            bits,
            totals,
            timeline,
            words,
            meanings: Vec::new(),
            all_holders: Vec::new(),
            start,
        };
        let atoms = model.monitors.atoms.iter().zip(&model.monitors.checks);
        model.meanings =
            atoms.map(|(atom, checks)| model.meaning(atom, checks.as_ref(), budget)).collect::<Result<_, _>>()?;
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

    /// Each value that `origin` can have, with the bit that says that it has it. A counter has no such list.
    pub(super) fn choices(&self, origin: &Origin) -> Vec<(&Value, Signal)> {
        let cells = origin.path().into_iter().flat_map(|path| self.cells_under(path.as_str()));
        match origin {
            Origin::Stored(_) => {
                cells.flat_map(|(cell, bits)| cell.values.iter().zip(bits.holds.clone().map(Signal::State))).collect()
            }
            Origin::Posted(_) => {
                cells.flat_map(|(cell, bits)| cell.values.iter().zip(bits.posts.clone().map(Signal::Action))).collect()
            }
            Origin::Clock => self.timeline.instants.iter().zip(self.timeline.bits.clone().map(Signal::State)).collect(),
            Origin::Counter(_) => Vec::new(),
        }
    }

    pub(super) fn number(&self, origin: &Origin) -> Number {
        if let Origin::Counter(place) = origin {
            return Number::Counter(*place);
        }
        let choices = self.choices(origin).into_iter();
        Number::Chosen(choices.filter_map(|(value, signal)| Some((magnitude(value)?, signal))).collect())
    }

    fn test(&self, check: &Check, budget: &Budget) -> Result<Test, Exhausted> {
        let sizes = check.origins().into_iter().map(|origin| 1 + self.choices(origin).len());
        budget.spend(24 + 4 * sizes.product::<usize>())?;
        let signals_where = |origin: &Origin, is_wanted: &dyn Fn(&Value) -> bool| {
            self.choices(origin).into_iter().filter(|(value, _)| is_wanted(value)).map(|(_, signal)| signal).collect()
        };
        Ok(match check {
            Check::Exists(Origin::Counter(_) | Origin::Clock) => Test::Always,
            Check::Exists(origin) => Test::Any(signals_where(origin, &|_| true)),
            Check::Has(Origin::Counter(place), fact) => {
                Test::AtMost(Number::Constant(fact.bound().unwrap_or(0)), Number::Counter(*place))
            }
            Check::Has(origin, fact) => Test::Any(signals_where(origin, &|value| fact.holds_of(value))),
            Check::Relates(_, left @ Origin::Counter(_), right)
            | Check::Relates(_, left, right @ Origin::Counter(_)) => {
                Test::AtMost(self.number(left), self.number(right))
            }
            Check::Relates(link, left, right) => {
                let partners = |(value, signal)| (signal, signals_where(right, &|other| link.holds(value, other)));
                Test::Pairs(self.choices(left).into_iter().map(partners).collect())
            }
        })
    }

    fn meaning(&self, atom: &Atom, checks: Option<&Checks>, budget: &Budget) -> Result<Meaning, Exhausted> {
        if let Some(checks) = checks {
            let tests = checks.iter().map(|(check, truth)| Ok((self.test(check, budget)?, *truth)));
            return tests.collect::<Result<_, _>>().map(Meaning::Checks);
        }
        if let Some(bit) = atom.as_plain().and_then(|predicate| self.words.get(predicate)) {
            return Ok(Meaning::AnyAction(vec![*bit]));
        }
        let root = atom.as_plain().and_then(Predicate::path).map_or("/", |path| path.as_str());
        budget.spend(24 + self.cells_under(root).map(|(cell, _)| 1 + 4 * cell.values.len()).sum::<usize>())?;
        let Some(predicate) = atom.as_plain() else {
            let roots = atom.patterns();
            let is_outside =
                |(cell, _): &(&Cell, &CellBits)| !roots.iter().any(|root| cell.path.is_under(root.as_str()));
            let outside = self.cells_under("/").filter(is_outside);
            return Ok(Meaning::NoAction(outside.flat_map(|(_, bits)| bits.posts.start..=bits.deletes).collect()));
        };
        let posts = self.cells_under(root).flat_map(|(cell, bits)| cell.values.iter().zip(bits.posts.clone()));
        let deletes = self.cells_under(root).map(|(_, bits)| bits.deletes);
        Ok(match predicate {
            Predicate::SignedBy(_) | Predicate::AnySigned(_) => Meaning::Signed(Some(1), self.holders(root)),
            Predicate::Threshold(count, _) => Meaning::Signed(Some(*count as usize), self.holders(root)),
            Predicate::AllSigned(_) => Meaning::Signed(None, self.holders(root)),
            Predicate::Modifies(_) => Meaning::AnyAction(posts.map(|(_, bit)| bit).chain(deletes).collect()),
            Predicate::PostsUnder(_) | Predicate::Post => Meaning::AnyAction(posts.map(|(_, bit)| bit).collect()),
            Predicate::Delete => Meaning::AnyAction(deletes.collect()),
            Predicate::PostsOwnKey(_) => {
                Meaning::PostsOwnKey(posts.map(|(key, bit)| (bit, self.world.place_of_key(key))).collect())
            }
            _ => Meaning::AnyHeld(self.cells_under(root).flat_map(|(_, bits)| bits.holds.clone()).collect()),
        })
    }

    /// `state` after the wait that these bits choose, which are like those of [`Later::wait`].
    pub fn after_wait(&self, circuit: &mut Circuit, state: &[Bit], wait: &[Bit]) -> Vec<Bit> {
        let mut later = state.to_vec();
        let outlasts = self.timeline.pass(circuit, &mut later, wait);
        for (counter, bits) in self.monitors.counters.iter().zip(&self.totals.bits) {
            let Some(is_emptied) = counter.window.and_then(|window| outlasts.get(&window)) else { continue };
            for bit in bits.clone() {
                later[bit] = circuit.all([state[bit], !*is_emptied]);
            }
        }
        later
    }

    /// The real time after the wait that the circuit's solution makes of `later`, if it began at `time`.
    pub fn time_after(&self, circuit: &Circuit, later: &Later, time: u64) -> u64 {
        self.timeline.time_after(&circuit.values(&later.wait), time)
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
