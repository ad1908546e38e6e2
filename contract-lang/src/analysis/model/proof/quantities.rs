//! Every value that the proof model knows something of, and the bits that tell how two of them compare.

use std::collections::BTreeMap;
use std::ops::Range;

use super::axioms::Signal;
use super::facts::{Profile, facts_to_keep};
use super::places::{ANY_NAME_MARK, Places};
use super::tallies::{Nesting, TallyBits, bounds_to_keep};
use crate::State;
use crate::analysis::model::checks::{Check, Fact, Link, Origin};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::subjects::{Subject, Subjects};
use crate::analysis::solver::{Budget, Exhausted};

/// A value that the model has bits for. The numbers are the places of slots and of counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Stored(usize),
    Posted(usize),
    /// The total of a counter, without the commit.
    Total(usize),
    /// That total plus the commit's amount, whether the commit meets the counter's label or not. So it is the same
    /// whoever signs.
    Raised(usize),
    Clock,
}

/// That two quantities both exist, and that a link holds from the first to the second.
pub type Relation = (Link, Quantity, Quantity);

/// One of the ways in which a check can be true.
pub struct Case {
    /// The counters that it depends on, each with whether the commit is counted there.
    pub counted: Vec<(usize, bool)>,
    pub signal: Signal,
}

pub struct Quantities {
    pub places: Places,
    /// The bounds on the time, which rise, and their state bits.
    pub clock_bounds: Vec<Fact>,
    pub clock: Range<usize>,
    /// One for each counter.
    pub tallies: Vec<TallyBits>,
    pub nestings: Vec<Nesting>,
    /// The bit of each relation that is kept. That is a state bit, unless one side belongs to the commit.
    pub relations: BTreeMap<Relation, Signal>,
    /// The action bits that say how the commit compares with the state. They do not follow from the commit alone.
    pub comparisons: Range<usize>,
    /// For each counter, whether it belongs to a name that stands for any unknown one.
    open_counters: Vec<bool>,
}

impl Quantity {
    fn belongs_to_the_commit(self) -> bool {
        matches!(self, Self::Posted(_) | Self::Raised(_))
    }
}

/// The form in which a relation is kept.
fn normal((link, left, right): Relation) -> Relation {
    if link.is_symmetric() && right < left { (link, right, left) } else { (link, left, right) }
}

impl Quantities {
    /// Their state bits follow those of `places`, in the order of the fields. Their action bits start at `first_action`.
    pub fn new(
        places: Places,
        monitors: &Monitors,
        subjects: &Subjects,
        state: &State,
        first_action: usize,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let mut clock_bounds = facts_to_keep(&Subject::Clock, subjects, state);
        clock_bounds.retain(|fact| fact.bound().is_some());
        let clock = places.state_end..places.state_end + clock_bounds.len();
        let mut next_state = clock.end;
        let mut next_action = first_action;

        let mut tallies = Vec::new();
        let mut open_counters = Vec::new();
        for (place, counter) in monitors.counters.iter().enumerate() {
            let bounds = bounds_to_keep(counter, facts_to_keep(&Subject::Counter(place), subjects, state));
            budget.spend_on_texts(32 + bounds.len())?;
            let total = next_state..next_state + bounds.len();
            let raised = next_action;
            next_state = total.end + 1;
            next_action += bounds.len();
            let summed = counter.summed.as_ref().map(|path| places.of_path(path.as_str()));
            let has_window = counter.window.is_some();
            tallies.push(TallyBits { bounds, summed, has_window, may_have_negative: total.end, total, raised });
            let in_label = counter.label.iter().flat_map(|(atom, _)| monitors.atoms[*atom].patterns());
            open_counters.push(in_label.chain(&counter.summed).any(|path| path.as_str().contains(ANY_NAME_MARK)));
        }
        let pairs = monitors.nested_counters.iter().copied().zip(next_state..);
        let nestings: Vec<Nesting> = pairs.map(|((inner, outer), bit)| Nesting { inner, outer, bit }).collect();
        next_state += nestings.len();

        let mut quantities = Self {
            places,
            clock_bounds: clock_bounds.into_iter().collect(),
            clock,
            tallies,
            nestings,
            relations: BTreeMap::new(),
            comparisons: first_action..next_action,
            open_counters,
        };
        quantities.add_relations(monitors, next_state, budget)?;
        Ok(quantities)
    }

    /// Gives a bit to each relation that a check asks about. An order is kept in both directions.
    fn add_relations(&mut self, monitors: &Monitors, mut next_state: usize, budget: &Budget) -> Result<(), Exhausted> {
        for (check, _) in monitors.checks.iter().flatten().flatten() {
            let Check::Relates(link, left, right) = check else { continue };
            budget.spend_on_texts(8)?;
            for (_, left) in self.variants(left) {
                for (_, right) in self.variants(right).into_iter().filter(|(_, right)| *right != left) {
                    self.relations.insert(normal((*link, left, right)), Signal::Always);
                    if *link == Link::AtMost {
                        self.relations.insert((*link, right, left), Signal::Always);
                    }
                }
            }
        }
        for ((_, left, right), signal) in &mut self.relations {
            if left.belongs_to_the_commit() || right.belongs_to_the_commit() {
                *signal = Signal::Action(self.comparisons.end);
                self.comparisons.end += 1;
            } else {
                *signal = Signal::State(next_state);
                next_state += 1;
            }
        }
        Ok(())
    }

    pub fn profile(&self, quantity: Quantity) -> Profile<'_> {
        match quantity {
            Quantity::Stored(slot) => self.places.list[slot].stored(),
            Quantity::Posted(slot) => self.places.list[slot].posted(),
            Quantity::Total(counter) => self.tallies[counter].total(),
            Quantity::Raised(counter) => self.tallies[counter].raised(),
            Quantity::Clock => {
                Profile { exists: Signal::Always, facts: &self.clock_bounds, first: Signal::State(self.clock.start) }
            }
        }
    }

    /// Every quantity.
    pub fn all(&self) -> impl Iterator<Item = Quantity> {
        let of_slots = (0..self.places.list.len()).flat_map(|slot| [Quantity::Stored(slot), Quantity::Posted(slot)]);
        let of_counters = (0..self.tallies.len()).flat_map(|place| [Quantity::Total(place), Quantity::Raised(place)]);
        of_slots.chain(of_counters).chain([Quantity::Clock])
    }

    /// The bit of a relation, if it is kept. A value is related to itself if it exists.
    pub fn signal(&self, relation: Relation) -> Option<Signal> {
        let (_, left, right) = relation;
        if left == right { Some(self.profile(left).exists) } else { self.relations.get(&normal(relation)).copied() }
    }

    /// The relations between two things in the state, each with its state bit, in the order of those bits.
    pub fn state_relations(&self) -> impl Iterator<Item = (Relation, usize)> {
        self.relations.iter().filter_map(|(relation, signal)| match signal {
            Signal::State(bit) => Some((*relation, *bit)),
            Signal::Always | Signal::Action(_) => None,
        })
    }

    /// Whether it belongs to a name that stands for any unknown one.
    pub fn has_open_name(&self, quantity: Quantity) -> bool {
        match quantity {
            Quantity::Stored(slot) | Quantity::Posted(slot) => self.places.list[slot].path.contains(ANY_NAME_MARK),
            Quantity::Total(counter) | Quantity::Raised(counter) => self.open_counters[counter],
            Quantity::Clock => false,
        }
    }

    /// Whether it can change with no commit.
    pub fn moves_with_time(&self, quantity: Quantity) -> bool {
        match quantity {
            Quantity::Total(counter) => self.tallies[counter].has_window,
            other => other == Quantity::Clock,
        }
    }

    /// The quantities that `origin` can be. For a counter, that depends on whether the commit is counted.
    fn variants(&self, origin: &Origin) -> Vec<(Option<(usize, bool)>, Quantity)> {
        match origin {
            Origin::Stored(path) => vec![(None, Quantity::Stored(self.places.of_path(path.as_str())))],
            Origin::Posted(path) => vec![(None, Quantity::Posted(self.places.of_path(path.as_str())))],
            Origin::Counter(place) => {
                vec![(Some((*place, true)), Quantity::Raised(*place)), (Some((*place, false)), Quantity::Total(*place))]
            }
            Origin::Clock => vec![(None, Quantity::Clock)],
        }
    }

    /// The ways in which `check` can be true. It is `None` if a bit for it is missing.
    pub fn cases(&self, check: &Check) -> Option<Vec<Case>> {
        let of_one = |origin: &Origin, signal: &dyn Fn(Profile<'_>) -> Option<Signal>| {
            let case = |(counted, quantity): (Option<(usize, bool)>, Quantity)| {
                Some(Case { counted: counted.into_iter().collect(), signal: signal(self.profile(quantity))? })
            };
            self.variants(origin).into_iter().map(case).collect()
        };
        match check {
            Check::Exists(Origin::Counter(_)) => Some(vec![Case { counted: Vec::new(), signal: Signal::Always }]),
            Check::Exists(origin) => of_one(origin, &|profile| Some(profile.exists)),
            Check::Has(origin, fact) => of_one(origin, &|profile| profile.signal(fact)),
            Check::Relates(link, left, right) => {
                let mut cases = Vec::new();
                for (left_counted, left) in self.variants(left) {
                    for (right_counted, right) in self.variants(right) {
                        let counted = left_counted.into_iter().chain(right_counted).collect();
                        cases.push(Case { counted, signal: self.signal((*link, left, right))? });
                    }
                }
                Some(cases)
            }
        }
    }
}
