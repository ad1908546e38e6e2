//! The values of terms, and the truth of the atoms that compare them.

use serde_json::Value;

use super::stored::has_property;
use super::totals::Totals;
use crate::syntax::time::instant_of;
use crate::syntax::{Atom, Constant, Term};
use crate::{Change, Pattern, State, Type};

/// All that a term can read.
#[derive(Clone, Copy)]
pub(crate) struct Readings<'a> {
    pub state: &'a State,
    /// What the commit being judged does. Between commits there is none, and nothing is posted.
    pub change: Option<&'a Change>,
    /// The time, in Unix milliseconds.
    pub time: u64,
    pub totals: Totals<'a>,
}

impl<'a> Readings<'a> {
    /// Whether `atom` is true, with `name` for the variable. One that looks at signers or named actions is false.
    pub fn holds(self, atom: &Atom, name: &str) -> bool {
        self.truth(atom, name).unwrap_or(false)
    }

    /// The truth of `atom`, or `None` if one of its terms is absent.
    fn truth(self, atom: &Atom, name: &str) -> Option<bool> {
        Some(match atom {
            Atom::Plain(predicate) => predicate.holds_in(self.state, name),
            Atom::Num(comparison, left, right) => {
                comparison.admits(self.number(left, name)?.cmp(&self.number(right, name)?))
            }
            Atom::InRange(number, low, high) => {
                (self.number(low, name)?..=self.number(high, name)?).contains(&self.number(number, name)?)
            }
            Atom::Text(_, left, right) if left.kind() == Some(Type::Hash) => {
                self.text(left, name)?.eq_ignore_ascii_case(self.text(right, name)?)
            }
            Atom::Text(test, left, right) => test.holds(self.text(left, name)?, self.text(right, name)?),
            Atom::PostsFlag(flag, path) => self.posted(path, name)? == flag,
            Atom::PostsProperty(path, member) => has_property(self.posted(path, name)?, member),
            Atom::Sets(path, constant) => {
                let posted = self.posted(path, name)?;
                match constant {
                    Constant::Text(hash) if path.kind() == Some(Type::Hash) => {
                        posted.as_str()?.eq_ignore_ascii_case(hash)
                    }
                    Constant::Text(text) => posted == text,
                    Constant::Number(number) => posted == number,
                    Constant::Flag(flag) => posted == flag,
                }
            }
            Atom::SetsFrom(target, source) => self.posted(target, name)? == self.state.get(&source.resolve(name))?,
            Atom::ModifiesOnly(roots) => {
                let roots: Vec<_> = roots.iter().map(|root| root.resolve(name)).collect();
                self.change?.paths().all(|path| roots.iter().any(|root| path.is_under(root)))
            }
            Atom::Before(time) => i128::from(self.time) < self.instant(time, name)?.into(),
            Atom::After(time) => i128::from(self.time) >= self.instant(time, name)?.into(),
        })
    }

    /// The value of a term that is stored or posted.
    pub fn value(self, term: &Term, name: &str) -> Option<&'a Value> {
        match term {
            Term::Stored(path) => self.state.get(&path.resolve(name)),
            Term::Posted(path) => self.posted(path, name),
            Term::Constant(_) | Term::Tally(_) => None,
        }
    }

    /// The value of a number term. A tally can be far larger than any one number, so this is wider than those are.
    pub fn number(self, term: &Term, name: &str) -> Option<i128> {
        match term {
            Term::Constant(Constant::Number(number)) => Some((*number).into()),
            Term::Tally(tally) => Some(self.totals.total(tally, name)),
            _ => self.value(term, name)?.as_i64().map(i128::from),
        }
    }

    /// The value of a date or time term, in Unix milliseconds.
    pub fn instant(self, term: &Term, name: &str) -> Option<i64> {
        instant_of(self.text(term, name)?)
    }

    fn text<'t>(self, term: &'t Term, name: &str) -> Option<&'t str>
    where
        'a: 't,
    {
        match term {
            Term::Constant(Constant::Text(text)) => Some(text),
            _ => self.value(term, name)?.as_str(),
        }
    }

    fn posted(self, path: &Pattern, name: &str) -> Option<&'a Value> {
        self.change?.posted(&path.resolve(name))
    }
}
