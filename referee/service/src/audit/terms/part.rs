//! Compares one part of a contract, such as its keys, with the files that it may match.
//!
//! Only what each commit changes is compared, so a commit costs the same however large the contract is.

use std::collections::BTreeSet;

use contract_lang::{Action, Change, Path, Type};
use serde_json::Value;
use wording::quoted;

use crate::audit::Expected;
use crate::audit::expect::{Kind, canonical_spelling};

/// The rules, the keys or the starting values of one contract.
pub(super) struct Part<'a> {
    pub kind: Kind,
    /// The files that no commit has contradicted. Each has all of `arrived`, and there is always at least one.
    candidates: Vec<&'a Expected>,
    /// The names of the rules, or the paths, that the contract has been given.
    arrived: BTreeSet<String>,
}

/// How a contract differs from the nearest of the files that it may match.
pub(super) struct Mismatch {
    pub kind: Kind,
    /// The file.
    pub source: String,
    /// The first difference, as a clause about the contract: "it lacks quorum".
    pub difference: String,
}

/// What a commit does to one rule or path.
struct Edit<'c> {
    name: &'c str,
    /// What it now holds, or nothing if it is deleted.
    content: Option<Value>,
}

impl<'a> Part<'a> {
    /// A part of a contract that has had no commit, or nothing if there is no file to hold it to.
    pub fn new(kind: Kind, candidates: Vec<&'a Expected>) -> Option<Self> {
        (!candidates.is_empty()).then(|| Self { kind, candidates, arrived: BTreeSet::new() })
    }

    /// The files that it may still match.
    pub fn candidates(&self) -> &[&'a Expected] {
        &self.candidates
    }

    /// Whether any of its files has more than has arrived.
    pub fn awaits_more(&self) -> bool {
        self.candidates.iter().any(|file| file.items.len() > self.arrived.len())
    }

    /// Takes in an accepted commit, and drops the files that it contradicts.
    pub fn take(&mut self, change: &Change) -> Result<(), Mismatch> {
        let edits = self.edits_in(change);
        if edits.is_empty() {
            return Ok(());
        }
        self.keep_matching(|file| edits.iter().filter_map(|edit| edit.difference_from(file)).collect())?;
        self.arrived.extend(edits.iter().map(|edit| edit.name.to_owned()));
        Ok(())
    }

    /// Drops the files that have not arrived in full.
    pub fn require_complete(&mut self) -> Result<(), Mismatch> {
        let arrived = std::mem::take(&mut self.arrived);
        let kept = self.keep_matching(|file| {
            let lacking = file.items.keys().filter(|name| !arrived.contains(*name));
            lacking.map(|name| format!("it lacks {name}")).collect()
        });
        self.arrived = arrived;
        kept
    }

    /// Keeps the files for which `differences` finds none. If none would be left, it reports the nearest.
    fn keep_matching(&mut self, differences: impl Fn(&Expected) -> Vec<String>) -> Result<(), Mismatch> {
        let compared: Vec<(&Expected, Vec<String>)> =
            self.candidates.iter().map(|file| (*file, differences(file))).collect();
        if let Some((nearest, found)) = compared.iter().min_by_key(|(_, found)| found.len())
            && let Some(difference) = found.first()
        {
            return Err(Mismatch { kind: self.kind, source: nearest.source.clone(), difference: difference.clone() });
        }
        self.candidates = compared.into_iter().filter(|(_, found)| found.is_empty()).map(|(file, _)| file).collect();
        Ok(())
    }

    fn edits_in<'c>(&self, change: &'c Change) -> Vec<Edit<'c>> {
        if self.kind == Kind::Rules {
            let added = change.rules().iter();
            return added.map(|rule| Edit { name: rule.name(), content: Some(canonical_spelling(rule)) }).collect();
        }
        let mut edits = Vec::new();
        for action in change.actions() {
            match action {
                Action::Post { path, value } if kind_at(path) == self.kind => {
                    edits.push(Edit { name: path.as_str(), content: Some(value.clone()) });
                }
                Action::Delete { path } if kind_at(path) == self.kind => {
                    edits.push(Edit { name: path.as_str(), content: None });
                }
                _ => {}
            }
        }
        edits
    }
}

/// The part of a contract that `path` belongs to. A key in any folder is one of the contract's keys.
pub(super) fn kind_at(path: &Path) -> Kind {
    if path.kind() == Type::Id { Kind::Keys } else { Kind::Values }
}

impl Edit<'_> {
    fn difference_from(&self, file: &Expected) -> Option<String> {
        let name = self.name;
        match (&self.content, file.items.get(name)) {
            (None, _) => Some(format!("it loses {name}")),
            (Some(_), None) => Some(format!("it also has {name}")),
            (Some(found), Some(expected)) if found == expected => None,
            (Some(Value::String(text)), Some(_)) => Some(format!("its {name} is {}", quoted(text))),
            (Some(other), Some(_)) => Some(format!("its {name} is {}", quoted(&other.to_string()))),
        }
    }
}
