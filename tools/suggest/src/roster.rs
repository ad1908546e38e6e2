//! Whom a sentence can mean.

use std::collections::BTreeMap;

use contract_lang::{Path, State};
use wording::{list, quoted, suggest};

/// A contract's keys.
pub struct Roster {
    pub paths: Vec<Path>,
    /// The folder with the most of them, which "the team" and "everyone" mean.
    pub folder: String,
    /// How many different keys that folder has.
    pub size: usize,
}

impl Roster {
    pub fn of(state: &State) -> Self {
        let paths: Vec<Path> = state.keys_under("/").map(|(path, _)| path.clone()).collect();
        let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
        paths.iter().for_each(|path| *sizes.entry(path.folder()).or_default() += 1);
        let folder =
            sizes.into_iter().max_by_key(|(_, size)| *size).map_or("/team/pieces", |(folder, _)| folder).to_owned();
        let size = state.keys_under(&folder).map(|(_, key)| key).collect::<std::collections::BTreeSet<_>>().len();
        Self { paths, folder, size }
    }

    /// The outermost folder around the team's keys.
    pub fn top(&self) -> &str {
        self.folder.match_indices('/').nth(1).map_or(&self.folder, |(end, _)| &self.folder[..end])
    }

    /// The one key called `name`: in full, or by its first part, as "king" for `king_e8`.
    pub fn find(&self, name: &str) -> Result<Option<&Path>, String> {
        let called = |part: fn(&Path) -> &str| {
            self.paths.iter().filter(|path| part(path).eq_ignore_ascii_case(name)).collect::<Vec<_>>()
        };
        let found = Some(called(Path::stem))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| called(|path| path.stem().split('_').next().unwrap_or_default()));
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
