//! Where a game is refereed, and who holds its keys.

mod interface;
mod local;
mod remote;

use chess::{Options, Team as TeamKeys, side_name};
use contract_lang::Action;
pub use interface::{Answer, Table};
use ledger::{Charter, Commit, CommitId, LogId};
use local::Local;
pub use local::notary;
use remote::Remote;
use shakmaty::{ByColor, Color};

use crate::{Error, Setup};

/// The game is adjudicated after this ply.
const LAST_PLY: u64 = 160;

/// Where to play.
#[derive(Clone)]
pub enum Venue {
    /// Before a referee in this process, on a simulated clock, with keys made from the seed.
    Here,
    /// Before a running referee, with new keys, and each agent a client of its own.
    Remote {
        /// The referee.
        client: client::Client,
        /// The real time for a move, after which a team that has given up forfeits.
        move_seconds: u64,
    },
}

/// A game that has been created, with both sides founded.
pub struct Opened {
    pub table: Box<dyn Table>,
    pub log: LogId,
    pub heads: ByColor<CommitId>,
}

/// Creates the game's log, and gives each side's contract its keys and its first rules.
pub fn open(venue: &Venue, setup: &Setup) -> Result<Opened, Error> {
    let (keys, move_seconds) = match venue {
        Venue::Here => (local::keys(setup.seed), local::MOVE_SECONDS),
        Venue::Remote { move_seconds, .. } => (remote::keys()?, *move_seconds),
    };
    let options = Options { move_seconds: Some(move_seconds), max_plies: Some(LAST_PLY), ..Options::default() };
    let founders = Color::ALL.map(|side| (side_name(side), keys[side].founder.public()));
    let mut charter = Charter::new(&format!("arena, seed {}", setup.seed), founders, Some(options.to_json()))?;
    for side in Color::ALL {
        charter = charter.with_name(side_name(side), &setup.sides[side].to_string())?;
    }
    let mut table: Box<dyn Table> = match venue {
        Venue::Here => Box::new(Local::create(charter, keys.clone())?),
        Venue::Remote { client, .. } => Box::new(Remote::create(client, &charter, &keys)?),
    };
    let log = table.log();
    let mut found = |side: Color, team: &TeamKeys| -> Result<CommitId, Error> {
        let actions: Vec<Action> = [team.roster()?, setup.sides[side].founding_rules()].concat();
        let commit = Commit::new(log, side_name(side), None, actions)?;
        table.found(commit.signed_by([&team.founder]))?;
        Ok(commit.id())
    };
    let heads = ByColor { white: found(Color::White, &keys.white)?, black: found(Color::Black, &keys.black)? };
    Ok(Opened { table, log, heads })
}
