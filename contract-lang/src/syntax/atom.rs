//! The statements from which formulas are built, and the terms that they compare.
//!
//! A tally is a term, and its label holds atoms, so the two kinds are defined together.

use std::fmt;

use serde_json::Value;

use super::predicate::Subject;
use super::time::Period;
use crate::{Comparison, Pattern, Predicate, TextTest, Type};

/// Something that is true or false of one commit, in any version of the language.
///
/// Whatever version 1 can say is always [`Atom::Plain`], so each statement has one form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Atom {
    /// A predicate of version 1.
    Plain(Predicate),
    /// The first number passes the comparison with the second.
    Num(Comparison, Term, Term),
    /// The first number lies between the second and the third, ends included.
    InRange(Term, Term, Term),
    /// The first text, key or hash passes the test against the second.
    Text(TextTest, Term, Term),
    /// The commit posts this flag at the path.
    PostsFlag(bool, Pattern),
    /// The commit posts JSON with this dotted member at the path.
    PostsProperty(Pattern, String),
    /// The commit posts this constant at the path, which is not a `.text`.
    Sets(Pattern, Constant),
    /// The commit posts at the first path exactly what the state holds at the second.
    SetsFrom(Pattern, Pattern),
    /// Every path that the commit posts or deletes is under one of these.
    ModifiesOnly(Vec<Pattern>),
    /// The commit's time is earlier than this.
    Before(Term),
    /// The commit's time is this, or later.
    After(Term),
}

/// A value that an atom compares. If a term is absent, its atom is false.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Term {
    /// What the state holds at the path, before the commit.
    Stored(Pattern),
    /// What the commit posts at the path.
    Posted(Pattern),
    /// A value that the rule spells out.
    Constant(Constant),
    /// A count or a sum over commits. It is never absent.
    Tally(Tally),
}

/// A value that a rule spells out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer.
    Number(i64),
    /// A text, a key, a hash, a date or a time.
    Text(String),
    /// `true` or `false`.
    Flag(bool),
}

/// A count of the commits that match a label, or the total of what they post at a path.
///
/// It goes over the accepted commits that its rule has bound, and over the commit being judged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Tally {
    /// What a commit must meet to be counted. No atom in it has a tally.
    pub label: Vec<Condition>,
    /// The path whose posted numbers are added up. With none, each commit adds 1.
    pub summed: Option<Pattern>,
    /// For how long a commit counts. With none, it counts for ever.
    pub window: Option<Period>,
}

/// An atom with a sign, in the label of a tally.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Condition {
    /// `+` rather than `-`.
    pub positive: bool,
    /// What it says.
    pub atom: Atom,
}

/// One thing that an atom looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input<'a> {
    /// What the state holds under the path.
    Stored(&'a Pattern),
    /// What the commit posts at the path. If it posts nothing there, the atom is false.
    Posted(&'a Pattern),
    /// Which paths under this one the commit posts or deletes.
    Written(&'a Pattern),
    /// Which of the keys under the path signed.
    Signed(&'a Pattern),
    /// A tally.
    Tally(&'a Tally),
}

impl Atom {
    /// The word that it is written with.
    pub fn name(&self) -> &str {
        match self {
            Self::Plain(predicate) => predicate.name(),
            Self::Num(comparison, ..) => comparison.predicate_name(),
            Self::InRange(..) => "amount_in_range",
            Self::Text(test, ..) => test.predicate_name(),
            Self::PostsFlag(true, _) => "bool_true",
            Self::PostsFlag(false, _) => "bool_false",
            Self::PostsProperty(..) => "has_property",
            Self::Sets(..) => "sets",
            Self::SetsFrom(..) => "sets_from",
            Self::ModifiesOnly(_) => "modifies_only",
            Self::Before(_) => "before",
            Self::After(_) => "after",
        }
    }

    /// The predicate of version 1 that it is, if it is one.
    pub fn as_plain(&self) -> Option<&Predicate> {
        if let Self::Plain(predicate) = self { Some(predicate) } else { None }
    }

    /// Every path in it, those in its tallies included, from left to right.
    pub fn patterns(&self) -> Vec<&Pattern> {
        self.inputs().into_iter().flat_map(Input::patterns).collect()
    }

    /// Its tallies, from left to right.
    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.inputs().into_iter().filter_map(|input| if let Input::Tally(tally) = input { Some(tally) } else { None })
    }

    /// This atom, and then those in the labels of its tallies.
    pub fn with_conditions(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.tallies().flat_map(|tally| &tally.label).map(|condition| &condition.atom))
    }

    /// Whether it mentions the rule's variable.
    pub fn has_variable(&self) -> bool {
        self.patterns().into_iter().any(Pattern::has_variable)
    }

    /// What it looks at, apart from the time and the kinds of the commit's actions.
    pub(crate) fn inputs(&self) -> Vec<Input<'_>> {
        match self {
            Self::Plain(predicate) => {
                let input = match predicate.subject() {
                    Subject::Signers => Input::Signed,
                    Subject::Actions => Input::Written,
                    Subject::State => Input::Stored,
                };
                predicate.patterns().map(input).collect()
            }
            Self::Num(_, left, right) | Self::Text(_, left, right) => {
                [left, right].into_iter().filter_map(Term::input).collect()
            }
            Self::InRange(number, low, high) => [number, low, high].into_iter().filter_map(Term::input).collect(),
            Self::PostsFlag(_, path) | Self::PostsProperty(path, _) | Self::Sets(path, _) => vec![Input::Posted(path)],
            Self::SetsFrom(target, source) => vec![Input::Posted(target), Input::Stored(source)],
            Self::ModifiesOnly(roots) => roots.iter().map(Input::Written).collect(),
            Self::Before(time) | Self::After(time) => time.input().into_iter().collect(),
        }
    }

    /// The same statement about `name`, with no variable left in it.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        let term = |term: &Term| term.for_name(name);
        match self {
            Self::Plain(predicate) => Self::Plain(predicate.for_name(name)),
            Self::Num(comparison, left, right) => Self::Num(*comparison, term(left), term(right)),
            Self::InRange(number, low, high) => Self::InRange(term(number), term(low), term(high)),
            Self::Text(test, left, right) => Self::Text(*test, term(left), term(right)),
            Self::PostsFlag(flag, path) => Self::PostsFlag(*flag, path.for_name(name)),
            Self::PostsProperty(path, member) => Self::PostsProperty(path.for_name(name), member.clone()),
            Self::Sets(path, constant) => Self::Sets(path.for_name(name), constant.clone()),
            Self::SetsFrom(target, source) => Self::SetsFrom(target.for_name(name), source.for_name(name)),
            Self::ModifiesOnly(roots) => Self::ModifiesOnly(roots.iter().map(|root| root.for_name(name)).collect()),
            Self::Before(time) => Self::Before(term(time)),
            Self::After(time) => Self::After(term(time)),
        }
    }
}

impl Term {
    /// The type of its value. A constant has none of its own: it takes that of what it is compared with.
    pub fn kind(&self) -> Option<Type> {
        match self {
            Self::Stored(path) | Self::Posted(path) => path.kind(),
            Self::Constant(_) => None,
            Self::Tally(_) => Some(Type::Num),
        }
    }

    fn input(&self) -> Option<Input<'_>> {
        match self {
            Self::Stored(path) => Some(Input::Stored(path)),
            Self::Posted(path) => Some(Input::Posted(path)),
            Self::Constant(_) => None,
            Self::Tally(tally) => Some(Input::Tally(tally)),
        }
    }

    /// The same term for `name`, with no variable left in it.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        match self {
            Self::Stored(path) => Self::Stored(path.for_name(name)),
            Self::Posted(path) => Self::Posted(path.for_name(name)),
            Self::Constant(_) => self.clone(),
            Self::Tally(tally) => Self::Tally(tally.for_name(name)),
        }
    }
}

impl Constant {
    /// The value that a commit would post for it.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Flag(flag) => (*flag).into(),
        }
    }
}

impl Tally {
    /// Every path in it, from left to right.
    pub fn patterns(&self) -> Vec<&Pattern> {
        self.label.iter().flat_map(|condition| condition.atom.patterns()).chain(&self.summed).collect()
    }

    /// Whether it mentions the rule's variable, and so has a total for each name.
    pub fn has_variable(&self) -> bool {
        self.patterns().into_iter().any(Pattern::has_variable)
    }

    /// The part of it that ties a commit to the names to which the commit can add. It adds to no other name.
    pub(crate) fn anchor(&self) -> Option<Input<'_>> {
        let in_label =
            self.label.iter().filter(|condition| condition.positive).filter_map(|condition| match &condition.atom {
                Atom::Plain(Predicate::SignedBy(path) | Predicate::AnySigned(path)) => Some(Input::Signed(path)),
                Atom::Plain(Predicate::Modifies(path) | Predicate::PostsUnder(path)) => Some(Input::Written(path)),
                Atom::Plain(Predicate::Sets(path, _)) | Atom::Sets(path, _) => Some(Input::Posted(path)),
                _ => None,
            });
        self.summed.iter().map(Input::Posted).chain(in_label).find(|input| input.has_variable())
    }

    /// The same tally for `name`, with no variable left in it.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        let named = |old: &Condition| Condition { positive: old.positive, atom: old.atom.for_name(name) };
        Self {
            label: self.label.iter().map(named).collect(),
            summed: self.summed.as_ref().map(|path| path.for_name(name)),
            window: self.window,
        }
    }

    /// Its label as it is written, in brackets.
    pub(crate) fn label_text(&self) -> String {
        format!("[{}]", self.label.iter().map(Condition::to_string).collect::<Vec<_>>().join(" "))
    }
}

impl<'a> Input<'a> {
    fn patterns(self) -> Vec<&'a Pattern> {
        match self {
            Self::Stored(path) | Self::Posted(path) | Self::Written(path) | Self::Signed(path) => vec![path],
            Self::Tally(tally) => tally.patterns(),
        }
    }

    pub fn has_variable(self) -> bool {
        self.patterns().into_iter().any(Pattern::has_variable)
    }
}

impl From<Predicate> for Atom {
    fn from(predicate: Predicate) -> Self {
        Self::Plain(predicate)
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        match self {
            Self::Plain(predicate) => predicate.fmt(f),
            Self::Num(_, left, right) | Self::Text(_, left, right) => write!(f, "{name}({left}, {right})"),
            Self::InRange(number, low, high) => write!(f, "{name}({number}, {low}, {high})"),
            Self::PostsFlag(_, path) => write!(f, "{name}(posted({path}))"),
            Self::PostsProperty(path, member) => write!(f, "{name}(posted({path}), \"{member}\")"),
            Self::Sets(path, constant) => write!(f, "{name}({path}, {constant})"),
            Self::SetsFrom(target, source) => write!(f, "{name}({target}, {source})"),
            Self::ModifiesOnly(roots) => {
                write!(f, "{name}({})", roots.iter().map(Pattern::as_str).collect::<Vec<_>>().join(", "))
            }
            Self::Before(time) | Self::After(time) => write!(f, "{name}({time})"),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stored(path) => path.fmt(f),
            Self::Posted(path) => write!(f, "posted({path})"),
            Self::Constant(constant) => constant.fmt(f),
            Self::Tally(tally) => tally.fmt(f),
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.summed {
            None => write!(f, "count({}", self.label_text())?,
            Some(path) if self.label.is_empty() => write!(f, "sum({path}")?,
            Some(path) => write!(f, "sum({} {path}", self.label_text())?,
        }
        match self.window {
            Some(window) => write!(f, ", {window})"),
            None => f.write_str(")"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.positive { '+' } else { '-' }, self.atom)
    }
}
