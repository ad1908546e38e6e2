//! The values of a contract.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{Path, Type, Verbatim};

/// Values by path, with an index from each key to the paths that hold it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    values: BTreeMap<Path, Value>,
    /// The `.id` values again, so that walking the keys of a folder skips everything else in it.
    keys: BTreeMap<Path, String>,
    /// The paths that hold each key.
    holders: BTreeMap<String, BTreeSet<Path>>,
    /// The sum of the [`weight`] of every value.
    bytes: usize,
}

/// What a value counts towards [`crate::limits::STATE_BYTES`].
pub(crate) fn weight(path: &Path, value: &Value) -> usize {
    let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
    let json_bytes = match value.as_str() {
        // Most values are plain text, whose JSON is the text and two quotes. That spares writing them out.
        Some(text) if !text.bytes().any(needs_escape) => text.len() + 2,
        _ => value.to_string().len(),
    };
    path.as_str().len() + json_bytes
}

impl State {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there is no value.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The size of its paths, and of its values as compact JSON.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The value at `path`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        self.values.get(path)
    }

    /// The values under `root`, in the order of their paths.
    pub fn under<'a>(&'a self, root: &str) -> impl Iterator<Item = (&'a Path, &'a Value)> + use<'a> {
        self.values.range::<str, _>(Below::new(root).bounds())
    }

    /// The keys under `root`, in the order of their paths. A key held twice comes twice.
    pub fn keys_under<'a>(&'a self, root: &str) -> impl Iterator<Item = (&'a Path, &'a str)> + use<'a> {
        self.keys.range::<str, _>(Below::new(root).bounds()).map(|(path, key)| (path, key.as_str()))
    }

    /// The paths under `root` that hold `key`.
    pub fn paths_of<'a>(&'a self, key: &str, root: &str) -> impl Iterator<Item = &'a Path> + use<'a> {
        let under_root = self.holders.get(key).map(|paths| paths.range::<str, _>(Below::new(root).bounds()));
        under_root.into_iter().flatten()
    }

    /// What the holder of `key` is called: the last part of the first path that holds it.
    pub fn name_of(&self, key: &str) -> Option<&str> {
        self.paths_of(key, "/").next().map(Path::stem)
    }

    /// Whether any path holds `key`.
    pub fn has_key(&self, key: &str) -> bool {
        self.holders.contains_key(key)
    }

    /// Whether any path holds a key.
    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Sets a value, which must be of its path's type.
    pub(crate) fn post(&mut self, path: &Path, value: &Value) {
        if let (Type::Id, Some(key)) = (path.kind(), value.as_str()) {
            self.delete(path);
            self.keys.insert(path.clone(), key.to_owned());
            self.holders.entry(key.to_owned()).or_default().insert(path.clone());
        }
        self.bytes += weight(path, value);
        if let Some(old) = self.values.insert(path.clone(), value.clone()) {
            self.bytes -= weight(path, &old);
        }
    }

    pub(crate) fn delete(&mut self, path: &Path) {
        if let Some(old) = self.values.remove(path) {
            self.bytes -= weight(path, &old);
        }
        if let Some(key) = self.keys.remove(path)
            && let Some(paths) = self.holders.get_mut(&key)
        {
            paths.remove(path);
            if paths.is_empty() {
                self.holders.remove(&key);
            }
        }
    }
}

/// The paths that lie under a root, as a range in their sorted order.
enum Below<'a> {
    Everything,
    Value(&'a str),
    Folder(String, String),
}

impl<'a> Below<'a> {
    fn new(root: &'a str) -> Self {
        match root {
            "/" => Self::Everything,
            _ if root.contains('.') => Self::Value(root),
            // `0` is the character after `/`, so exactly the texts that start with `root/` sort between these two.
            _ => Self::Folder([root, "/"].concat(), [root, "0"].concat()),
        }
    }

    fn bounds(&self) -> (Bound<&str>, Bound<&str>) {
        match self {
            Self::Everything => (Bound::Unbounded, Bound::Unbounded),
            Self::Value(path) => (Bound::Included(path), Bound::Included(path)),
            Self::Folder(start, end) => (Bound::Included(start), Bound::Excluded(end)),
        }
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.values.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut state = Self::default();
        for (path, Verbatim(value)) in BTreeMap::<Path, Verbatim>::deserialize(deserializer)? {
            state.post(&path, &value);
        }
        Ok(state)
    }
}
