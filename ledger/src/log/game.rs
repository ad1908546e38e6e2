//! What a log needs to know of the game that is played on it.

use contract_lang::Change;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format::{Charter, Foul, Rejection};

/// A game whose whole state follows from the commits accepted so far and their times.
///
/// Its serde form is saved in the snapshot of its log, so it must hold that whole state.
pub trait Game: Sized + Serialize + DeserializeOwned {
    /// Something that happens in the game, such as a move. It has been judged, and not yet applied.
    type Play;

    /// A snapshot is read only by a game with the tag of the one that wrote it. So the tag must change whenever the serde
    /// form changes, or its meaning does. A hash of the game's source is best.
    const SNAPSHOT_TAG: &str = "";

    /// The game that `charter` asks for with `options`.
    fn start(options: &Value, charter: &Charter) -> Result<Self, Rejection>;

    /// What every commit is refused with once the game has ended; `None` until then.
    fn ended(&self) -> Option<Foul>;

    /// The play that `change` is, or `None` if it means nothing to the game. In a log of version 2, the code `declined`
    /// is kept for declines, so a foul with that code is not logged.
    fn judge(&self, contract: &str, change: &Change) -> Result<Option<Self::Play>, Foul>;

    /// What a change that [`Self::judge`] refused costs its side, if the side's own rules would have accepted it.
    fn penalty(&self, contract: &str, change: &Change) -> Option<Self::Play>;

    /// What [`Self::judge`] says, for a change in a floating commit. A log lets no named action float in a game.
    ///
    /// A floating commit names no head, and anyone who has seen it can send it again until it expires. So a game in
    /// which a position can return must have a move say which occurrence of the position it is for.
    fn judge_floating(&self, contract: &str, change: &Change) -> Result<Option<Self::Play>, Foul> {
        self.judge(contract, change)
    }

    /// What [`Self::penalty`] says, for a change in a floating commit. It must be `None` unless the change was made for
    /// the very state that the game is in, or one side could be punished for old envelopes that the other sends.
    fn floating_penalty(&self, _contract: &str, _change: &Change) -> Option<Self::Play> {
        None
    }

    /// When time runs out, given when the last contract was founded, and the play that then happens.
    fn deadline(&self, founded: u64) -> Option<(u64, Self::Play)>;

    /// What the entry of `play` says about it.
    fn ruling(play: &Self::Play) -> Option<Value>;

    /// Applies a play that was judged in the present state.
    fn apply(&mut self, play: Self::Play, time: u64);

    /// About how many bytes of memory it takes outside itself. This is asked after every entry, so it must be quick.
    fn footprint(&self) -> usize {
        0
    }
}

/// The game of a ledger that holds only stand-alone contracts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum NoGame {}

impl Game for NoGame {
    type Play = Self;

    fn start(_: &Value, _: &Charter) -> Result<Self, Rejection> {
        Err(Rejection::malformed("game", "this ledger plays no games; leave `game` out"))
    }

    fn ended(&self) -> Option<Foul> {
        match *self {}
    }

    fn judge(&self, _: &str, _: &Change) -> Result<Option<Self>, Foul> {
        match *self {}
    }

    fn penalty(&self, _: &str, _: &Change) -> Option<Self> {
        match *self {}
    }

    fn deadline(&self, _: u64) -> Option<(u64, Self)> {
        match *self {}
    }

    fn ruling(play: &Self) -> Option<Value> {
        match *play {}
    }

    fn apply(&mut self, play: Self, _: u64) {
        match play {}
    }
}
