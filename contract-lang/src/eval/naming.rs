//! How a rule uses its variable.
//!
//! An atom with the variable is of one of three kinds.
//!
//! - An atom about the **commit** says of every name what it says of one never seen, unless the commit writes or
//!   signs under that name. `modifies(/desk/$k)` is one.
//! - A **fact** depends only on the state, the tallies of the name, and the time. It stays as it is until one of
//!   those changes for the name. `num_gt(/spent/$k.num, /cap.num)` is one.
//! - A **match** compares something that each name has with something that any commit can change for all of them: a
//!   posted value, or a tally without the variable. `text_eq(posted(/to.text), /allowed/$k.text)` is one.

use super::totals::RuleTally;
use crate::Pattern;
use crate::syntax::atom::Input;
use crate::syntax::{Atom, Term};

/// The uses of the variable in one rule. Each pattern in it has the variable, unless its comment says otherwise.
#[derive(Debug, Default)]
pub struct Naming {
    /// Where a commit touches a name by writing.
    pub written: Vec<Pattern>,
    /// Where a commit touches a name by signing.
    pub signed: Vec<Pattern>,
    pub facts: Vec<Dependence>,
    pub matches: Vec<Dependence>,
    /// The terms with which `before` and `after` give each name a time of its own.
    pub deadlines: Vec<Term>,
}

/// What one fact or match depends on.
#[derive(Debug)]
pub struct Dependence {
    /// The index of the atom in its program.
    pub atom: usize,
    /// The values that each name has.
    pub stored: Vec<Pattern>,
    /// The indices of the tallies that each name has.
    pub tallies: Vec<usize>,
    /// The stored values that all names share. These have no variable.
    pub shared: Vec<Pattern>,
    /// The posted values that all names share. These have no variable.
    pub posted: Vec<Pattern>,
}

impl Naming {
    pub fn of(atoms: &[Atom], tallies: &[RuleTally]) -> Self {
        let mut naming = Self::default();
        for (index, atom) in atoms.iter().enumerate().filter(|(_, atom)| atom.has_variable()) {
            naming.add(index, atom, tallies);
        }
        naming
    }

    fn add(&mut self, index: usize, atom: &Atom, tallies: &[RuleTally]) {
        let mut dependence =
            Dependence { atom: index, stored: Vec::new(), tallies: Vec::new(), shared: Vec::new(), posted: Vec::new() };
        let mut is_about_the_commit = false;
        let mut has_shared_tally = false;
        for input in atom.inputs() {
            match (input, input.has_variable()) {
                (Input::Written(path) | Input::Posted(path), true) => {
                    self.written.push(path.clone());
                    is_about_the_commit = true;
                }
                (Input::Signed(path), true) => {
                    self.signed.push(path.clone());
                    is_about_the_commit = true;
                }
                (Input::Written(_) | Input::Signed(_), false) => {}
                (Input::Posted(path), false) => dependence.posted.push(path.clone()),
                (Input::Stored(path), true) => dependence.stored.push(path.clone()),
                (Input::Stored(path), false) => dependence.shared.push(path.clone()),
                (Input::Tally(tally), true) => {
                    dependence.tallies.extend(tallies.iter().position(|known| known.tally == *tally));
                }
                (Input::Tally(_), false) => has_shared_tally = true,
            }
        }
        if is_about_the_commit {
            return;
        }
        if has_shared_tally || !dependence.posted.is_empty() {
            self.matches.push(dependence);
            return;
        }
        if let Atom::Before(time) | Atom::After(time) = atom {
            self.deadlines.push(time.clone());
        }
        self.facts.push(dependence);
    }

    /// The indices of the atoms that are facts.
    pub fn facts(&self) -> impl Iterator<Item = usize> {
        self.facts.iter().map(|fact| fact.atom)
    }
}
