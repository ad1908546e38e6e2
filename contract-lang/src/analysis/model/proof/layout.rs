//! Which bit of the proof model means what, and the bits of a real state or a real commit.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::facts::Reading;
use super::orders::Order;
use super::places::{ANY_NAME_MARK, IDLE_NAME, Places, rest_of};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Budget, Exhausted};
use crate::{Action, Change, Comparison, Operand, Predicate, State};

/// How many names stand for "any name that is not known". A question may need one for each thing that it says is so
/// of some name, and none says more than two.
pub const OPEN_NAMES: usize = 2;

/// An atom, in terms of places.
pub enum Meaning {
    /// So many different keys in these places sign, or with `None`, all of them.
    Signed(Option<usize>, Range<usize>),
    Modifies(Range<usize>),
    Posts(Range<usize>),
    Deletes,
    PostsOwnKey(usize),
    Sets(usize, Reading),
    /// The action bit of a named action, or of adding a rule.
    Word(usize),
    Exists(Range<usize>),
    Reads(usize, Reading),
    /// A comparison of the two sides of the order at this place.
    Compares(usize, Comparison),
    /// A comparison of a number with itself, which comes out so if the number exists.
    ComparesItself(usize, bool),
    /// Nothing is known of its truth.
    Unknown,
}

/// The other keys of a folder in which every key falls to some name. They stay absent if the keys of an open name do.
pub struct NamedRest {
    pub rest: usize,
    /// The places of the keys of one open name in that folder.
    pub of_open_name: Vec<usize>,
}

/// A machine that allows at least all that the real checker allows.
///
/// A commit's signer bits are: one for each member; one for all other keys together; and for each place, that some
/// unknown key in it signs, that all do, and that the key which is posted there signs.
pub struct ProofModel {
    pub(super) slice: Rc<Slice>,
    pub(super) monitors: Monitors,
    pub(super) places: Places,
    pub(super) orders: Vec<Order>,
    /// The meaning of each atom.
    pub(super) meanings: Vec<Meaning>,
    /// The named actions and `RULE`, whose action bits follow those of the places.
    pub(super) words: Vec<Predicate>,
    /// Pairs of atoms that count signatures, of which the first cannot hold without the second.
    pub(super) weaker_counts: Vec<(usize, usize)>,
    pub(super) start: Vec<bool>,
}

impl ProofModel {
    pub fn new(slice: &Rc<Slice>, budget: &Budget) -> Result<Self, Exhausted> {
        Self::with_open_names(slice, std::array::from_fn(|number| format!("{ANY_NAME_MARK}{number}")), budget)
    }

    /// The model in which `open_names` stand for the unknown names. Tests choose real ones, to compare it with the
    /// real checker.
    pub(super) fn with_open_names(
        slice: &Rc<Slice>,
        open_names: [String; OPEN_NAMES],
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let spare = &slice.baseline.new_names[0];
        budget.spend_on_texts(slice.names.len())?;
        let mut names = slice.names.clone();
        if !names.contains(spare) {
            names.push(spare.clone());
        }
        names.push(IDLE_NAME.to_owned());
        names.extend(open_names);
        let monitors = Monitors::new(slice, names, budget)?;
        let plain: Vec<Predicate> = monitors.atoms.iter().filter_map(|atom| atom.as_plain().cloned()).collect();
        let places = Places::new(slice, &plain, spare, monitors.start.len(), budget)?;
        let mut model = Self {
            slice: slice.clone(),
            monitors,
            places,
            orders: Vec::new(),
            meanings: Vec::new(),
            words: Vec::new(),
            weaker_counts: Vec::new(),
            start: Vec::new(),
        };
        model.find_meanings(budget)?;
        model.relate_counts(budget)?;
        for place in &model.places.list {
            let length = slice.state().get(&place.path).and_then(|value| value.as_str()).map_or(0, str::len);
            budget.spend(4 + place.facts.list.len() * (1 + length / 64))?;
        }
        budget.spend_on_texts(2 * slice.state().len())?;
        model.start = [model.monitors.start.clone(), model.bits_of_values(slice.state())].concat();
        Ok(model)
    }

    fn find_meanings(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        let mut orders: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for atom in &self.monitors.atoms {
            budget.spend_on_texts(3)?;
            let Some(atom) = atom.as_plain() else {
                self.meanings.push(Meaning::Unknown);
                continue;
            };
            let range = self.places.under(atom.path().map_or("/", |path| path.as_str()));
            let slot = range.start;
            let meaning = match atom {
                Predicate::SignedBy(_) | Predicate::AnySigned(_) => Meaning::Signed(Some(1), range),
                Predicate::Threshold(count, _) => Meaning::Signed(Some(*count as usize), range),
                Predicate::AllSigned(_) => Meaning::Signed(None, range),
                Predicate::Modifies(_) => Meaning::Modifies(range),
                Predicate::PostsUnder(_) | Predicate::Post => Meaning::Posts(range),
                Predicate::Delete => Meaning::Deletes,
                Predicate::PostsOwnKey(_) => Meaning::PostsOwnKey(slot),
                Predicate::Sets(..) => Meaning::Sets(slot, Reading::of(atom).unwrap_or_default()),
                Predicate::Rule | Predicate::Action(_) => {
                    self.words.push(atom.clone());
                    Meaning::Word(self.places.actions_end + self.words.len() - 1)
                }
                Predicate::StateExists(_) => Meaning::Exists(range),
                Predicate::Num(comparison, _, Operand::Path(other)) => {
                    let other = self.places.under(other.as_str()).start;
                    if other == slot {
                        Meaning::ComparesItself(slot, comparison.holds(0, 0))
                    } else {
                        let order =
                            orders.entry((slot.min(other), slot.max(other))).or_insert_with_key(|(left, right)| {
                                let first_bit = self.places.state_end + 2 * self.orders.len();
                                self.orders.push(Order { left: *left, right: *right, first_bit });
                                self.orders.len() - 1
                            });
                        Meaning::Compares(*order, if slot < other { *comparison } else { mirrored(*comparison) })
                    }
                }
                Predicate::HasProperty(..)
                | Predicate::Text(..)
                | Predicate::Num(_, _, Operand::Number(_))
                | Predicate::InRange(..)
                | Predicate::Bool(..) => Meaning::Reads(slot, Reading::of(atom).unwrap_or_default()),
            };
            self.meanings.push(meaning);
        }
        Ok(())
    }

    /// If so many keys in a folder sign, then as many or fewer sign in any folder around it.
    fn relate_counts(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        let mut counts = Vec::new();
        for (atom, meaning) in self.meanings.iter().enumerate() {
            if let Meaning::Signed(Some(count @ 2..), range) = meaning {
                counts.push((atom, *count, range));
            }
        }
        for (atom, count, range) in &counts {
            budget.spend(counts.len())?;
            for (other, other_count, other_range) in &counts {
                let lies_within = other_range.start <= range.start && range.end <= other_range.end;
                if other != atom && other_count <= count && lies_within {
                    self.weaker_counts.push((*atom, *other));
                }
            }
        }
        Ok(())
    }

    /// The bits of the values in `state`, if no commit has written to a member's slot.
    pub(super) fn bits_of_values(&self, state: &State) -> Vec<bool> {
        let mut occupied = vec![false; self.places.list.len()];
        for (path, _) in state.under("/") {
            occupied[self.places.of_path(path.as_str())] = true;
        }
        let mut bits = Vec::new();
        for (place, occupied) in self.places.list.iter().zip(occupied) {
            bits.push(occupied);
            bits.extend(place.untouched.map(|_| true));
            bits.extend(place.facts.of_value(state.get(&place.path)));
        }
        let number_at = |place: usize| state.get(&self.places.list[place].path)?.as_i64();
        bits.extend(self.orders.iter().flat_map(|order| Order::bits_of(number_at(order.left), number_at(order.right))));
        bits
    }

    /// The action bits of a real commit.
    pub fn bits_of_change(&self, change: &Change) -> Vec<bool> {
        let mut bits = vec![false; self.places.actions_end];
        for action in change.actions() {
            let Some(path) = action.path() else { continue };
            let place = &self.places.list[self.places.of_path(path.as_str())];
            if let Action::Post { value, .. } = action {
                bits[place.posts] = true;
                bits.splice(place.posted_facts.clone(), place.facts.of_value(Some(value)));
            } else {
                bits[place.deletes] = true;
            }
        }
        bits.extend(self.words.iter().map(|word| match word {
            Predicate::Action(name) => change.named().any(|named| named == name),
            _ => !change.rules().is_empty(),
        }));
        bits
    }

    /// The state bit that has its first value for as long as the key at `path` is as it was at the start.
    pub fn bit_of_key(&self, path: &str) -> usize {
        let place = &self.places.list[self.places.of_path(path)];
        place.untouched.unwrap_or(place.occupied)
    }

    /// The folders in which `FOLDER/$k.id` and `FOLDER/$k` between them cover every key. Its numbers are state bits.
    pub fn named_rests(&self) -> Vec<NamedRest> {
        let open_name = &self.monitors.names[self.monitors.names.len() - 1];
        let mut found = Vec::new();
        for pattern in self.slice.patterns().filter(|pattern| pattern.has_variable() && pattern.kind().is_none()) {
            let folder = pattern.root();
            let subfolder = format!("{}/{open_name}", folder.trim_end_matches('/'));
            if pattern.resolve(open_name) != subfolder {
                continue;
            }
            let Some(slot) = self.places.find(&format!("{subfolder}.id")) else { continue };
            let Some(rest) = self.places.find(&rest_of(folder, true)) else { continue };
            let places = self.places.under(&subfolder).chain([slot]).map(|place| &self.places.list[place]);
            let of_open_name = places.filter(|place| place.holds_keys).map(|place| place.occupied).collect();
            found.push(NamedRest { rest: self.places.list[rest].occupied, of_open_name });
        }
        found
    }
}

/// The comparison with its sides exchanged.
fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Eq => Comparison::Eq,
        Comparison::Gt => Comparison::Lt,
        Comparison::Gte => Comparison::Lte,
        Comparison::Lt => Comparison::Gt,
        Comparison::Lte => Comparison::Gte,
    }
}
