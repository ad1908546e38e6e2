//! Whom a sentence can mean.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::{Path, State};
use wording::{list, quoted, suggest};

/// A contract's keys.
pub struct Roster {
    /// The path of each key.
    pub paths: Vec<Path>,
    /// The folder with the most of them, which "the team" and "everyone" mean.
    pub folder: String,
    /// How many different keys that folder has.
    pub size: usize,
    /// How many different keys each folder has, of the folders that hold a key directly.
    sizes: BTreeMap<String, usize>,
}

/// Words for the same kind of member. Any of them can mean a folder that is named by another.
const PEOPLE: [&str; 4] = ["person", "people", "human", "humans"];

impl Roster {
    pub fn of(state: &State) -> Self {
        let paths: Vec<Path> = state.keys_under("/").map(|(path, _)| path.clone()).collect();
        let mut paths_in: BTreeMap<&str, usize> = BTreeMap::new();
        for path in &paths {
            *paths_in.entry(path.folder()).or_default() += 1;
        }
        let different_keys = |folder: &str| state.keys_under(folder).map(|(_, key)| key).collect::<BTreeSet<_>>().len();
        let sizes = paths_in.keys().map(|folder| ((*folder).to_owned(), different_keys(folder))).collect();
        let largest = paths_in.into_iter().max_by_key(|(_, size)| *size);
        let folder = largest.map_or("/team/pieces", |(folder, _)| folder).to_owned();
        Self { size: different_keys(&folder), paths, folder, sizes }
    }

    /// The one folder of keys that `word` names, with its size: `/reviewers` for "reviewer" or "reviewers".
    pub fn group(&self, word: &str) -> Option<(&str, usize)> {
        let is_meant = |folder: &str| {
            let name = folder.rsplit('/').next().unwrap_or_default().to_lowercase();
            name == word || name.strip_suffix('s') == Some(word) || (PEOPLE.contains(&word) && PEOPLE.contains(&&*name))
        };
        let mut meant = self.sizes.iter().filter(|(folder, _)| is_meant(folder));
        let (folder, size) = meant.next()?;
        meant.next().is_none().then_some((folder.as_str(), *size))
    }

    /// The outermost folder around the team's keys: `/team` for `/team/pieces`.
    pub fn top(&self) -> &str {
        match self.folder.match_indices('/').nth(1) {
            Some((second_slash, _)) => &self.folder[..second_slash],
            None => &self.folder,
        }
    }

    /// The one key called `name`: in full, or by its first part, as "king" for `king_e8`.
    ///
    /// An ordinary word gives `None`. It is an error if several keys fit, or if none does although the word has an
    /// underscore and so must be meant as a name.
    pub fn find(&self, name: &str) -> Result<Option<&Path>, String> {
        let called = |part: fn(&Path) -> &str| {
            self.paths.iter().filter(|path| part(path).eq_ignore_ascii_case(name)).collect::<Vec<_>>()
        };
        let mut found = called(Path::stem);
        if found.is_empty() {
            found = called(|path| path.stem().split('_').next().unwrap_or_default());
        }
        match found[..] {
            [] if name.contains('_') => Err(format!(
                "no member is called {}; {}",
                quoted(name),
                suggest(name, self.paths.iter().map(Path::stem))
            )),
            [] => Ok(None),
            [one] => Ok(Some(one)),
            _ => Err(format!("{} could be {}; name one", quoted(name), list(found.iter().take(8), "or"))),
        }
    }
}
