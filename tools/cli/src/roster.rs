//! Roster files: the keys of a contract, by folder and name.
//!
//! ```toml
//! ["/team/pieces"]
//! pawn_e2 = "<public key>"
//! ```

use std::collections::BTreeMap;

use anyhow::Result;
use client::keys::{OpenSshKey, is_openssh_line};
use contract_lang::toml_reader::{self, Item};
use contract_lang::{Action, Diagnostic, Path};
use ledger::PublicKey;
use toml_writer::TomlWrite;

use crate::input;
use crate::outcome::{BadFile, usage};

/// A member is named after its key file, without the extension.
pub fn member_name(key_file: &std::path::Path) -> String {
    key_file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The members of a contract.
#[derive(Default)]
pub struct Roster {
    /// Each member's key, by the path at which the contract holds it.
    pub keys: BTreeMap<Path, PublicKey>,
}

impl Roster {
    pub fn load(path: &std::path::Path) -> Result<Self> {
        let source = toml_reader::repaired(&input::source(path)?);
        let read = toml_reader::read(&source, |top| {
            let mut roster = Self::default();
            roster.read_table("", top)?;
            if roster.keys.is_empty() {
                let empty = Diagnostic::error("empty", 0..0, "the roster has no key");
                return Err(empty.with_help("`contract roster` writes one"));
            }
            Ok(roster)
        });
        Ok(read.map_err(|error| BadFile(source, vec![error]))?)
    }

    fn read_table(&mut self, folder: &str, table: Item<'_>) -> Result<(), Diagnostic> {
        for (key, item) in table.entries()? {
            let place = format!("{folder}/{}", key.text.trim_matches('/'));
            let is_folder = item.entries().is_ok();
            if is_folder {
                self.read_table(place.trim_end_matches('/'), item)?;
                continue;
            }
            let public = match item.text() {
                Ok(line) if is_openssh_line(line) => {
                    Some(line.parse::<OpenSshKey>().map_err(|why| Diagnostic::error("value", key.span, why))?.key)
                }
                text => text.ok().and_then(|digits| digits.trim().to_ascii_lowercase().parse().ok()),
            };
            let public = public.ok_or_else(|| {
                item.wrong("a public key of 64 hex digits, or an OpenSSH one")
                    .with_help("copy it from the member's .pub file")
            })?;
            self.add(&place, public).map_err(|why| Diagnostic::error("value", key.span, why))?;
        }
        Ok(())
    }

    fn add(&mut self, place: &str, key: PublicKey) -> Result<(), String> {
        key.check_usable()?;
        let path = Path::new(format!("{}.id", place.trim_end_matches(".id"))).map_err(|error| error.to_string())?;
        match self.keys.insert(path.clone(), key) {
            Some(_) => Err(format!("{path} is given twice; rename one")),
            None => Ok(()),
        }
    }

    /// A roster with each named key in `folder`.
    pub fn under(folder: &str, keys: impl IntoIterator<Item = (String, PublicKey)>) -> Result<Self> {
        let mut roster = Self::default();
        for (name, key) in keys {
            roster.add(&format!("{}/{name}", folder.trim_end_matches('/')), key).map_err(usage)?;
        }
        Ok(roster)
    }

    /// The text of a roster file, which has a table for each folder.
    pub fn to_toml(&self) -> Result<String> {
        let mut folders: BTreeMap<&str, Vec<(&str, &PublicKey)>> = BTreeMap::new();
        for (path, key) in &self.keys {
            folders.entry(path.folder()).or_default().push((path.stem(), key));
        }
        let mut text = String::new();
        for (folder, members) in folders {
            if !text.is_empty() {
                text.newline()?;
            }
            text.open_table_header()?;
            text.key(folder)?;
            text.close_table_header()?;
            text.newline()?;
            for (name, key) in members {
                write_member(&mut text, name, key)?;
            }
        }
        Ok(text)
    }

    /// The actions that post the keys.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.keys.iter().map(|(path, key)| Action::Post { path: path.clone(), value: key.to_string().into() })
    }
}

/// Writes the line `NAME = "KEY"`.
fn write_member(text: &mut String, name: &str, key: &PublicKey) -> std::fmt::Result {
    text.key(name)?;
    text.space()?;
    text.keyval_sep()?;
    text.space()?;
    text.value(key.to_string())?;
    text.newline()
}
