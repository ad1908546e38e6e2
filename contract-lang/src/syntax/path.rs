//! The paths at which a contract keeps its values.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Type, Version, limits};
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
pub struct Path(Arc<str>);

impl Path {
    /// Checks the segments and the extension.
    pub fn new(text: impl Into<String>) -> Result<Self, PathError> {
        let text = text.into();
        match check(&text, Variables::Forbidden)? {
            Some(_) => Ok(Self(text.into())),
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
        match self.0.rsplit_once('/') {
            Some((folder, _)) if !folder.is_empty() => folder,
            _ => "/",
        }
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

/// Whether `path` is `root` or lies below it, by whole segments.
pub(crate) fn is_under(path: &str, root: &str) -> bool {
    root == "/" || path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Checks that a path, or a pattern, is no longer than `version` allows. Version 1 has no such limit.
pub(crate) fn check_path_length(path: &str, version: Version) -> Result<(), String> {
    if version == Version::One || path.len() <= limits::PATH_BYTES {
        return Ok(());
    }
    Err(format!(
        "the path {} has {} bytes, and the most is {}; shorten it",
        quoted(path),
        path.len(),
        limits::PATH_BYTES
    ))
}

/// A segment without its extension.
pub(super) fn stem(segment: &str) -> &str {
    segment.split('.').next().unwrap_or_default()
}

pub(super) fn kind_of(text: &str) -> Option<Type> {
    Type::from_extension(text.rsplit_once('.')?.1)
}

/// Whether a segment may be a variable, such as `$k`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variables {
    Allowed,
    Forbidden,
}

/// Checks the spelling of a path or a pattern. It returns the type that the extension names, or `None` for a folder.
pub(super) fn check(text: &str, variables: Variables) -> Result<Option<Type>, PathError> {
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
        let variable = segment.strip_prefix('$').filter(|_| variables == Variables::Allowed);
        let name = variable.unwrap_or(segment);
        if name.is_empty() {
            return Err(fault("has an empty segment", "remove the extra `/`, or put a name after it".into()));
        }
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '-' && variable.is_none());
        if let Some(stray) = name.chars().find(|c| !allowed(*c)) {
            let help = match stray {
                '$' if variables == Variables::Allowed => "a variable stands for a whole name, as in `/moves/$k.text`",
                '.' => "only the last segment has a dot, before its type",
                _ => "a segment holds ASCII letters, digits, `_` and `-`",
            };
            return Err(fault(&format!("has a stray {}", quoted(&stray.to_string())), help.into()));
        }
    }
    let Some(extension) = extension else { return Ok(None) };
    match Type::from_extension(extension) {
        Some(kind) => Ok(Some(kind)),
        None => Err(fault("has an unknown type", suggest(extension, Type::ALL.map(Type::extension)))),
    }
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
}
