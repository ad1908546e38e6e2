//! One reading of a place: its table, its game, and the caller's part in them.

use std::collections::BTreeMap;

use contract_lang::{Action, Refusal, State};
use ledger::{Charter, Commit, CommitId, Envelope, LogId, PublicKey, Rejection};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};

use super::table::{CHAIRS, Party, Table};
use super::{Place, Reader};
use crate::chess::{Board, Ending, Options, side_name};

#[derive(Deserialize)]
pub struct Contract {
    pub head: Option<CommitId>,
    pub founder: PublicKey,
    pub state: State,
    proposals: Vec<Proposal>,
}

#[derive(Deserialize)]
struct Proposal {
    commit: Value,
    signatures: Value,
    rules: Vec<Refusal>,
}

impl Contract {
    pub fn holds(&self, keys: &[PublicKey]) -> bool {
        keys.iter()
            .any(|key| if self.state.has_keys() { self.state.has_key(&key.to_string()) } else { *key == self.founder })
    }

    /// Each open proposal, and what it lacks.
    pub fn proposals(&self) -> impl Iterator<Item = (Envelope, &[Refusal])> {
        self.proposals.iter().filter_map(|Proposal { commit, signatures, rules }| {
            Some((Envelope::from_json(json!({"commit": commit, "signatures": signatures})).ok()?, &rules[..]))
        })
    }
}

#[derive(Deserialize)]
struct Status {
    size: u64,
    contracts: BTreeMap<String, Listed>,
    game: Option<Value>,
}

#[derive(Deserialize)]
struct Listed {
    name: Option<String>,
}

#[derive(Deserialize)]
struct Standing {
    moves: Vec<String>,
    options: Options,
    draw_offers: Vec<String>,
}

pub struct Game {
    pub log: LogId,
    pub size: u64,
    pub board: Board,
    /// The moves that stand, each with its ply and its SAN.
    pub moves: Vec<(u64, Move, String)>,
    pub ending: Option<Ending>,
    pub draw_offers: Vec<String>,
    pub sides: ByColor<Contract>,
    pub names: ByColor<String>,
}

impl Game {
    pub fn draft(&self, side: Color, actions: Vec<Action>) -> Result<Commit, Rejection> {
        Commit::new(self.log, side_name(side), self.sides[side].head, actions)
    }
}

pub struct Scene<'a> {
    pub keys: &'a [PublicKey],
    pub table: Option<Table>,
    /// At a table, once everyone is there and a side has been chosen.
    pub players: Option<(ByColor<Vec<Party>>, Charter)>,
    /// Once its log exists.
    pub game: Option<Game>,
}

fn parsed<T: DeserializeOwned>(document: Value) -> Result<T, Rejection> {
    serde_json::from_value(document).map_err(|error| Rejection::malformed("the referee's answer", error))
}

fn wrong_place(log: LogId, what: &str) -> Rejection {
    Rejection::malformed("place", format!("this referee has no {what} {log}; check the link"))
}

/// The status is read before the contracts, so a wait on its size misses nothing, and a commit that is drafted from a
/// torn reading names a position that has passed, and is refused.
fn read_game<R: Reader>(reader: &R, log: LogId) -> Result<Option<Game>, R::Error> {
    let Some(Status { size, mut contracts, game: Some(game) }) = reader.status(log)?.map(parsed).transpose()? else {
        return Ok(None);
    };
    let (ending, Standing { moves: sans, options, draw_offers }) = (parsed(game.clone()).ok(), parsed(game)?);
    let (mut board, mut moves) = (options.start()?, Vec::new());
    for san in sans {
        let m = san.parse::<SanPlus>().ok().and_then(|parsed| parsed.san.to_move(board.position()).ok());
        let m = m.ok_or_else(|| Rejection::malformed("the referee's answer", "it has a move that is not legal"))?;
        moves.push((board.ply(), m, san));
        board.play(m);
    }
    let sides =
        ByColor { white: parsed(reader.contract(log, "white")?)?, black: parsed(reader.contract(log, "black")?)? };
    let names = ByColor::new_with(|side| {
        contracts.remove(side_name(side)).and_then(|listed| listed.name).unwrap_or_else(|| side_name(side).into())
    });
    Ok(Some(Game { log, size, board, moves, ending, draw_offers, sides, names }))
}

impl<'a> Scene<'a> {
    pub fn read<R: Reader>(reader: &R, place: Place, keys: &'a [PublicKey]) -> Result<Self, R::Error> {
        let log = match place {
            Place::Table(log) => log,
            Place::Log(log) => {
                let game = read_game(reader, log)?.ok_or_else(|| wrong_place(log, "game"))?;
                return Ok(Self { keys, table: None, players: None, game: Some(game) });
            }
        };
        let status: Option<Status> = reader.status(log)?.map(parsed).transpose()?;
        let status = status.filter(|status| CHAIRS.iter().all(|chair| status.contracts.contains_key(*chair)));
        let size = status.ok_or_else(|| wrong_place(log, "table"))?.size;
        let table = Table {
            log,
            size,
            chairs: [parsed(reader.contract(log, CHAIRS[0])?)?, parsed(reader.contract(log, CHAIRS[1])?)?],
        };
        let players = table
            .players()
            .map(|players| table.game_charter(&players).map(|charter| (players, charter)))
            .transpose()?;
        let game = players
            .as_ref()
            .map(|(_, charter)| read_game(reader, charter.log_id(reader.origin())))
            .transpose()?
            .flatten();
        Ok(Self { keys, table: Some(table), players, game })
    }

    pub fn session(&self) -> u64 {
        self.table.as_ref().map_or(1, Table::session)
    }

    /// The logs that it was read from, and their sizes.
    pub fn sizes(&self) -> Vec<(LogId, u64)> {
        let table = self.table.iter().map(|table| (table.log, table.size));
        table.chain(self.game.iter().map(|game| (game.log, game.size))).collect()
    }

    /// The caller's side; the one to move, if it has keys of both.
    pub fn side(&self) -> Option<Color> {
        let turn = self.game.as_ref().map_or(Color::White, |game| game.board.turn());
        [turn, !turn].into_iter().find(|side| match (&self.players, &self.game) {
            (Some((players, _)), _) => players[*side].iter().any(|party| self.keys.contains(&party.key)),
            (None, game) => game.as_ref().is_some_and(|game| game.sides[*side].holds(self.keys)),
        })
    }

    /// The game and the caller's side in it.
    pub fn seat(&self) -> Option<(&Game, Color)> {
        self.game.as_ref().zip(self.side())
    }

    /// Whether the caller's side has keys that the caller lacks.
    pub fn is_team(&self) -> bool {
        let shared = |(game, side): (&Game, Color)| {
            game.sides[side].state.keys_under("/").any(|(_, key)| self.keys.iter().all(|own| own.to_string() != key))
        };
        self.table.as_ref().map_or_else(|| self.seat().is_some_and(shared), Table::is_team)
    }

    pub fn has_signed(&self, envelope: &Envelope) -> bool {
        self.keys.iter().any(|key| envelope.signatures.contains_key(key))
    }
}
