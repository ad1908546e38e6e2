//! The arguments that a tool declares in its input schema.
//!
//! Rules see an argument under its declared name and type. A tool may be more lenient: it may read `Amount` as `amount`,
//! or `"true"` as `true`. So the gate passes on no argument that the tool and the rules could read differently.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use wording::{list, quoted, suggest};

/// With any of these keywords, a schema may allow arguments that its `properties` do not list.
const WIDENING_KEYWORDS: [&str; 5] = ["patternProperties", "anyOf", "oneOf", "allOf", "$ref"];
/// The longest name of an argument that gets a path of its own.
const NAME_BYTES: usize = 128;

/// The top-level arguments of one tool.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// The JSON types that each may have. An empty set allows any.
    types: BTreeMap<String, BTreeSet<String>>,
    /// The first of those that it requires. That is usually what it acts on.
    first_required: Option<String>,
    /// Whether the schema invites further arguments.
    is_open: bool,
}

impl Declared {
    /// Reads a tool's input schema.
    pub fn of_schema(schema: &Map<String, Value>) -> Self {
        let properties = schema.get("properties").and_then(Value::as_object);
        let types = properties.into_iter().flatten().map(|(name, property)| (name.clone(), types_of(property)));
        let is_open = match schema.get("additionalProperties") {
            Some(further) if *further != false => true,
            Some(_) => schema.contains_key("patternProperties"),
            None => properties.is_none() || WIDENING_KEYWORDS.iter().any(|keyword| schema.contains_key(*keyword)),
        };
        let first_required = schema.get("required").and_then(|names| names[0].as_str()).map(str::to_owned);
        Self { types: types.collect(), first_required, is_open }
    }

    /// Whether the argument `name` is declared, and can be a segment of a path.
    pub(crate) fn has_path(&self, name: &str) -> bool {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        self.types.contains_key(name) && (1..=NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed)
    }

    /// The arguments that have a path, and may be of one of the JSON types in `wanted`. The first that is required comes first.
    pub(crate) fn of_type<'a>(&'a self, wanted: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let fits = |types: &BTreeSet<String>| wanted.iter().any(|name| types.contains(*name));
        let first = self.first_required.iter().filter_map(|name| self.types.get_key_value(name));
        first
            .chain(&self.types)
            .filter(move |(name, types)| self.has_path(name) && fits(types))
            .map(|(name, _)| name.as_str())
    }

    /// Whether a call can post at `/call/arg/NAME.ENDING`.
    pub(crate) fn can_post(&self, name: &str, ending: &str) -> bool {
        let wanted: &[&str] = match ending {
            "text" => &["string"],
            "num" => &["integer", "number"],
            "bool" => &["boolean"],
            _ => &[],
        };
        let has_any_type = self.types.get(name).is_some_and(BTreeSet::is_empty);
        self.has_path(name) && (ending == "hash" || has_any_type || self.of_type(wanted).any(|found| found == name))
    }

    /// Whether an argument is declared under some spelling of `name`.
    pub fn has_like(&self, name: &str) -> bool {
        self.spelling_of(name).is_some()
    }

    fn spelling_of(&self, name: &str) -> Option<&String> {
        let name = folded(name);
        self.types.keys().find(|declared| folded(declared) == name)
    }

    /// Checks one argument of a call. The error never shows its value, which may be a secret.
    pub(crate) fn check(&self, name: &str, value: &Value) -> Result<(), String> {
        let Some(types) = self.types.get(name) else {
            let advice = match self.spelling_of(name) {
                Some(declared) => format!("spell it {}", quoted(declared)),
                None if self.is_open && (self.types.is_empty() || !could_pass_for_another(name)) => return Ok(()),
                None if self.types.is_empty() => "it takes none".to_owned(),
                None => suggest(name, self.types.keys().map(String::as_str)),
            };
            return Err(format!("the tool declares no argument {}; {advice}", quoted(name)));
        };
        let fits = match value {
            // Models send null for an argument that they leave out, and to the rules it is absent.
            Value::Null => true,
            Value::Bool(_) => types.contains("boolean"),
            Value::Number(number) => types.contains("number") || (types.contains("integer") && !number.is_f64()),
            Value::String(_) => types.contains("string"),
            Value::Array(_) => types.contains("array"),
            Value::Object(_) => types.contains("object"),
        };
        if fits || types.is_empty() {
            return Ok(());
        }
        Err(format!("the argument {} must have the JSON type {}; send it as that", quoted(name), list(types, "or")))
    }
}

/// Whether a tool that normalises names, or merges objects in JavaScript, could find another argument under `name`.
fn could_pass_for_another(name: &str) -> bool {
    !name.is_ascii() || name == "__proto__"
}

/// The JSON types that a schema allows. It is empty if the schema does not say.
fn types_of(schema: &Value) -> BTreeSet<String> {
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    match (&schema["type"], choices) {
        (Value::String(only), _) => BTreeSet::from([only.clone()]),
        (Value::Array(several), _) => several.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        (_, Some(choices)) => {
            let of_each: Vec<BTreeSet<String>> = choices.iter().map(types_of).collect();
            if of_each.iter().any(BTreeSet::is_empty) {
                BTreeSet::new()
            } else {
                of_each.into_iter().flatten().collect()
            }
        }
        _ => BTreeSet::new(),
    }
}

/// What is left of a name for a reader that ignores case and punctuation. Going through upper case folds `ſ` to `s`.
pub(crate) fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase().chars().filter(|character| character.is_alphanumeric()).collect()
}
