//! Paths to values, and the patterns with which rules speak of them.

use std::borrow::{Borrow, Cow};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Type;
use wording::{quoted, suggest};

/// Why a text is not a path, and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}; {help}")]
pub struct PathError {
    /// The fault.
    pub message: String,
    /// The fix.
    pub help: String,
}

/// The path of one value, such as `/team/alice.id`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Path(String);

impl Path {
    /// Checks the segments and the extension.
    pub fn new(text: impl Into<String>) -> Result<Self, PathError> {
        let text = text.into();
        match check(&text, false)? {
            Some(_) => Ok(Self(text)),
            None => Err(PathError {
                message: format!("the path {} has no type", quoted(&text)),
                help: "end it with .id, .text, .num, .bool, .date, .datetime, .hash or .json".into(),
            }),
        }
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The type of its value.
    pub fn kind(&self) -> Type {
        kind_of(&self.0).unwrap_or(Type::Json)
    }

    /// The last segment without its extension.
    pub fn stem(&self) -> &str {
        stem(self.0.rsplit('/').next().unwrap_or_default())
    }

    /// Whether this is `root` or lies below it, by whole segments.
    pub fn is_under(&self, root: &str) -> bool {
        is_under(&self.0, root)
    }

    /// The folder that holds it.
    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).unwrap_or("/")
    }

    /// Its segments, the last without its extension.
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').skip(1).map(stem)
    }
}

impl TryFrom<String> for Path {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        Self::new(text)
    }
}

impl Borrow<str> for Path {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A path or a folder in a rule. A segment may be the rule's variable, as in `/moves/$k.text`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern(String);

impl Pattern {
    /// Checks the segments and the extension, if there is one.
    pub fn new(text: impl Into<String>) -> Result<Self, PathError> {
        let text = text.into();
        check(&text, true)?;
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

    /// The longest folder or path that all its instances lie under.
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
            path.push_str(part.trim_start_matches(|c| c != '/' && c != '.'));
        }
        Cow::Owned(path)
    }

    /// The pattern with `name` for its variable. The name is not checked, so it may be one that no path can hold.
    pub(crate) fn for_name(&self, name: &str) -> Self {
        Self(self.resolve(name).into_owned())
    }

    /// The pattern of every path.
    pub(crate) fn everything() -> Self {
        Self("/".into())
    }

    /// The pattern of exactly one path.
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.0.clone())
    }

    /// Whether `path` lies under this pattern, for some name.
    pub(crate) fn covers(&self, path: &str) -> bool {
        is_under(path, &self.resolve(self.name_in_text(path).unwrap_or_default()))
    }

    /// Whether some path might lie under both patterns. Each place of a variable may take a name of its own.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.segments().zip(other.segments()).all(|(mine, theirs)| can_be_equal(mine, theirs))
    }

    /// The names that `other` spells out at the places where this pattern has its variable, as far as the two agree.
    pub(crate) fn names_spelled_by<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let agreeing = self.segments().zip(other.segments()).take_while(|(mine, theirs)| can_be_equal(mine, theirs));
        agreeing.filter(|(mine, theirs)| mine.starts_with('$') && !theirs.starts_with('$')).map(|(_, name)| stem(name))
    }

    /// Its segments, the last with its extension.
    fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|segment| !segment.is_empty())
    }

    /// Its segments, the last without its extension.
    pub(crate) fn stems(&self) -> impl Iterator<Item = &str> {
        self.segments().map(stem)
    }

    /// The only name for which `path` might lie under this pattern.
    pub fn name_in<'p>(&self, path: &'p Path) -> Option<&'p str> {
        self.name_in_text(&path.0)
    }

    pub(crate) fn name_in_text<'p>(&self, path: &'p str) -> Option<&'p str> {
        let (head, _) = self.0.split_once('$')?;
        path.strip_prefix(head)?.split(['/', '.']).next()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(crate) fn is_under(path: &str, root: &str) -> bool {
    root == "/" || path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether two segments of patterns are the same, once names are put for their variables.
fn can_be_equal(one: &str, other: &str) -> bool {
    let has_variable = one.starts_with('$') || other.starts_with('$');
    one == other || (has_variable && one[stem(one).len()..] == other[stem(other).len()..])
}

fn stem(segment: &str) -> &str {
    segment.split('.').next().unwrap_or_default()
}

fn kind_of(text: &str) -> Option<Type> {
    Type::from_extension(text.rsplit_once('.')?.1)
}

fn check(text: &str, variables: bool) -> Result<Option<Type>, PathError> {
    let fault = |what: &str, help: String| PathError { message: format!("the path {} {what}", quoted(text)), help };
    let Some(relative) = text.strip_prefix('/') else {
        return Err(fault("does not start with `/`", format!("write {}", quoted(&format!("/{text}")))));
    };
    if relative.is_empty() {
        return Ok(None);
    }
    let (segments, extension) = match relative.rsplit_once('.') {
        Some((segments, extension)) if !extension.contains('/') => (segments, Some(extension)),
        _ => (relative, None),
    };
    for segment in segments.split('/') {
        let variable = segment.strip_prefix('$').filter(|_| variables);
        let name = variable.unwrap_or(segment);
        if name.is_empty() {
            return Err(fault("has an empty segment", "remove the extra `/`, or put a name after it".into()));
        }
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '-' && variable.is_none());
        if let Some(stray) = name.chars().find(|c| !allowed(*c)) {
            let help = match stray {
                '$' if variables => "a variable stands for a whole name, as in `/moves/$k.text`",
                '.' => "only the last segment has a dot, before its type",
                _ => "a segment holds ASCII letters, digits, `_` and `-`",
            };
            return Err(fault(&format!("has a stray {}", quoted(&stray.to_string())), help.into()));
        }
    }
    let unknown = |extension| fault("has an unknown type", suggest(extension, Type::ALL.map(Type::extension)));
    extension.map(|extension| Type::from_extension(extension).ok_or_else(|| unknown(extension))).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn under_goes_by_whole_segments() {
        let path = Path::new("/teammates/a.id").unwrap();
        assert!(path.is_under("/") && path.is_under("/teammates") && path.is_under("/teammates/a.id"));
        assert!(!path.is_under("/team") && !path.is_under("/teammates/a"));
    }

    #[test]
    fn only_well_formed_paths_exist() {
        for bad in
            ["", "/", "a.id", "/a", "//a.id", "/a/../b.id", "/a.b.id", "/.id", "/a.ID", "/$k.id", "/é.id", "/a.id/"]
        {
            assert!(Path::new(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_variable_may_stand_twice() {
        let pattern = Pattern::new("/a/$who/b/$who.id").unwrap();
        assert_eq!((pattern.resolve("x").as_ref(), pattern.root()), ("/a/x/b/x.id", "/a"));
        assert_eq!(pattern.name_in(&Path::new("/a/x/c.num").unwrap()), Some("x"));
    }
}
