//! One reading of a place: its table, its game, and the caller's part in them.

use ledger::{Charter, Envelope, LogId, PublicKey, Rejection};
use shakmaty::{ByColor, Color};

use super::table::{CHAIRS, Party, Table};
use super::{Game, Place, Reader};

/// A place, as the holder of some keys sees it.
pub struct Scene<'a> {
    pub(super) keys: &'a [PublicKey],
    pub(super) table: Option<Table>,
    /// At a table, once everyone is there and a side has been chosen.
    pub(super) players: Option<(ByColor<Vec<Party>>, Charter)>,
    /// The game, once its log exists.
    pub game: Option<Game>,
}

fn wrong_place(log: LogId, what: &str) -> Rejection {
    Rejection::malformed("place", format!("this referee has no {what} {log}; check the link"))
}

impl<'a> Scene<'a> {
    /// Reads it from a referee.
    pub fn read<R: Reader>(reader: &R, place: Place, keys: &'a [PublicKey]) -> Result<Self, R::Error> {
        let log = match place {
            Place::Table(log) => log,
            Place::Log(log) => {
                let game = reader.game_view(log)?.ok_or_else(|| wrong_place(log, "game"))?;
                return Ok(Self { keys, table: None, players: None, game: Some(game) });
            }
        };
        let status = reader.typed_status(log)?;
        let status = status.filter(|status| CHAIRS.iter().all(|chair| status.contracts.contains_key(*chair)));
        let size = status.ok_or_else(|| wrong_place(log, "table"))?.size;
        let table = Table {
            log,
            size,
            chairs: [reader.typed_contract(log, CHAIRS[0])?, reader.typed_contract(log, CHAIRS[1])?],
        };
        let players = table
            .players()
            .map(|players| table.game_charter(&players).map(|charter| (players, charter)))
            .transpose()?;
        let game = players
            .as_ref()
            .map(|(_, charter)| reader.game_view(charter.log_id(reader.origin())))
            .transpose()?
            .flatten();
        Ok(Self { keys, table: Some(table), players, game })
    }

    pub(super) fn session(&self) -> u64 {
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

    /// What a side is called now: at a table, an agent may have announced itself since the game began.
    pub fn name(&self, side: Color) -> Option<String> {
        let seated =
            self.players.as_ref().map(|(players, _)| players[side].iter().map(Party::shown_name).collect::<Vec<_>>());
        seated.map(|names| names.join(" and ")).or_else(|| Some(self.game.as_ref()?.names[side].clone()))
    }

    /// The game and the caller's side in it.
    pub(super) fn seat(&self) -> Option<(&Game, Color)> {
        self.game.as_ref().zip(self.side())
    }

    /// Whether the caller's side has keys that the caller lacks.
    pub(super) fn is_team(&self) -> bool {
        let shared = |(game, side): (&Game, Color)| {
            game.sides[side].state.keys_under("/").any(|(_, key)| self.keys.iter().all(|own| own.to_string() != key))
        };
        self.table.as_ref().map_or_else(|| self.seat().is_some_and(shared), Table::is_team)
    }

    pub(super) fn has_signed(&self, envelope: &Envelope) -> bool {
        self.keys.iter().any(|key| envelope.signatures.contains_key(key))
    }
}
