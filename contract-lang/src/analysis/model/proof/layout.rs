//! Which bit of the proof model means what, and the bits of a real state or a real commit.

use std::ops::Range;
use std::rc::Rc;

use super::axioms::Axioms;
use super::facts::bits_of_value;
use super::places::{ANY_NAME_MARK, IDLE_NAME, Places, rest_of};
use super::quantities::{Case, Quantities};
use crate::analysis::model::checks::Checks;
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::model::subjects::Subjects;
use crate::analysis::solver::{Budget, Exhausted};
use crate::syntax::Atom;
use crate::{Action, Change, Predicate};

/// How many names stand for "any name that is not known". A question may need one for each thing that it says is so
/// of some name, and none says more than two.
pub const OPEN_NAMES: usize = 2;

/// An atom, in terms of places.
pub enum Meaning {
    /// So many different keys in these places sign, or with `None`, all of them.
    Signed(Option<usize>, Range<usize>),
    Modifies(Range<usize>),
    /// The commit writes to none of these places.
    Avoids(Vec<usize>),
    Posts(Range<usize>),
    Deletes,
    PostsOwnKey(usize),
    /// The action bit of a named action, or of adding a rule.
    Word(usize),
    Exists(Range<usize>),
    /// Each of some checks has the truth beside it. A check is true if one of its cases is.
    Checks(Vec<(Vec<Case>, bool)>),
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
    pub(super) quantities: Quantities,
    pub(super) axioms: Axioms,
    /// The meaning of each atom.
    pub(super) meanings: Vec<Meaning>,
    /// The named actions and `RULE`, in order. Their action bits follow those of the places.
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
        let subjects = Subjects::of(&monitors, budget)?;
        let places = Places::new(slice, &monitors, &subjects, spare, budget)?;
        for place in &places.list {
            let length = slice.state().get(&place.path).and_then(|value| value.as_str()).map_or(0, str::len);
            budget.spend(4 + (1 + place.facts.len()) * (1 + length / 64))?;
        }
        let is_word = |predicate: &&Predicate| matches!(predicate, Predicate::Rule | Predicate::Action(_));
        let words: Vec<Predicate> = slice.predicates().filter(is_word).cloned().collect();
        let first_action = places.actions_end + words.len();
        let quantities = Quantities::new(places, &monitors, &subjects, slice.state(), first_action, budget)?;
        budget.spend_on_texts(2 * slice.state().len())?;
        let values = quantities.bits_of(slice.state(), &monitors.counters, slice.baseline.contract.time());
        let mut model = Self {
            slice: slice.clone(),
            start: [&monitors.start[..], &values].concat(),
            monitors,
            axioms: quantities.axioms(budget)?,
            quantities,
            meanings: Vec::new(),
            words,
            weaker_counts: Vec::new(),
        };
        for (atom, checks) in model.monitors.atoms.iter().zip(&model.monitors.checks) {
            budget.spend_on_texts(3)?;
            // Without a meaning for each atom there is no model, and so no proof.
            let meaning = model.meaning(atom, checks.as_ref(), budget).ok_or(Exhausted)?;
            model.meanings.push(meaning);
        }
        model.relate_counts(budget)?;
        Ok(model)
    }

    pub(super) fn places(&self) -> &Places {
        &self.quantities.places
    }

    fn meaning(&self, atom: &Atom, checks: Option<&Checks>, budget: &Budget) -> Option<Meaning> {
        let places = self.places();
        if let Some(checks) = checks {
            let cases = checks.iter().map(|(check, truth)| Some((self.quantities.cases(check)?, *truth)));
            return cases.collect::<Option<_>>().map(Meaning::Checks);
        }
        if let Atom::ModifiesOnly(roots) = atom {
            budget.spend(places.list.len() * (1 + roots.len() / 4)).ok()?;
            let allowed: Vec<Range<usize>> = roots.iter().map(|root| places.under(root.as_str())).collect();
            let is_outside = |place: &usize| !allowed.iter().any(|range| range.contains(place));
            return Some(Meaning::Avoids((0..places.list.len()).filter(is_outside).collect()));
        }
        let predicate = atom.as_plain()?;
        let range = places.under(predicate.path().map_or("/", |path| path.as_str()));
        Some(match predicate {
            Predicate::SignedBy(_) | Predicate::AnySigned(_) => Meaning::Signed(Some(1), range),
            Predicate::Threshold(count, _) => Meaning::Signed(Some(*count as usize), range),
            Predicate::AllSigned(_) => Meaning::Signed(None, range),
            Predicate::Modifies(_) => Meaning::Modifies(range),
            Predicate::PostsUnder(_) | Predicate::Post => Meaning::Posts(range),
            Predicate::Delete => Meaning::Deletes,
            Predicate::PostsOwnKey(_) => Meaning::PostsOwnKey(range.start),
            Predicate::StateExists(_) => Meaning::Exists(range),
            word => Meaning::Word(places.actions_end + self.words.binary_search(word).ok()?),
        })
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

    /// The first action bits of a real commit: all but those that compare it with the state.
    pub fn bits_of_change(&self, change: &Change) -> Vec<bool> {
        let mut bits = vec![false; self.places().actions_end];
        for action in change.actions() {
            let Some(path) = action.path() else { continue };
            let place = &self.places().list[self.places().of_path(path.as_str())];
            if let Action::Post { value, .. } = action {
                bits[place.posts] = true;
                bits.splice(place.posted_facts.clone(), bits_of_value(&place.facts, Some(value)));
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
        let place = &self.places().list[self.places().of_path(path)];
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
            let Some(slot) = self.places().find(&format!("{subfolder}.id")) else { continue };
            let Some(rest) = self.places().find(&rest_of(folder, true)) else { continue };
            let places = self.places().under(&subfolder).chain([slot]).map(|place| &self.places().list[place]);
            let of_open_name = places.filter(|place| place.holds_keys).map(|place| place.occupied).collect();
            found.push(NamedRest { rest: self.places().list[rest].occupied, of_open_name });
        }
        found
    }
}
