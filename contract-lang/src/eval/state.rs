//! The values of a contract.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::stored::{Stored, json_bytes};
use crate::{Path, Type};

/// The memory that a value takes beyond the text of itself and its path.
pub(crate) const VALUE_OVERHEAD_BYTES: usize = 192;
/// The further memory that a key takes in the indexes.
const KEY_OVERHEAD_BYTES: usize = 512;

/// Values by path, with an index from each key to the paths that hold it. Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    values: Arc<BTreeMap<Path, Arc<Stored>>>,
    /// The `.id` values again, so that walking the keys of a folder skips everything else in it.
    keys: Arc<BTreeMap<Path, Arc<str>>>,
    /// The paths that hold each key.
    holders: Arc<HashMap<Arc<str>, BTreeSet<Path>>>,
    /// The sum of the [`weight`] of every value.
    bytes: usize,
    /// The memory that the indexes of the packed values take.
    index_bytes: usize,
}

/// What a value counts towards [`crate::limits::STATE_BYTES`].
pub(crate) fn weight(path: &Path, value: &Value) -> usize {
    path.as_str().len() + json_bytes(value)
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

    /// About how much memory it takes, as long as no array or object has been asked for.
    pub(crate) fn footprint(&self) -> usize {
        self.bytes + self.index_bytes + VALUE_OVERHEAD_BYTES * self.values.len() + KEY_OVERHEAD_BYTES * self.keys.len()
    }

    /// The value at `path`.
    ///
    /// An array or an object is kept as text until it is asked for here or in [`Self::under`]. From then on it can take
    /// a hundred times that room. To look at all of a large state, use [`Self::paths_under`] or its serde form.
    pub fn get(&self, path: &str) -> Option<&Value> {
        Some(self.values.get(path)?.value())
    }

    /// Whether there is a value at `path`.
    pub fn contains(&self, path: &str) -> bool {
        self.values.contains_key(path)
    }

    /// The value at `path` as compact JSON.
    pub fn json_at(&self, path: &str) -> Option<String> {
        serde_json::to_string(self.values.get(path)?).ok()
    }

    /// Whether the value at `path` is an object that has the dotted `member`.
    pub(crate) fn has_property(&self, path: &str, member: &str) -> bool {
        self.values.get(path).is_some_and(|stored| stored.has_property(member))
    }

    /// The [`weight`] of the value at `path`.
    pub(crate) fn weight_at(&self, path: &Path) -> Option<usize> {
        Some(path.as_str().len() + self.values.get(path)?.json_bytes())
    }

    /// The values under `root`, in the order of their paths.
    pub fn under<'a>(&'a self, root: &str) -> impl Iterator<Item = (&'a Path, &'a Value)> + use<'a> {
        self.values.range::<str, _>(Below::new(root).bounds()).map(|(path, stored)| (path, stored.value()))
    }

    /// The paths under `root` that have a value, in their order.
    pub fn paths_under<'a>(&'a self, root: &str) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.values.range::<str, _>(Below::new(root).bounds()).map(|(path, _)| path)
    }

    /// The keys under `root`, in the order of their paths. A key held twice comes twice.
    pub fn keys_under<'a>(&'a self, root: &str) -> impl Iterator<Item = (&'a Path, &'a str)> + use<'a> {
        self.keys.range::<str, _>(Below::new(root).bounds()).map(|(path, key)| (path, &**key))
    }

    /// The paths under `root` that hold `key`.
    pub fn paths_of<'a>(&'a self, key: &str, root: &str) -> impl Iterator<Item = &'a Path> + use<'a> {
        let paths = self.holders.get(key);
        // Most keys have one path, and for those it is quicker to do without the range.
        let (only, several) = match paths {
            Some(paths) if paths.len() == 1 => (paths.first().filter(|path| path.is_under(root)), None),
            _ => (None, paths.map(|paths| paths.range::<str, _>(Below::new(root).bounds()))),
        };
        only.into_iter().chain(several.into_iter().flatten())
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
        self.insert(path, Stored::new(value));
    }

    fn insert(&mut self, path: &Path, stored: Stored) {
        if let Stored::Plain(Value::String(key)) = &stored
            && path.kind() == Type::Id
        {
            self.delete(path);
            let key = Arc::<str>::from(key.as_str());
            Arc::make_mut(&mut self.keys).insert(path.clone(), key.clone());
            Arc::make_mut(&mut self.holders).entry(key).or_default().insert(path.clone());
        }
        self.bytes += path.as_str().len() + stored.json_bytes();
        self.index_bytes += stored.index_bytes();
        if let Some(old) = Arc::make_mut(&mut self.values).insert(path.clone(), Arc::new(stored)) {
            self.discount(path, &old);
        }
    }

    pub(crate) fn delete(&mut self, path: &Path) {
        let Some(old) = Arc::make_mut(&mut self.values).remove(path) else { return };
        self.discount(path, &old);
        if path.kind() != Type::Id {
            return;
        }
        let holders = Arc::make_mut(&mut self.holders);
        if let Some(key) = Arc::make_mut(&mut self.keys).remove(path)
            && let Some(paths) = holders.get_mut(&key)
        {
            paths.remove(path);
            if paths.is_empty() {
                holders.remove(&key);
            }
        }
    }

    /// Takes a value that has left out of the sums.
    fn discount(&mut self, path: &Path, old: &Stored) {
        self.bytes -= path.as_str().len() + old.json_bytes();
        self.index_bytes -= old.index_bytes();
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
        for (path, stored) in BTreeMap::<Path, Stored>::deserialize(deserializer)? {
            state.insert(&path, stored);
        }
        Ok(state)
    }
}
