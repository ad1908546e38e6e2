//! Statements about one commit and the state before it.

use std::cmp::Ordering;
use std::fmt;

use crate::{Pattern, limits};

/// How two numbers are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Comparison {
    Eq,
    Gt,
    Gte,
    Lt,
    Lte,
}

impl Comparison {
    /// Whether `left` stands in this relation to `right`.
    pub fn holds(self, left: i64, right: i64) -> bool {
        self.admits(left.cmp(&right))
    }

    /// Whether two numbers in this `order` stand in this relation.
    pub(crate) fn admits(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Gt => order.is_gt(),
            Self::Gte => order.is_ge(),
            Self::Lt => order.is_lt(),
            Self::Lte => order.is_le(),
        }
    }

    pub(super) fn predicate_name(self) -> &'static str {
        match self {
            Self::Eq => "num_eq",
            Self::Gt => "num_gt",
            Self::Gte => "num_gte",
            Self::Lt => "num_lt",
            Self::Lte => "num_lte",
        }
    }
}

/// How a text is compared with a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum TextTest {
    Eq,
    Contains,
    StartsWith,
    EndsWith,
}

impl TextTest {
    /// Whether `text` stands in this relation to `constant`.
    pub fn holds(self, text: &str, constant: &str) -> bool {
        match self {
            Self::Eq => text == constant,
            Self::Contains => text.contains(constant),
            Self::StartsWith => text.starts_with(constant),
            Self::EndsWith => text.ends_with(constant),
        }
    }

    pub(super) fn predicate_name(self) -> &'static str {
        match self {
            Self::Eq => "text_eq",
            Self::Contains => "text_contains",
            Self::StartsWith => "text_starts_with",
            Self::EndsWith => "text_ends_with",
        }
    }
}

/// The right side of a comparison.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    /// A number in the rule.
    Number(i64),
    /// A number in the state.
    Path(Pattern),
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Path(path) => path.fmt(f),
        }
    }
}

/// Something that is true or false of one commit, in version 1 of the language.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Predicate {
    /// The key at the path signed.
    SignedBy(Pattern),
    /// Some key under the path signed.
    AnySigned(Pattern),
    /// There are keys under the path, and all signed.
    AllSigned(Pattern),
    /// At least so many distinct keys under the path signed.
    Threshold(u64, Pattern),
    /// The commit posts or deletes under the path.
    Modifies(Pattern),
    /// The commit posts under the path.
    PostsUnder(Pattern),
    /// The commit posts this text at the path.
    Sets(Pattern, String),
    /// The commit posts a key at the path, and that key signed.
    PostsOwnKey(Pattern),
    /// The state has a value under the path.
    StateExists(Pattern),
    /// The JSON at the path has this dotted member.
    HasProperty(Pattern, String),
    /// The text at the path passes the test.
    Text(TextTest, Pattern, String),
    /// The number at the path passes the comparison.
    Num(Comparison, Pattern, Operand),
    /// The number at the path lies in the range, ends included.
    InRange(Pattern, i64, i64),
    /// The flag at the path has this value.
    Bool(bool, Pattern),
    /// The commit posts something.
    Post,
    /// The commit deletes something.
    Delete,
    /// The commit adds a rule.
    Rule,
    /// The commit has this named action.
    Action(String),
}

/// What a predicate looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// Who signed the commit.
    Signers,
    /// What the commit does.
    Actions,
    /// The values before the commit.
    State,
}

impl Predicate {
    /// The predicate that an `UPPER_CASE` word stands for.
    pub fn from_word(word: &str) -> Option<Self> {
        let upper_case = word.starts_with(|c: char| c.is_ascii_uppercase())
            && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        match word {
            "POST" => Some(Self::Post),
            "DELETE" => Some(Self::Delete),
            "RULE" => Some(Self::Rule),
            _ if upper_case && word.len() <= limits::NAME_LENGTH => Some(Self::Action(word.into())),
            _ => None,
        }
    }

    /// The word that it is written with.
    pub fn name(&self) -> &str {
        match self {
            Self::SignedBy(_) => "signed_by",
            Self::AnySigned(_) => "any_signed",
            Self::AllSigned(_) => "all_signed",
            Self::Threshold(..) => "threshold",
            Self::Modifies(_) => "modifies",
            Self::PostsUnder(_) => "post_to_path",
            Self::Sets(..) => "sets",
            Self::PostsOwnKey(_) => "posts_own_key",
            Self::StateExists(_) => "state_exists",
            Self::HasProperty(..) => "has_property",
            Self::Text(test, ..) => test.predicate_name(),
            Self::Num(comparison, ..) => comparison.predicate_name(),
            Self::InRange(..) => "amount_in_range",
            Self::Bool(true, _) => "bool_true",
            Self::Bool(false, _) => "bool_false",
            Self::Post => "POST",
            Self::Delete => "DELETE",
            Self::Rule => "RULE",
            Self::Action(name) => name,
        }
    }

    /// The path that it is about.
    pub fn path(&self) -> Option<&Pattern> {
        match self {
            Self::SignedBy(path)
            | Self::AnySigned(path)
            | Self::AllSigned(path)
            | Self::Threshold(_, path)
            | Self::Modifies(path)
            | Self::PostsUnder(path)
            | Self::Sets(path, _)
            | Self::PostsOwnKey(path)
            | Self::StateExists(path)
            | Self::HasProperty(path, _)
            | Self::Text(_, path, _)
            | Self::Num(_, path, _)
            | Self::InRange(path, ..)
            | Self::Bool(_, path) => Some(path),
            Self::Post | Self::Delete | Self::Rule | Self::Action(_) => None,
        }
    }

    /// Every path in it: its own, then the one that it is compared with.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let other = if let Self::Num(_, _, Operand::Path(other)) = self { Some(other) } else { None };
        self.path().into_iter().chain(other)
    }

    /// Whether it mentions the rule's variable.
    pub fn has_variable(&self) -> bool {
        self.patterns().any(Pattern::has_variable)
    }

    /// The same statement about `name`, with no variable left in it.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        let mut named = self.clone();
        match &mut named {
            Self::Num(_, left, Operand::Path(right)) => {
                *left = left.for_name(name);
                *right = right.for_name(name);
            }
            Self::SignedBy(path)
            | Self::AnySigned(path)
            | Self::AllSigned(path)
            | Self::Threshold(_, path)
            | Self::Modifies(path)
            | Self::PostsUnder(path)
            | Self::Sets(path, _)
            | Self::PostsOwnKey(path)
            | Self::StateExists(path)
            | Self::HasProperty(path, _)
            | Self::Text(_, path, _)
            | Self::Num(_, path, _)
            | Self::InRange(path, ..)
            | Self::Bool(_, path) => *path = path.for_name(name),
            Self::Post | Self::Delete | Self::Rule | Self::Action(_) => {}
        }
        named
    }

    /// Whether it tests what a stored value is, and not only whether there is one.
    pub(crate) fn reads_a_value(&self) -> bool {
        self.subject() == Subject::State && !matches!(self, Self::StateExists(_))
    }

    pub(crate) fn subject(&self) -> Subject {
        match self {
            Self::SignedBy(_) | Self::AnySigned(_) | Self::AllSigned(_) | Self::Threshold(..) => Subject::Signers,
            Self::StateExists(_)
            | Self::HasProperty(..)
            | Self::Text(..)
            | Self::Num(..)
            | Self::InRange(..)
            | Self::Bool(..) => Subject::State,
            _ => Subject::Actions,
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        match (self, self.path()) {
            (Self::Threshold(needed, path), _) => write!(f, "{name}(\"{needed}\", {path})"),
            (Self::Sets(path, text) | Self::HasProperty(path, text) | Self::Text(_, path, text), _) => {
                write!(f, "{name}({path}, \"{text}\")")
            }
            (Self::Num(_, path, operand), _) => write!(f, "{name}({path}, {operand})"),
            (Self::InRange(path, low, high), _) => write!(f, "{name}({path}, {low}, {high})"),
            (_, Some(path)) => write!(f, "{name}({path})"),
            (_, None) => f.write_str(name),
        }
    }
}
