//! One reading of a place: its table, its game, and the caller's part in them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ledger::{Charter, Envelope, LogId, PublicKey, Rejection};
use shakmaty::Color;

use crate::call::Place;
use crate::game_view::GameView;
use crate::proposal::is_plain;
use crate::reader::Reader;
use crate::reply::Code;
use crate::table::{Chair, Pairing, Party, Table, table_named_in};

/// A place, as the holder of some keys sees it.
pub struct Scene<'a> {
    pub(crate) keys: Cow<'a, [PublicKey]>,
    pub(crate) table: Option<Table>,
    /// A table has this once everyone is there and a side has been chosen.
    pub(crate) pairing: Option<Pairing>,
    /// The game, once its log exists.
    pub game: Option<GameView>,
}

fn wrong_place(log: LogId, what: &str) -> Rejection {
    Rejection::malformed("place", format!("this referee has no {what} {log}; check the link"))
}

fn read_table<R: Reader>(reader: &R, log: LogId) -> Result<Table, R::Error> {
    let status = reader.typed_status(log)?.ok_or_else(|| wrong_place(log, "table"))?;
    if !Chair::ALL.iter().all(|chair| status.contracts.contains_key(chair.name())) {
        return Err(wrong_place(log, "table").into());
    }
    let host = reader.typed_contract(log, Chair::Host.name())?;
    let guest = reader.typed_contract(log, Chair::Guest.name())?;
    Ok(Table { log, size: status.size, host, guest })
}

/// Whether `charter` is that of the game which a table at this referee has now.
pub fn is_game_of_a_table<R: Reader>(reader: &R, charter: &Charter) -> bool {
    let pairing = table_named_in(charter).and_then(|log| read_table(reader, log).ok()?.pairing().ok()?);
    pairing.is_some_and(|pairing| pairing.charter.to_bytes() == charter.to_bytes())
}

impl<'a> Scene<'a> {
    /// Reads it from a referee.
    pub fn read<R: Reader>(reader: &R, place: Place, keys: &'a [PublicKey]) -> Result<Self, R::Error> {
        match place {
            Place::Log(log) => {
                let game = reader.game_view(log)?.ok_or_else(|| wrong_place(log, "game"))?;
                Ok(Self { keys: keys.into(), table: None, pairing: None, game: Some(game) })
            }
            Place::Table(log) => {
                let table = read_table(reader, log)?;
                let pairing = table.pairing()?;
                let game = match &pairing {
                    Some(pairing) => reader.game_view(pairing.charter.log_id(reader.origin()))?,
                    None => None,
                };
                Ok(Self { keys: keys.into(), table: Some(table), pairing, game })
            }
        }
    }

    /// Makes it the same reading as the holder of other `keys` sees it.
    pub fn set_keys(&mut self, keys: Vec<PublicKey>) {
        self.keys = keys.into();
    }

    /// The keys that have a part in it. No other key changes what a waiting caller is told.
    pub fn involved_keys(&self) -> BTreeSet<PublicKey> {
        let chairs = self.table.iter().flat_map(|table| [&table.host, &table.guest]);
        let sides = self.game.iter().flat_map(|game| game.sides.iter());
        let mut keys = BTreeSet::new();
        for contract in chairs.chain(sides) {
            keys.insert(contract.founder);
            keys.extend(contract.state.keys_under("/").filter_map(|(_, key)| key.parse::<PublicKey>().ok()));
            keys.extend(contract.proposals.iter().flat_map(|proposal| proposal.envelope.signatures.keys()));
        }
        // The engine's key is in no contract until its side is founded.
        keys.extend(self.pairing.iter().flat_map(|pairing| pairing.players.iter().flatten()).map(|party| party.key));
        keys
    }

    /// The number of the present game at the table. Without a table there is only one.
    pub(crate) fn session(&self) -> u64 {
        self.table.as_ref().map_or(1, Table::session)
    }

    /// The logs that it was read from, and their sizes.
    pub fn sizes(&self) -> Vec<(LogId, u64)> {
        let table = self.table.iter().map(|table| (table.log, table.size));
        let game = self.game.iter().map(|game| (game.log, game.size));
        table.chain(game).collect()
    }

    /// A text that changes whenever one of its logs grows.
    pub(crate) fn revision(&self) -> String {
        let sizes: Vec<String> = self.sizes().iter().map(|(_, size)| size.to_string()).collect();
        sizes.join(".")
    }

    /// The caller's side; the one to move, if it has keys of both.
    pub fn side(&self) -> Option<Color> {
        let turn = self.game.as_ref().map_or(Color::White, |game| game.board.turn());
        [turn, !turn].into_iter().find(|side| self.caller_plays(*side))
    }

    fn caller_plays(&self, side: Color) -> bool {
        match self.players(side) {
            Some(players) => players.iter().any(|party| self.keys.contains(&party.key)),
            None => self.game.as_ref().is_some_and(|game| game.sides[side].holds(&self.keys)),
        }
    }

    /// Who plays `side`, if a table says so.
    pub(crate) fn players(&self, side: Color) -> Option<&[Party]> {
        Some(&self.pairing.as_ref()?.players[side])
    }

    /// What a side is called now: at a table, an agent may have announced itself since the game began.
    pub fn name(&self, side: Color) -> Option<String> {
        match self.players(side) {
            Some(players) => Some(players.iter().map(Party::shown_name).collect::<Vec<_>>().join(" and ")),
            None => self.game.as_ref().map(|game| game.names[side].clone()),
        }
    }

    /// The game, and the caller's side in it.
    pub(crate) fn game_and_side(&self) -> Option<(&GameView, Color)> {
        self.game.as_ref().zip(self.side())
    }

    /// The table, and the caller's chair at it.
    pub(crate) fn table_and_chair(&self) -> Option<(&Table, Chair)> {
        let table = self.table.as_ref()?;
        Some((table, table.chair_of(&self.keys)?))
    }

    /// Whether the caller's side has keys that the caller lacks.
    pub(crate) fn is_team(&self) -> bool {
        if let Some(table) = &self.table {
            return table.is_team();
        }
        let Some((game, side)) = self.game_and_side() else { return false };
        let is_own = |key: &str| self.keys.iter().any(|own| own.to_string() == key);
        game.sides[side].state.keys_under("/").any(|(_, key)| !is_own(key))
    }

    /// Whether the caller has signed a proposal of its side, with every key that it has there.
    pub(crate) fn has_signed(&self, envelope: &Envelope) -> bool {
        let is_member =
            |key: &PublicKey| self.game_and_side().is_some_and(|(game, side)| game.sides[side].holds(&[*key]));
        let (signed, others): (Vec<_>, Vec<_>) =
            self.keys.iter().partition(|key| envelope.signatures.contains_key(key));
        !signed.is_empty() && !others.into_iter().any(is_member)
    }

    /// Whose turn it is, as the caller sees it. A caller who has signed its team's latest proposal is waiting.
    pub(crate) fn phase(&self) -> Code {
        let Some(game) = &self.game else { return Code::SideChoiceRequired };
        if game.ending.is_some() {
            return Code::GameOver;
        }
        let turn = game.board.turn();
        if self.side() != Some(turn) || !game.is_founded(turn) {
            return Code::WaitingForHuman;
        }
        let latest = game.sides[turn].proposals.iter().rfind(|proposal| is_plain(&proposal.envelope));
        match latest {
            Some(proposal) if self.has_signed(&proposal.envelope) => Code::WaitingForHuman,
            _ => Code::AgentTurn,
        }
    }
}
