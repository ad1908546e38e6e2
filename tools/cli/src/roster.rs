//! Roster files: the keys of a contract, by folder and name.
//!
//! ```toml
//! ["/team/pieces"]
//! pawn_e2 = "<public key>"
//! ```

use std::collections::BTreeMap;

use anyhow::Result;
use contract_lang::toml_reader::{self, Item};
use contract_lang::{Action, Diagnostic, Path};
use ledger::PublicKey;

use crate::input;
use crate::outcome::{BadFile, usage};

/// Keys by path.
#[derive(Default)]
pub struct Roster(pub BTreeMap<Path, PublicKey>);

impl Roster {
    pub fn load(path: &std::path::Path) -> Result<Self> {
        let source = toml_reader::repaired(&input::source(path)?);
        let read = toml_reader::read(&source, |top| {
            let mut roster = Self::default();
            roster.read_table("", top)?;
            let empty =
                || Diagnostic::error("empty", 0..0, "the roster has no key").with_help("`contract roster` writes one");
            if roster.0.is_empty() { Err(empty()) } else { Ok(roster) }
        });
        Ok(read.map_err(|error| BadFile(source, vec![error]))?)
    }

    fn read_table(&mut self, folder: &str, table: Item<'_>) -> Result<(), Diagnostic> {
        for (key, item) in table.entries()? {
            let place = format!("{folder}/{}", key.text.trim_matches('/'));
            if item.entries().is_ok() {
                self.read_table(place.trim_end_matches('/'), item)?;
                continue;
            }
            let digits = item.text().ok().and_then(|digits| digits.trim().to_ascii_lowercase().parse().ok());
            let public = digits.ok_or_else(|| {
                item.wrong("a public key of 64 hex digits").with_help("copy it from the member's .pub file")
            })?;
            self.add(&place, public).map_err(|why| Diagnostic::error("value", key.span, why))?;
        }
        Ok(())
    }

    fn add(&mut self, place: &str, key: PublicKey) -> Result<(), String> {
        key.check_usable()?;
        let path = Path::new(format!("{}.id", place.trim_end_matches(".id"))).map_err(|error| error.to_string())?;
        match self.0.insert(path.clone(), key) {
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

    pub fn to_toml(&self) -> String {
        let mut folders: BTreeMap<&str, String> = BTreeMap::new();
        for (path, key) in &self.0 {
            folders.entry(path.folder()).or_default().push_str(&format!("{} = \"{key}\"\n", path.stem()));
        }
        folders.into_iter().map(|(folder, keys)| format!("[\"{folder}\"]\n{keys}")).collect::<Vec<_>>().join("\n")
    }

    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.0.iter().map(|(path, key)| Action::Post { path: path.clone(), value: key.to_string().into() })
    }
}
