//! The TOML that evidence is printed in: entries keep their order, and each stays on one line that is safe to print.

use std::fmt;

use serde_json::{Number, Value};
use toml_writer::{ToTomlValue, TomlKeyBuilder, TomlStringBuilder, TomlWrite, WriteTomlKey, WriteTomlValue};

use wording::is_unprintable;

/// A header such as `[state]`, and the entries under it.
pub struct Section {
    pub header: &'static str,
    pub entries: Vec<(Key, Item)>,
}

/// The key of an entry.
pub enum Key {
    /// Without quotes, if TOML allows that.
    Bare(String),
    Quoted(String),
}

/// The value of an entry.
pub enum Item {
    Text(String),
    Number(Number),
    Flag(bool),
    Array(Vec<Item>),
    Table(Vec<(Key, Item)>),
}

impl Section {
    pub fn new(header: &'static str) -> Self {
        Self { header, entries: Vec::new() }
    }

    pub fn add(&mut self, key: &str, item: Item) {
        self.entries.push((Key::Bare(key.to_owned()), item));
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.header)?;
        for (key, item) in &self.entries {
            write_entry(f, key, item)?;
            f.newline()?;
        }
        Ok(())
    }
}

impl Item {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&Value> for Item {
    fn from(value: &Value) -> Self {
        match value {
            // TOML has no null, and no predicate tells one from an empty table.
            Value::Null => Self::Table(Vec::new()),
            Value::Bool(flag) => Self::Flag(*flag),
            Value::Number(number) => Self::Number(number.clone()),
            Value::String(text) => Self::text(text),
            Value::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            Value::Object(members) => {
                Self::Table(members.iter().map(|(key, value)| (Key::Quoted(key.clone()), value.into())).collect())
            }
        }
    }
}

impl WriteTomlKey for Key {
    fn write_toml_key<W: TomlWrite + ?Sized>(&self, writer: &mut W) -> fmt::Result {
        match self {
            Self::Bare(name) if let Some(bare) = TomlKeyBuilder::new(name).as_unquoted() => writer.key(bare),
            Self::Bare(name) | Self::Quoted(name) => write_string(writer, name),
        }
    }
}

impl WriteTomlValue for Item {
    fn write_toml_value<W: TomlWrite + ?Sized>(&self, writer: &mut W) -> fmt::Result {
        match self {
            Self::Text(text) => write_string(writer, text),
            // Every number of JSON is spelled the same in TOML.
            Self::Number(number) => write!(writer, "{number}"),
            Self::Flag(flag) => writer.value(flag),
            Self::Array(items) => writer.value(items),
            Self::Table(entries) => write_inline_table(writer, entries),
        }
    }
}

/// The library's own inline tables are maps, which would reorder the actions of a commit.
fn write_inline_table<W: TomlWrite + ?Sized>(writer: &mut W, entries: &[(Key, Item)]) -> fmt::Result {
    writer.open_inline_table()?;
    for (index, (key, item)) in entries.iter().enumerate() {
        if index > 0 {
            writer.val_sep()?;
        }
        writer.space()?;
        write_entry(writer, key, item)?;
    }
    if !entries.is_empty() {
        writer.space()?;
    }
    writer.close_inline_table()
}

fn write_entry<W: TomlWrite + ?Sized>(writer: &mut W, key: &Key, item: &Item) -> fmt::Result {
    writer.key(key)?;
    writer.space()?;
    writer.keyval_sep()?;
    writer.space()?;
    writer.value(item)
}

/// Writes `text` in double quotes. The library escapes only what TOML forbids, which leaves direction marks and the
/// control characters beyond ASCII. A terminal would obey those, so they are escaped here.
fn write_string<W: TomlWrite + ?Sized>(writer: &mut W, text: &str) -> fmt::Result {
    for c in TomlStringBuilder::new(text).as_basic().to_toml_value().chars() {
        if is_unprintable(c) {
            write!(writer, "\\u{:04X}", u32::from(c))?;
        } else {
            writer.write_char(c)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Source, toml_reader};
    use serde_json::json;

    #[test]
    fn entries_keep_their_order_and_stay_on_one_line() {
        let posts = vec![
            (Key::Quoted("/z.json".into()), Item::from(&json!({"a": [1, true, null], "b": "it's \"so\""}))),
            (Key::Quoted("/a.num".into()), Item::from(&json!(-5))),
        ];
        let mut section = Section::new("[[scenario.commit]]");
        section.add("post", Item::Table(posts));
        section.add("signed", Item::Array(Vec::new()));
        let expected = r#"[[scenario.commit]]
post = { "/z.json" = { "a" = [1, true, {}], "b" = "it's \"so\"" }, "/a.num" = -5 }
signed = []
"#;
        assert_eq!(section.to_string(), expected);
    }

    #[test]
    fn unprintable_characters_are_escaped_and_read_back() {
        let text: String = ('\0'..='\u{2100}').collect();
        let value = json!({ &text: &text });
        let line = format!("value = {}", Item::from(&value).to_toml_value());
        assert!(!line.contains(is_unprintable));
        let read = toml_reader::read(&Source::new("test", &line), |top| top.json());
        assert_eq!(read, Ok(json!({ "value": value })));
    }
}
