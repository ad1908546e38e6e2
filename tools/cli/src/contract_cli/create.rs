//! `contract create`.

use chess::Options;
use clap::Args;
use client::Client;
use contract_lang::Version;
use ledger::Charter;

use super::flags::Remote;
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Create a game, or a log of stand-alone contracts, and print its id
#[derive(Args)]
#[command(after_help = "A KEY is 64 hex digits or a .pub file.")]
pub struct Create {
    #[command(flatten)]
    remote: Remote,
    /// The founder of White's contract
    #[arg(long, value_name = "KEY", requires = "black", required_unless_present = "contract")]
    white: Option<String>,
    /// The founder of Black's contract
    #[arg(long, value_name = "KEY", requires = "white")]
    black: Option<String>,
    /// Instead of a game: a stand-alone contract and its founder
    #[arg(long, value_name = "NAME=KEY", value_parser = input::pair, conflicts_with_all = ["white", "black", "game"])]
    contract: Vec<(String, String)>,
    /// The name to show for a contract
    #[arg(long, value_name = "CONTRACT=TEXT", value_parser = input::pair)]
    name: Vec<(String, String)>,
    #[command(flatten)]
    game: GameOptions,
    /// The same nonce and options give the same log again [default: random]
    #[arg(long)]
    nonce: Option<String>,
    /// The version of the log's format [default: 2, unless this very log exists in version 1]
    #[arg(long, value_name = "1|2", value_parser = format_version)]
    format: Option<Version>,
}

#[derive(Args)]
#[group(id = "game")]
struct GameOptions {
    /// The starting position
    #[arg(long)]
    fen: Option<String>,
    /// A side that has no move accepted in this time forfeits. That is a draw if the other side cannot mate, except in version 1
    #[arg(long, value_name = "N")]
    move_seconds: Option<u64>,
    /// Adjudicate by material after this ply
    #[arg(long, value_name = "N")]
    max_plies: Option<u64>,
    /// A side loses after this many illegal moves at one ply. In version 1 the game is drawn instead
    #[arg(long, value_name = "N")]
    max_illegal: Option<u64>,
}

impl Create {
    pub fn run(self, json: bool) -> Outcome {
        let GameOptions { fen, move_seconds, max_plies, max_illegal } = self.game;
        let mut founders = self.contract;
        let mut game = None;
        if let (Some(white), Some(black)) = (self.white, self.black) {
            founders = vec![("white".into(), white), ("black".into(), black)];
            game = Some(Options { fen, move_seconds, max_plies, max_illegal });
        }
        let mut keys = Vec::new();
        for (contract, key) in &founders {
            keys.push((contract.as_str(), input::public_key(key)?));
        }
        let may_exist = self.nonce.is_some();
        let nonce = match self.nonce {
            Some(nonce) => nonce,
            None => crate::random_hex::<16>()?,
        };
        let charter_of = |version| {
            let game = game.as_ref().map(|options| options.to_json_for(version));
            let mut charter = Charter::new(&nonce, keys.clone(), game)?;
            for (contract, shown) in &self.name {
                charter = charter.with_name(contract, shown)?;
            }
            charter.with_version(version)
        };
        let in_version_one = charter_of(Version::One).map_err(usage)?;
        if in_version_one.founders().len() < founders.len() {
            return Err(usage("two contracts have the same name; rename one"));
        }
        let client = self.remote.client()?;
        let version = match self.format {
            Some(version) => version,
            None if may_exist && exists(&client, &in_version_one)? => Version::One,
            None => Version::LATEST,
        };
        let log = client.create(&charter_of(version).map_err(usage)?)?;
        if json {
            terminal::json(&wire::Created::new(log));
        } else {
            say!("{log}");
        }
        Ok(true)
    }
}

fn format_version(text: &str) -> Result<Version, String> {
    Version::try_from(text.trim().parse::<u64>().map_err(|_| "expected 1 or 2")?)
}

/// Whether the referee has the log that `charter` makes.
fn exists(client: &Client, charter: &Charter) -> Result<bool, client::Error> {
    match client.checkpoint(charter.log_id(&client.identity()?.origin)) {
        Ok(_) => Ok(true),
        Err(error) if error.problem().is_some_and(|problem| problem.status == 404) => Ok(false),
        Err(error) => Err(error),
    }
}
