//! The clauses of a refusal that are about terms. They give the values that decided it.

use std::cmp::Ordering;

use super::statement::{relation, statement, text_verb, within};
use crate::eval::terms::Readings;
use crate::syntax::time::{clock_time, datetime_of};
use crate::syntax::{Atom, Tally, Term};
use crate::{Comparison, Pattern};

/// The most characters of a value that a refusal shows. A key or a hash, in its quotes, just fits.
const LONGEST_VALUE: usize = 66;
/// The most amounts that the search for a time with room looks at, so that a refusal stays cheap.
const MOST_AMOUNTS: usize = 4096;

/// Puts one commit's values into words, for one name.
pub struct Figures<'a> {
    pub readings: Readings<'a>,
    /// The name for the variable.
    pub name: &'a str,
}

impl Figures<'_> {
    /// The clause that says that `atom` is `truth` of this commit.
    pub fn clause(&self, atom: &Atom, truth: bool) -> String {
        let is = if truth { "is" } else { "is not" };
        if let Some(absence) = self.absence(atom) {
            return absence;
        }
        match atom {
            Atom::Num(comparison, left @ Term::Tally(tally), right) => {
                let total = self.readings.totals.total(tally, self.name);
                let standing = match (comparison, self.order(left, right)) {
                    (Comparison::Eq, _) if !truth => "not",
                    (_, Ordering::Greater) => "over",
                    (_, Ordering::Less) => "under",
                    (_, Ordering::Equal) => "which is exactly",
                };
                let tally_in_words = self.tally(tally);
                if self.readings.totals.added(tally, self.name) == 0 {
                    format!("{tally_in_words} is {total}, {standing} {}", self.term(right))
                } else {
                    format!("it would bring {tally_in_words} to {total}, {standing} {}", self.term(right))
                }
            }
            Atom::Num(comparison, left, right) => {
                format!("{} {is} {} {}", self.term(left), relation(*comparison), self.term(right))
            }
            Atom::InRange(number, low, high) => {
                format!("{} {is} between {} and {}", self.term(number), self.term(low), self.term(high))
            }
            Atom::Text(test, left, right) => {
                format!("{} {} {}", self.term(left), text_verb(*test, truth), self.term(right))
            }
            Atom::SetsFrom(target, source) => {
                let posted = self.term(&Term::Posted(target.clone()));
                format!("{posted} {is} the same as {}", self.term(&Term::Stored(source.clone())))
            }
            Atom::ModifiesOnly(roots) if let Some(stray) = self.path_outside(roots) => {
                let roots = roots.iter().map(|root| root.resolve(self.name));
                format!("it modifies {stray}, outside {}", wording::list(roots, "and"))
            }
            Atom::Before(time) | Atom::After(time) => {
                let is_early = matches!(atom, Atom::Before(_)) == truth;
                let now = i64::try_from(self.readings.time).ok().and_then(datetime_of).unwrap_or_default();
                format!("its time ({now}) {} before {}", if is_early { "is" } else { "is not" }, self.term(time))
            }
            _ => statement(&atom.for_name(self.name), truth),
        }
    }

    /// If `atom` is `truth` because a window holds too much, says when waiting changes that.
    pub fn advice(&self, atom: &Atom, truth: bool) -> Option<String> {
        let (tally, comparison, bound) = match atom {
            Atom::Num(comparison, Term::Tally(tally), bound) => (tally, *comparison, bound),
            _ => return None,
        };
        let window = tally.window?.milliseconds();
        // Another tally would move as well.
        let bound = self.readings.number(bound, self.name).filter(|_| !matches!(bound, Term::Tally(_)))?;
        let total = self.readings.totals.total(tally, self.name);
        let holds_with = |total: i128| comparison.admits(total.cmp(&bound));
        let less_would_help = total >= bound && (holds_with(bound) != truth || holds_with(bound - 1) != truth);
        if !less_would_help {
            return None;
        }
        let mut amounts = self.readings.totals.amounts(tally, self.name).peekable();
        let mut freed = 0;
        for _ in 0..MOST_AMOUNTS {
            let Some((time, amount)) = amounts.next() else { return Some("waiting would not make room".to_owned()) };
            freed += i128::from(amount);
            let is_last_of_its_time = amounts.peek().is_none_or(|(next, _)| *next != time);
            if is_last_of_its_time && holds_with(total - freed) != truth {
                return Some(format!(
                    "{freed} comes free at {}",
                    clock_time(time.checked_add(window)?, self.readings.time)?
                ));
            }
        }
        None
    }

    /// Says which value `atom` lacks, if it lacks one.
    fn absence(&self, atom: &Atom) -> Option<String> {
        use crate::syntax::atom::Input;

        atom.inputs().into_iter().find_map(|input| match input {
            Input::Stored(path) => {
                let path = path.resolve(self.name);
                (!self.readings.state.contains(&path)).then(|| format!("{path} is not set"))
            }
            Input::Posted(path) => {
                let path = path.resolve(self.name);
                self.readings.change?.posted(&path).is_none().then(|| format!("it posts nothing at {path}"))
            }
            _ => None,
        })
    }

    fn order(&self, left: &Term, right: &Term) -> Ordering {
        self.readings.number(left, self.name).cmp(&self.readings.number(right, self.name))
    }

    /// The first path that the commit modifies outside all of `roots`.
    fn path_outside(&self, roots: &[Pattern]) -> Option<&crate::Path> {
        self.readings.change?.paths().find(|path| !roots.iter().any(|root| path.is_under(&root.resolve(self.name))))
    }

    /// A term, with its value in brackets.
    fn term(&self, term: &Term) -> String {
        let value = || abridged(self.readings.value(term, self.name).map(ToString::to_string).unwrap_or_default());
        match term {
            Term::Stored(path) => format!("{} ({})", path.resolve(self.name), value()),
            Term::Posted(path) => format!("the posted {} ({})", path.resolve(self.name), value()),
            Term::Constant(constant) => constant.to_string(),
            Term::Tally(tally) => format!("{} ({})", self.tally(tally), self.readings.totals.total(tally, self.name)),
        }
    }

    /// A short name for a tally.
    fn tally(&self, tally: &Tally) -> String {
        match &tally.summed {
            Some(path) if path.has_variable() || !tally.has_variable() => {
                format!("the total of {}{}", path.resolve(self.name), within(tally))
            }
            Some(path) => format!("the total of {path} for {}{}", self.name, within(tally)),
            None if tally.label.is_empty() => format!("the number of commits{}", within(tally)),
            None => format!("the number of commits with {}{}", tally.for_name(self.name).label_text(), within(tally)),
        }
    }
}

fn abridged(value: String) -> String {
    match value.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None => value,
    }
}
