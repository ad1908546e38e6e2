//! Atoms about values, taken apart into a few kinds of simple check. Both models give these checks their truth.

use serde_json::Value;

use crate::eval::stored::has_property;
use crate::syntax::time::instant_of;
use crate::syntax::{Atom, Constant, Term};
use crate::{Comparison, Operand, Pattern, Predicate, TextTest, Type};

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The state holds it before the commit.
    Stored(Pattern),
    /// The commit posts it.
    Posted(Pattern),
    /// It is the total of the counter at this place, with what the commit adds.
    Counter(usize),
    /// It is the commit's time.
    Clock,
}

/// A statement about one value. It is false where there is no value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    /// The number, or the time in Unix milliseconds, is this or more.
    AtLeast(i64),
    Text(TextTest, String),
    /// The hash is this one, which is in lower case.
    Hash(String),
    HasProperty(String),
    IsTrue,
}

/// A way to compare two values. Each holds between a value and itself, and each is transitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// The first number or time is at most the second.
    AtMost,
    /// They are written alike.
    Same,
    /// They are one hash, whatever the case of its letters.
    SameHash,
    /// The first text contains the second, or starts or ends with it.
    Includes(TextTest),
}

/// A statement about one or two values. It is false if one of them is absent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Exists(Origin),
    Has(Origin, Fact),
    Relates(Link, Origin, Origin),
}

/// Checks, each with the truth that it must have.
pub type Checks = Vec<(Check, bool)>;

/// A number, or the Unix milliseconds of a date or a time.
pub fn magnitude(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| instant_of(value.as_str()?))
}

impl Origin {
    /// The path at which it is stored or posted.
    pub fn path(&self) -> Option<&Pattern> {
        match self {
            Self::Stored(path) | Self::Posted(path) => Some(path),
            Self::Counter(_) | Self::Clock => None,
        }
    }
}

impl Check {
    /// The values that it looks at.
    pub fn origins(&self) -> Vec<&Origin> {
        match self {
            Self::Exists(origin) | Self::Has(origin, _) => vec![origin],
            Self::Relates(_, left, right) => vec![left, right],
        }
    }
}

impl Fact {
    pub fn holds_of(&self, value: &Value) -> bool {
        match self {
            Self::AtLeast(least) => magnitude(value).is_some_and(|number| number >= *least),
            Self::Text(test, constant) => value.as_str().is_some_and(|text| test.holds(text, constant)),
            Self::Hash(hash) => value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(hash)),
            Self::HasProperty(member) => has_property(value, member),
            Self::IsTrue => *value == true,
        }
    }

    /// The number in it, if it is a lower bound.
    pub fn bound(&self) -> Option<i64> {
        if let Self::AtLeast(least) = self { Some(*least) } else { None }
    }
}

impl Link {
    pub fn holds(self, left: &Value, right: &Value) -> bool {
        let texts = left.as_str().zip(right.as_str());
        match self {
            Self::AtMost => magnitude(left).zip(magnitude(right)).is_some_and(|(left, right)| left <= right),
            Self::Same => left == right,
            Self::SameHash => texts.is_some_and(|(left, right)| left.eq_ignore_ascii_case(right)),
            Self::Includes(test) => texts.is_some_and(|(left, right)| test.holds(left, right)),
        }
    }

    /// Whether its sides can change places.
    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Same | Self::SameHash)
    }
}

/// A term, as a check sees it.
enum Side {
    Varying(Origin),
    Fixed(Constant),
}

/// The checks that all come out as wanted exactly if `atom` is true. It is `None` for an atom that tests no value.
///
/// `counters` has the place of the counter of each of the atom's tallies, from left to right.
pub fn checks_of(atom: &Atom, counters: &[usize]) -> Option<Checks> {
    let mut counters = counters.iter().copied();
    let mut side = |term: &Term| {
        Some(match term {
            Term::Stored(path) => Side::Varying(Origin::Stored(path.clone())),
            Term::Posted(path) => Side::Varying(Origin::Posted(path.clone())),
            Term::Tally(_) => Side::Varying(Origin::Counter(counters.next()?)),
            Term::Constant(constant) => Side::Fixed(constant.clone()),
        })
    };
    // The parser lets no constant stand first.
    let origin = |side| if let Side::Varying(origin) = side { Some(origin) } else { None };
    let posted = |path: &Pattern| Origin::Posted(path.clone());
    match atom {
        Atom::Plain(predicate) => checks_of_predicate(predicate),
        Atom::Num(comparison, left, right) => compare(*comparison, origin(side(left)?)?, side(right)?),
        Atom::InRange(number, low, high) => {
            let number = origin(side(number)?)?;
            in_range(number, side(low)?, side(high)?)
        }
        Atom::Text(test, left, right) => test_text(*test, origin(side(left)?)?, side(right)?),
        Atom::PostsFlag(flag, path) => Some(is_flag(posted(path), *flag)),
        Atom::PostsProperty(path, member) => Some(has(posted(path), Fact::HasProperty(member.clone()))),
        Atom::Sets(path, Constant::Flag(flag)) => Some(is_flag(posted(path), *flag)),
        Atom::Sets(path, number @ Constant::Number(_)) => {
            compare(Comparison::Eq, posted(path), Side::Fixed(number.clone()))
        }
        Atom::Sets(path, text) => test_text(TextTest::Eq, posted(path), Side::Fixed(text.clone())),
        Atom::SetsFrom(target, source) if target.kind() == Some(Type::Num) => {
            compare(Comparison::Eq, posted(target), Side::Varying(Origin::Stored(source.clone())))
        }
        Atom::SetsFrom(target, source) => {
            Some(vec![(Check::Relates(Link::Same, posted(target), Origin::Stored(source.clone())), true)])
        }
        Atom::Before(time) => compare(Comparison::Lt, Origin::Clock, side(time)?),
        Atom::After(time) => compare(Comparison::Gte, Origin::Clock, side(time)?),
        Atom::ModifiesOnly(_) => None,
    }
}

fn checks_of_predicate(predicate: &Predicate) -> Option<Checks> {
    let path = predicate.path()?;
    let stored = Origin::Stored(path.clone());
    let number = |number: &i64| Side::Fixed(Constant::Number(*number));
    match predicate {
        Predicate::Sets(_, text) => Some(has(Origin::Posted(path.clone()), Fact::Text(TextTest::Eq, text.clone()))),
        Predicate::Text(test, _, text) => Some(has(stored, Fact::Text(*test, text.clone()))),
        Predicate::HasProperty(_, member) => Some(has(stored, Fact::HasProperty(member.clone()))),
        Predicate::Bool(flag, _) => Some(is_flag(stored, *flag)),
        Predicate::InRange(_, low, high) => in_range(stored, number(low), number(high)),
        Predicate::Num(comparison, _, Operand::Number(right)) => compare(*comparison, stored, number(right)),
        Predicate::Num(comparison, _, Operand::Path(right)) => {
            compare(*comparison, stored, Side::Varying(Origin::Stored(right.clone())))
        }
        _ => None,
    }
}

fn has(origin: Origin, fact: Fact) -> Checks {
    vec![(Check::Has(origin, fact), true)]
}

fn is_flag(origin: Origin, flag: bool) -> Checks {
    vec![(Check::Exists(origin.clone()), true), (Check::Has(origin, Fact::IsTrue), flag)]
}

fn in_range(number: Origin, low: Side, high: Side) -> Option<Checks> {
    Some([compare(Comparison::Gte, number.clone(), low)?, compare(Comparison::Lte, number, high)?].concat())
}

fn compare(comparison: Comparison, left: Origin, right: Side) -> Option<Checks> {
    let (at_least, exceeds) = match &right {
        Side::Varying(right) => (
            (Check::Relates(Link::AtMost, right.clone(), left.clone()), true),
            (Check::Relates(Link::AtMost, left.clone(), right.clone()), false),
        ),
        Side::Fixed(constant) => {
            let number = magnitude(&constant.to_json())?;
            let reaches = |bound: i64| (Check::Has(left.clone(), Fact::AtLeast(bound)), true);
            (reaches(number), reaches(number + 1))
        }
    };
    let not = |(check, truth): (Check, bool)| (check, !truth);
    let mut checks = match comparison {
        Comparison::Eq => vec![at_least, not(exceeds)],
        Comparison::Gt => vec![exceeds],
        Comparison::Gte => vec![at_least],
        Comparison::Lt => vec![not(at_least)],
        Comparison::Lte => vec![not(exceeds)],
    };
    checks.push((Check::Exists(left), true));
    if let Side::Varying(right) = right {
        checks.push((Check::Exists(right), true));
    }
    Some(checks)
}

fn test_text(test: TextTest, left: Origin, right: Side) -> Option<Checks> {
    let is_hash = left.path()?.kind() == Some(Type::Hash);
    Some(match right {
        Side::Fixed(Constant::Text(hash)) if is_hash => has(left, Fact::Hash(hash.to_ascii_lowercase())),
        Side::Fixed(Constant::Text(text)) => has(left, Fact::Text(test, text)),
        Side::Fixed(_) => return None,
        Side::Varying(right) => {
            let link = match test {
                TextTest::Eq if is_hash => Link::SameHash,
                TextTest::Eq => Link::Same,
                _ => Link::Includes(test),
            };
            vec![(Check::Relates(link, left, right), true)]
        }
    })
}
