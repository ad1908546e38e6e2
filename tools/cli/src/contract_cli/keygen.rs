//! `contract keygen`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chess::{Board, PIECES, team_agents};
use clap::Args;
use ledger::{PublicKey, SecretKey};
use serde_json::json;
use shakmaty::Color;
use wording::printable;

use crate::outcome::{Outcome, usage};
use crate::roster::{Roster, member_name};
use crate::{input, terminal};

/// The name of the key that founds a team's contract. It is not in the team's roster.
const FOUNDER: &str = "founder";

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

/// A key that has been made and saved.
struct NewKey {
    file: PathBuf,
    public: PublicKey,
}

impl Keygen {
    pub fn run(self, json: bool) -> Outcome {
        match &self.team {
            Some(side) => self.make_team(side, json)?,
            None => self.make_named(json)?,
        }
        Ok(true)
    }

    fn make_named(&self, json: bool) -> Result<()> {
        let files: Vec<PathBuf> = self.names.iter().map(|name| with_key_extension(name)).collect();
        refuse_existing_keys(&files)?;
        let keys = generate_all(files)?;
        if json {
            print_json(&keys, None);
        } else {
            for key in &keys {
                say!("{}  {}", key.public, printable(&key.file.to_string_lossy()));
            }
        }
        Ok(())
    }

    fn make_team(&self, side: &str, json: bool) -> Result<()> {
        let [folder] = &self.names[..] else { return Err(usage("with --team, give one folder")) };
        let side = Color::from_white(side.eq_ignore_ascii_case("white"));
        let agents = team_agents(&self.fen.clone().unwrap_or_default(), side);
        let mut files: Vec<PathBuf> = agents.iter().map(|agent| folder.join(format!("{agent}.key"))).collect();
        files.push(folder.join(format!("{FOUNDER}.key")));
        let roster_file = folder.join("roster.toml");
        refuse_existing_keys(&files)?;
        refuse_existing(&roster_file)?;

        let keys = generate_all(files)?;
        let pieces = keys.iter().map(|key| (member_name(&key.file), key.public)).filter(|(name, _)| name != FOUNDER);
        let roster = Roster::under(PIECES, pieces)?;
        input::write(&roster_file, roster.to_toml()?.as_bytes())?;
        if json {
            print_json(&keys, Some(&roster_file));
        } else {
            let folder = folder.to_string_lossy();
            say!("made {} piece keys, founder.key and roster.toml in {}", agents.len(), printable(&folder));
        }
        Ok(())
    }
}

fn with_key_extension(name: &Path) -> PathBuf {
    if name.extension().is_some_and(|extension| extension == "key") {
        name.to_owned()
    } else {
        name.with_added_extension("key")
    }
}

/// Fails if either half of any of the keys is there already. It runs first, so a refused command writes nothing.
fn refuse_existing_keys(files: &[PathBuf]) -> Result<()> {
    for file in files {
        refuse_existing(file)?;
        refuse_existing(&file.with_extension("pub"))?;
    }
    Ok(())
}

fn refuse_existing(file: &Path) -> Result<()> {
    if file.exists() {
        return Err(usage(format!("{} exists, and a key is never overwritten; choose another name", file.display())));
    }
    Ok(())
}

fn generate_all(files: Vec<PathBuf>) -> Result<Vec<NewKey>> {
    files.into_iter().map(generate).collect()
}

fn generate(file: PathBuf) -> Result<NewKey> {
    let folder = ledger::files::folder_of(&file);
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let key = SecretKey::generate()?;
    key.save(&file)?;
    let public = key.public();
    input::write(&file.with_extension("pub"), format!("{public}\n").as_bytes())?;
    Ok(NewKey { file, public })
}

fn print_json(keys: &[NewKey], roster_file: Option<&Path>) {
    let keys: Vec<_> =
        keys.iter().map(|key| json!({"file": key.file.to_string_lossy(), "public_key": key.public})).collect();
    terminal::json(&json!({"keys": keys, "roster": roster_file.map(Path::to_string_lossy)}));
}
