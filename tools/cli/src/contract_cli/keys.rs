//! `contract keygen` and `contract roster`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use ledger::{PublicKey, SecretKey};
use referee::chess::{Board, PIECES, team_agents};
use serde_json::json;
use shakmaty::Color;
use wording::printable;

use crate::outcome::{Outcome, usage};
use crate::roster::Roster;
use crate::{input, terminal};

/// Make keys: NAME.key, which only you can read, and NAME.pub to hand out
#[derive(Args)]
#[command(after_help = "Examples:\n  contract keygen alice bob\n  contract keygen --team white keys/white")]
pub struct Keygen {
    /// The keys to make; with --team, the folder to put them in
    #[arg(required = true, value_name = "NAME")]
    names: Vec<PathBuf>,
    /// Make a whole chess team: a key for each piece, founder.key and roster.toml
    #[arg(long, value_name = "SIDE", value_parser = ["white", "black"], ignore_case = true)]
    team: Option<String>,
    /// Name the team's agents after this starting position
    #[arg(long, requires = "team", value_parser = Board::from_fen)]
    fen: Option<Board>,
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Keygen {
    pub fn run(self, json: bool) -> Outcome {
        let (paths, team_folder) = match (&self.team, &self.names[..]) {
            (None, names) => {
                let named = |name: &PathBuf| {
                    if name.extension().is_some_and(|end| end == "key") {
                        name.clone()
                    } else {
                        name.with_added_extension("key")
                    }
                };
                (names.iter().map(named).collect::<Vec<_>>(), None)
            }
            (Some(side), [folder]) => {
                let agents =
                    team_agents(&self.fen.unwrap_or_default(), Color::from_white(side.eq_ignore_ascii_case("white")));
                let names = agents.iter().map(ToString::to_string).chain(["founder".into()]);
                (names.map(|name| folder.join(format!("{name}.key"))).collect(), Some(folder))
            }
            (Some(_), _) => return Err(usage("with --team, give one folder")),
        };
        let roster_path = team_folder.map(|folder| folder.join("roster.toml"));
        let mut outputs =
            paths.iter().flat_map(|path| [path.clone(), path.with_extension("pub")]).chain(roster_path.clone());
        if let Some(taken) = outputs.find(|path| path.exists()) {
            return Err(usage(format!(
                "{} exists, and a key is never overwritten; choose another name",
                taken.display()
            )));
        }
        let keys = paths.iter().map(|path| generate(path)).collect::<Result<Vec<_>>>()?;
        if let Some(path) = &roster_path {
            let pieces =
                paths.iter().map(|path| stem(path)).zip(keys.iter().copied()).filter(|(name, _)| name != "founder");
            input::write(path, Roster::under(PIECES, pieces)?.to_toml().as_bytes())?;
        }
        if json {
            let keys: Vec<_> = paths
                .iter()
                .zip(&keys)
                .map(|(path, key)| json!({"file": path.to_string_lossy(), "public_key": key}))
                .collect();
            terminal::json(&json!({"keys": keys, "roster": roster_path.as_deref().map(Path::to_string_lossy)}));
        } else if let Some(folder) = team_folder {
            say!(
                "made {} piece keys, founder.key and roster.toml in {}",
                keys.len() - 1,
                printable(&folder.to_string_lossy())
            );
        } else {
            paths.iter().zip(&keys).for_each(|(path, key)| say!("{key}  {}", printable(&path.to_string_lossy())));
        }
        Ok(true)
    }
}

fn generate(path: &Path) -> Result<PublicKey> {
    let folder = ledger::files::folder_of(path);
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let key = SecretKey::generate()?;
    key.save(path)?;
    input::write(&path.with_extension("pub"), format!("{}\n", key.public()).as_bytes())?;
    Ok(key.public())
}

/// Print a roster file for public keys that members have handed in
#[derive(Args)]
pub struct MakeRoster {
    /// The members' .pub files; each is named after its file
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// The folder of the contract that is to hold the keys
    #[arg(long, default_value = PIECES, value_name = "PATH")]
    under: String,
}

impl MakeRoster {
    pub fn run(self, json: bool) -> Outcome {
        let keys = self.files.iter().map(|file| Ok((stem(Path::new(file)), input::public_key(file)?)));
        let roster = Roster::under(&self.under, keys.collect::<Result<Vec<_>>>()?)?;
        if json {
            terminal::json(&roster.0)
        } else {
            terminal::raw(roster.to_toml().as_bytes())
        }
        Ok(true)
    }
}
