//! One value as a state keeps it.
//!
//! As a [`Value`], an array of small objects takes a hundred times the room of its text. So arrays and objects are
//! *packed*: they are kept as text, with an index of their members, which is all that a rule can ask about.

use std::collections::VecDeque;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::verbatim::Verbatim;

/// A value that is nested deeper than this is not packed, since its text might not be read back. No log has one.
const MOST_LEVELS: usize = 64;

/// A value in a state.
#[derive(Debug)]
pub enum Stored {
    Plain(Value),
    Packed(Box<Packed>),
}

/// An array or an object.
#[derive(Debug)]
pub struct Packed {
    /// Its compact JSON.
    text: Box<str>,
    /// The names of all of `members`, one after another.
    names: Box<str>,
    /// The members that can be reached through objects alone, sorted by their parents and then by their names.
    members: Box<[Member]>,
    /// What [`Stored::value`] gives, once it has been asked for. No verdict asks for it.
    unpacked: OnceLock<Value>,
}

#[derive(Debug)]
struct Member {
    /// The object that has it: 0 for the whole value, and otherwise one more than that object's place in the index.
    parent: u32,
    /// Where its name starts and ends in [`Packed::names`].
    name: [u32; 2],
}

/// The length of `value` as compact JSON.
pub fn json_bytes(value: &Value) -> usize {
    let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
    match value.as_str() {
        // Most values are plain text, whose JSON is the text and two quotes. That spares writing them out.
        Some(text) if !text.bytes().any(needs_escape) => text.len() + 2,
        _ => value.to_string().len(),
    }
}

/// Whether `value` is an object that has the dotted `member`, such as `buyer.name`.
pub fn has_property(value: &Value, member: &str) -> bool {
    member.split('.').try_fold(value, |inner, key| inner.as_object()?.get(key)).is_some()
}

/// Whether the text of `value` is sure to be read back as the same value.
fn survives_packing(value: &Value, levels: usize) -> bool {
    match value {
        Value::Number(number) => !number.is_f64(),
        Value::Array(items) => levels > 0 && items.iter().all(|item| survives_packing(item, levels - 1)),
        Value::Object(members) => levels > 0 && members.values().all(|inner| survives_packing(inner, levels - 1)),
        _ => true,
    }
}

impl Stored {
    pub fn new(value: &Value) -> Self {
        let is_nested = value.is_array() || value.is_object();
        if is_nested
            && survives_packing(value, MOST_LEVELS)
            && let Some(packed) = Packed::new(value)
        {
            return Self::Packed(Box::new(packed));
        }
        Self::Plain(value.clone())
    }

    /// The value. A packed one is unpacked, and then stays in memory in both forms.
    pub fn value(&self) -> &Value {
        match self {
            Self::Plain(value) => value,
            Self::Packed(packed) => packed.unpacked.get_or_init(|| packed.unpack()),
        }
    }

    /// Its length as compact JSON.
    pub fn json_bytes(&self) -> usize {
        match self {
            Self::Plain(value) => json_bytes(value),
            Self::Packed(packed) => packed.text.len(),
        }
    }

    /// The memory that it takes beyond [`Self::json_bytes`].
    pub fn index_bytes(&self) -> usize {
        match self {
            Self::Plain(_) => 0,
            Self::Packed(packed) => size_of::<Packed>() + packed.names.len() + size_of_val(&*packed.members),
        }
    }

    /// What [`has_property`] says of the value.
    pub fn has_property(&self, member: &str) -> bool {
        match self {
            Self::Plain(value) => has_property(value, member),
            Self::Packed(packed) => member.split('.').try_fold(0, |parent, name| packed.find(parent, name)).is_some(),
        }
    }
}

impl Packed {
    /// It is `None` if the value is too large for the index.
    fn new(value: &Value) -> Option<Self> {
        let mut names = String::new();
        let mut members = Vec::new();
        // The objects are visited in the order of their own places, so the members come out sorted by their parents.
        let mut waiting = VecDeque::from([(0, value)]);
        while let Some((parent, object)) = waiting.pop_front() {
            let mut children: Vec<_> = object.as_object().into_iter().flatten().collect();
            children.sort_unstable_by_key(|(name, _)| *name);
            for (name, child) in children {
                let start = u32::try_from(names.len()).ok()?;
                names.push_str(name);
                members.push(Member { parent, name: [start, u32::try_from(names.len()).ok()?] });
                waiting.push_back((u32::try_from(members.len()).ok()?, child));
            }
        }
        let text = value.to_string().into();
        Some(Self { text, names: names.into(), members: members.into(), unpacked: OnceLock::new() })
    }

    /// The number by which the children of the member `name` of `parent` know it, if there is such a member.
    fn find(&self, parent: u32, name: &str) -> Option<u32> {
        let key = |member: &Member| (member.parent, &self.names[member.name[0] as usize..member.name[1] as usize]);
        let place = self.members.binary_search_by_key(&(parent, name), key).ok()?;
        u32::try_from(place + 1).ok()
    }

    fn unpack(&self) -> Value {
        // Only a value that survives this was packed.
        serde_json::from_str(&self.text).map_or(Value::Null, |Verbatim(value)| value)
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(one), Self::Plain(other)) => one == other,
            // Equal objects can have their members in different orders.
            (Self::Packed(one), Self::Packed(other)) => one.text == other.text || one.unpack() == other.unpack(),
            _ => false,
        }
    }
}

impl Eq for Stored {}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(value) => value.serialize(serializer),
            Self::Packed(packed) => {
                serde_transcode::transcode(&mut serde_json::Deserializer::from_str(&packed.text), serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Stored {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::new(&Verbatim::value(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 6] = ["a", "b", "", "é\"\n", "ab", "$serde_json::private::RawValue"];

    fn random_value(rng: &mut fastrand::Rng, levels: usize) -> Value {
        match rng.u8(..if levels == 0 { 3 } else { 8 }) {
            0 => Value::Null,
            1 => rng.i64(..).into(),
            2 => NAMES[rng.usize(..NAMES.len())].into(),
            3 => (0..rng.usize(..3)).map(|_| random_value(rng, levels - 1)).collect(),
            _ => {
                (0..rng.usize(..5)).map(|_| (NAMES[rng.usize(..NAMES.len())], random_value(rng, levels - 1))).collect()
            }
        }
    }

    #[test]
    fn a_packed_value_answers_as_the_value_does() {
        let mut rng = fastrand::Rng::with_seed(15);
        let mut found = 0;
        for _ in 0..1000 {
            let value = random_value(&mut rng, 4);
            let stored = Stored::new(&value);
            assert_eq!(matches!(stored, Stored::Packed(_)), value.is_array() || value.is_object());
            for _ in 0..20 {
                let steps: Vec<_> = (0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect();
                let member = steps.join(".");
                assert_eq!(stored.has_property(&member), has_property(&value, &member), "{member} in {value}");
                found += usize::from(steps.len() > 1 && stored.has_property(&member));
            }
            let text = serde_json::to_string(&stored).unwrap();
            assert_eq!((&text, text.len()), (&value.to_string(), stored.json_bytes()));
            assert_eq!(serde_json::from_str::<Stored>(&text).unwrap(), stored);
            assert_eq!(*stored.value(), value);
        }
        assert!(found > 100, "{found}");
    }

    #[test]
    fn what_text_might_change_is_not_packed() {
        let deep = (0..200).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
        for value in [deep, serde_json::json!([0.1 + 0.2])] {
            assert_eq!(*Stored::new(&value).value(), value);
        }
    }
}
