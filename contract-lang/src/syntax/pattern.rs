//! The patterns with which rules speak of paths and folders.

use std::borrow::Cow;
use std::fmt;

use super::path::{Variables, check, kind_of, stem};
use crate::{Path, PathError, Type};

/// A path or a folder in a rule. A segment may be the rule's variable, as in `/moves/$k.text`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern(String);

impl Pattern {
    /// Checks the segments and the extension, if there is one.
    pub fn new(text: impl Into<String>) -> Result<Self, PathError> {
        let text = text.into();
        check(&text, Variables::Allowed)?;
        Ok(Self(text))
    }

    /// The pattern as written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The type of the value that it names, or `None` for a folder.
    pub fn kind(&self) -> Option<Type> {
        kind_of(&self.0)
    }

    /// Each variable in it, with its `$`.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|segment| segment.starts_with('$')).map(stem)
    }

    /// Whether it holds a variable.
    pub fn has_variable(&self) -> bool {
        self.0.contains('$')
    }

    /// The part before its first variable: `/moves` for `/moves/$k.text`. With no variable, it is the whole pattern.
    pub fn root(&self) -> &str {
        match self.0.split_once("/$") {
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None => &self.0,
        }
    }

    /// The pattern with `name` for its variable.
    pub fn resolve(&self, name: &str) -> Cow<'_, str> {
        let Some((head, rest)) = self.0.split_once('$') else { return Cow::Borrowed(&self.0) };
        let mut path = String::with_capacity(self.0.len() + name.len());
        path.push_str(head);
        for part in rest.split('$') {
            path.push_str(name);
            // Each part starts with the variable's own name, which ends at the next `/` or `.`.
            path.push_str(part.trim_start_matches(|c| c != '/' && c != '.'));
        }
        Cow::Owned(path)
    }

    /// The pattern with `name` for its variable. The name is not checked, so it may be one that no path can hold.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        Self(self.resolve(name).into_owned())
    }

    /// Whether some path might lie under both patterns. Each place of a variable may take a name of its own.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.segments().zip(other.segments()).all(|(mine, theirs)| can_be_equal(mine, theirs))
    }

    /// Its segments, the last with its extension.
    fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|segment| !segment.is_empty())
    }

    /// The only name for which `path` might lie under this pattern.
    pub fn name_in<'p>(&self, path: &'p Path) -> Option<&'p str> {
        self.name_in_text(path.as_str())
    }

    pub(crate) fn name_in_text<'p>(&self, path: &'p str) -> Option<&'p str> {
        let (head, _) = self.0.split_once('$')?;
        path.strip_prefix(head)?.split(['/', '.']).next()
    }
}

#[cfg(feature = "analysis")]
impl Pattern {
    /// The pattern of every path.
    pub(crate) fn everything() -> Self {
        Self("/".into())
    }

    /// The pattern of exactly one path.
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.as_str().to_owned())
    }

    /// Whether `path` lies under this pattern, for some name.
    pub(crate) fn covers(&self, path: &str) -> bool {
        super::path::is_under(path, &self.resolve(self.name_in_text(path).unwrap_or_default()))
    }

    /// The names that `other` spells out at the places where this pattern has its variable, as far as the two agree.
    pub(crate) fn names_spelled_by<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let agreeing = self.segments().zip(other.segments()).take_while(|(mine, theirs)| can_be_equal(mine, theirs));
        agreeing.filter(|(mine, theirs)| mine.starts_with('$') && !theirs.starts_with('$')).map(|(_, name)| stem(name))
    }

    /// Its segments, the last without its extension.
    pub(crate) fn stems(&self) -> impl Iterator<Item = &str> {
        self.segments().map(stem)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether two segments of patterns are the same, once names are put for their variables.
fn can_be_equal(one: &str, other: &str) -> bool {
    let has_variable = one.starts_with('$') || other.starts_with('$');
    one == other || (has_variable && extension(one) == extension(other))
}

/// The extension of a segment, with its dot. It is empty for a folder.
fn extension(segment: &str) -> &str {
    &segment[stem(segment).len()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_may_stand_twice() {
        let pattern = Pattern::new("/a/$who/b/$who.id").unwrap();
        assert_eq!(pattern.resolve("x"), "/a/x/b/x.id");
        assert_eq!(pattern.root(), "/a");
        assert_eq!(pattern.name_in(&Path::new("/a/x/c.num").unwrap()), Some("x"));
    }
}
