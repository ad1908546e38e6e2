//! Reads TOML that people wrote, with errors that point at the place and name the fix.

use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Diagnostic, Source, Span};
use wording::{quoted, suggest};

/// Undoes what a word processor or a chat does to TOML, but only if the text is not valid as it stands.
pub fn repaired(source: &Source) -> Source {
    if DeTable::parse(source.text()).is_ok() {
        return source.clone();
    }
    let plain = source.text().replace(['“', '”', '„'], "\"").replace(['‘', '’'], "'").replace('\u{a0}', " ");
    let unfenced: Vec<&str> = plain.split('\n').map(|line| if line.starts_with("```") { "" } else { line }).collect();
    Source::new(source.name(), &unfenced.join("\n"))
}

/// Parses `source` and hands its top-level table to `read`.
pub fn read<T>(source: &Source, read: impl FnOnce(Item<'_>) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    let table = DeTable::parse(source.text()).map_err(|error| {
        Diagnostic::error("toml", error.span().unwrap_or_default(), wording::printable(error.message()))
            .with_help("this file is TOML: `key = \"text\"`, lists in `[…]`, and paths as keys in double quotes")
    })?;
    read(Item(&Spanned::new(0..0, DeValue::Table(table.into_inner()))))
}

/// A value in a TOML file, with its place.
#[derive(Clone, Copy)]
pub struct Item<'a>(&'a Spanned<DeValue<'a>>);

/// A key of a table.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    /// As written.
    pub text: &'a str,
    /// Where.
    pub span: Span,
}

/// A table with a fixed set of keys.
pub struct Fields<'a> {
    span: Span,
    found: Vec<(&'static str, Item<'a>)>,
}

impl<'a> Item<'a> {
    /// Where it stands.
    pub fn span(self) -> Span {
        self.0.span().into()
    }

    /// Says that something else should stand here.
    pub fn wrong(self, expected: &str) -> Diagnostic {
        let found = match self.0.get_ref() {
            DeValue::String(text) => quoted(text),
            other => format!("this {}", other.type_str()),
        };
        Diagnostic::error("value", self.span(), format!("expected {expected}, found {found}"))
    }

    /// Reads it as text.
    pub fn text(self) -> Result<&'a str, Diagnostic> {
        self.0.get_ref().as_str().ok_or_else(|| self.wrong("text in quotes"))
    }

    /// Reads it as `true` or `false`, with or without quotes.
    pub fn flag(self) -> Result<bool, Diagnostic> {
        match self.0.get_ref().as_bool() {
            Some(flag) => Ok(flag),
            None => Ok(self.choice(&["true", "false"])? == "true"),
        }
    }

    /// The one of `choices` that it spells, in any letter case.
    pub fn choice(self, choices: &[&'static str]) -> Result<&'static str, Diagnostic> {
        let text = self.0.get_ref().as_str().unwrap_or_default().trim();
        let found = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            self.wrong(&wording::list(choices.iter().map(|choice| quoted(choice)), "or"))
                .with_help(suggest(text, choices.iter().copied()))
        })
    }

    /// Its items if it is a list; otherwise itself, since a list of one is often written without brackets.
    pub fn items(self) -> Vec<Item<'a>> {
        match self.0.get_ref().as_array() {
            Some(items) => items.iter().map(Item).collect(),
            None => vec![self],
        }
    }

    /// Its keys and values, in the file's order.
    pub fn entries(self) -> Result<Vec<(Key<'a>, Item<'a>)>, Diagnostic> {
        let table = self.0.get_ref().as_table().ok_or_else(|| self.wrong("a table, like `{ key = value }`"))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| (Key { text: key.get_ref(), span: key.span().into() }, Item(value)))
            .collect();
        entries.sort_by_key(|(key, _)| key.span);
        Ok(entries)
    }

    /// Reads it as a table whose keys, in any letter case, are all among `known`.
    pub fn fields(self, known: &[&'static str]) -> Result<Fields<'a>, Diagnostic> {
        let mut fields = Fields { span: self.span(), found: Vec::new() };
        for (key, value) in self.entries()? {
            let fault = |message: String, help: String| Diagnostic::error("key", key.span, message).with_help(help);
            let Some(name) = known.iter().copied().find(|name| name.eq_ignore_ascii_case(key.text)) else {
                return Err(fault(
                    format!("unknown key {}", quoted(key.text)),
                    suggest(key.text, known.iter().copied()),
                ));
            };
            if fields.get(name).is_some() {
                return Err(fault(format!("`{name}` is spelled in two ways"), format!("write `{name}` throughout")));
            }
            fields.found.push((name, value));
        }
        Ok(fields)
    }

    /// Reads it as JSON. Dates become text.
    pub fn json(self) -> Result<Value, Diagnostic> {
        Ok(match self.0.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix())
                .map_err(|_| self.wrong("a smaller integer"))?
                .into(),
            DeValue::Float(digits) => digits.as_str().parse::<f64>().map_err(|_| self.wrong("a number"))?.into(),
            DeValue::Array(_) => Value::Array(self.items().into_iter().map(Item::json).collect::<Result<_, _>>()?),
            DeValue::Table(_) => {
                let mut members = Map::new();
                for (key, value) in self.entries()? {
                    members.insert(key.text.to_owned(), value.json()?);
                }
                Value::Object(members)
            }
        })
    }
}

impl<'a> Fields<'a> {
    /// The value of `key`, if it is there.
    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.found.iter().find(|(name, _)| *name == key).map(|(_, item)| *item)
    }

    /// The value of `key`, or an error that shows `example`.
    pub fn require(&self, key: &str, example: &str) -> Result<Item<'a>, Diagnostic> {
        let missing = || {
            Diagnostic::error("key", self.span, format!("`{key}` is missing"))
                .with_help(format!("add `{key} = {example}`"))
        };
        self.get(key).ok_or_else(missing)
    }

    /// The items of the list at `key`; none if it is not there.
    pub fn items(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::items).unwrap_or_default()
    }

    /// The entries of the table at `key`; none if it is not there.
    pub fn entries(&self, key: &str) -> Result<Vec<(Key<'a>, Item<'a>)>, Diagnostic> {
        self.get(key).map_or(Ok(Vec::new()), Item::entries)
    }
}
