//! What the two models have in common: each is a machine over bits, with a state, commits and verdicts.

use std::ops::Range;

use super::monitors::Monitors;
use super::slice::Slice;
use crate::analysis::solver::{Bit, Circuit, Exhausted, TRUE};

/// A commit in a circuit. What each bit means is its model's to say.
#[derive(Clone)]
pub struct Commit {
    pub actions: Vec<Bit>,
    /// One bit for each of the model's keys, members first. A model may keep more bits after those.
    pub signers: Vec<Bit>,
}

impl Commit {
    /// The same actions with other signers.
    pub fn signed_by(&self, signers: Vec<Bit>) -> Self {
        Self { actions: self.actions.clone(), signers }
    }
}

/// What the rules say of one commit in one state.
pub struct Verdict {
    /// The truth of each atom.
    pub truths: Vec<Bit>,
    /// The commit makes sense in this state: for one, it deletes only what is there.
    pub well_formed: Bit,
    /// For each rule of the contract, that it refuses.
    pub refuses: Vec<Bit>,
    /// It is well formed, and no rule refuses it.
    pub accepted: Bit,
}

impl Verdict {
    /// That the commit is well formed, and that none of `rules` refuses it.
    pub fn passes(&self, circuit: &mut Circuit, rules: impl IntoIterator<Item = usize>) -> Bit {
        circuit.all(rules.into_iter().map(|rule| !self.refuses[rule]).chain([self.well_formed]))
    }
}

/// A state after time has passed with no commit. Perhaps none has.
#[derive(Clone)]
pub struct Later {
    pub state: Vec<Bit>,
    /// The choice of how long to wait. What each bit means is its model's to say. With none on, no time passes.
    pub wait: Vec<Bit>,
    /// The model allows this change of state.
    pub is_possible: Bit,
}

impl Later {
    /// `state` itself, after no time at all.
    pub fn at_once(state: &[Bit]) -> Self {
        Self { state: state.to_vec(), wait: Vec::new(), is_possible: TRUE }
    }
}

/// Says whether a commit may post or delete the key at a path.
pub type KeyAccess<'a> = &'a dyn Fn(&str) -> bool;

/// A slice of a contract as a machine over bits. A state is the bits of the monitors, and then those of the values,
/// the tallies and the time.
///
/// A commit takes no time. Before each commit of a history, and after the last, any time may pass.
pub trait Model {
    fn slice(&self) -> &Slice;

    fn monitors(&self) -> &Monitors;

    /// The state as the contract stands.
    fn start(&self) -> &[bool];

    /// Any commit that these `members` sign, and no other members. Other keys may sign as they like.
    fn any_commit(&self, circuit: &mut Circuit, members: Vec<Bit>, may_change: KeyAccess<'_>) -> Commit;

    /// What `state` may become when any time passes.
    fn after_any_wait(&self, circuit: &mut Circuit, state: &[Bit]) -> Later;

    /// The truth of each atom.
    fn truths(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit>;

    fn is_well_formed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit;

    /// The bits that follow those of the monitors, after `commit`. `truths` has the truth of each atom for it.
    fn values_after(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit, truths: &[Bit]) -> Vec<Bit>;

    /// Whether `commit` adds, replaces or removes a key.
    fn changes_keys(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit;

    /// For each of the model's keys, whether some path in `state` holds it.
    fn held_keys(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit>;

    /// Whether fewer than `count` of the keys in `state` sign.
    fn fewer_sign(&self, circuit: &mut Circuit, count: usize, state: &[Bit], commit: &Commit, verdict: &Verdict)
    -> Bit;

    /// The signers of `commit`, joined by every other key but `absent`. None of `absent` may be among them.
    fn joined_by_all_but(&self, circuit: &mut Circuit, commit: &Commit, absent: &[Bit]) -> Vec<Bit>;

    /// `state` with the slice's former keys put back, and the same `commit` as it is to be judged there.
    fn with_former_keys(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> (Vec<Bit>, Commit);

    fn judge(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Result<Verdict, Exhausted> {
        circuit.budget.spend(state.len() + commit.actions.len() + self.monitors().atoms.len())?;
        let truths = self.truths(circuit, state, commit);
        let refuses = self.monitors().refusals(circuit, state, &|atom, truth| truths[atom].is(truth));
        let well_formed = self.is_well_formed(circuit, state, commit);
        let accepted = circuit.all(refuses.iter().map(|refuses| !*refuses).chain([well_formed]));
        Ok(Verdict { truths, well_formed, refuses, accepted })
    }

    /// The state after `commit`, if that is accepted.
    fn next(
        &self,
        circuit: &mut Circuit,
        state: &[Bit],
        commit: &Commit,
        verdict: &Verdict,
    ) -> Result<Vec<Bit>, Exhausted> {
        let mut next = self.monitors().advance(circuit, state, &verdict.truths)?;
        next.extend(self.values_after(circuit, state, commit, &verdict.truths));
        Ok(next)
    }

    /// Whether `commit` does the deed of the slice.
    fn does_deed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit, verdict: &Verdict) -> Bit {
        let deed = &self.slice().focus.deed;
        let mut conditions = vec![self.monitors().meets_deed(circuit, &|atom, truth| verdict.truths[atom].is(truth))];
        if deed.changes_keys {
            conditions.push(self.changes_keys(circuit, state, commit));
        }
        circuit.all(conditions)
    }
}

/// A free bit for each member, such that within each class the true ones come first.
///
/// The members of a class can change places, so this loses no case. That holds for one such choice in a question, and
/// not for a second one.
pub fn some_members_in_order(circuit: &mut Circuit, slice: &Slice) -> Vec<Bit> {
    let mut bits = vec![Bit::Known(false); slice.member_count()];
    for class in &slice.classes.of_members {
        for (member, bit) in class.iter().zip(circuit.free_sequence(class.len())) {
            bits[*member] = bit;
        }
    }
    bits
}

/// The places of the items that lie under `root`, in a list that is sorted by path.
pub fn range_under<T>(items: &[T], root: &str, path_of: impl Fn(&T) -> &str) -> Range<usize> {
    let is_folder = !root.contains('.');
    let prefix = if is_folder && root != "/" { format!("{root}/") } else { root.to_owned() };
    let start = items.partition_point(|item| path_of(item) < prefix.as_str());
    let is_under = |item: &T| if is_folder { path_of(item).starts_with(&prefix) } else { path_of(item) == prefix };
    start..start + items[start..].partition_point(is_under)
}
