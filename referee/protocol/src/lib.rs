//! The board protocol, by which a person and an agent play at one board.
//!
//! It is one function, [`step`], from a call and the logs to the next thing that the caller must do. It holds no state
//! and no key. The browser runs it through `/v1/board` and `referee mcp` runs it in its own process; each then only
//! signs, submits and waits as it is told.

mod answer;
mod documents;
mod game;
mod input;
mod scene;
mod table;
mod tools;
mod verbs;

pub use documents::Contract;
pub use game::Game;
pub use input::{NAME_CHARACTERS, NOTE_CHARACTERS};
use ledger::{Charter, Commit, LogId, Origin, PublicKey, Rejection};
pub use scene::Scene;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use table::{Kind, table_charter};
pub use tools::{LOOP, Tool, VERSION, llms_txt, short_tools, tools};
pub use verbs::step;

/// Chooses the built-in engine's move.
pub type Engine = fn(&chess::Board) -> Option<shakmaty::Move>;

/// A referee's documents, as its routes give them.
pub trait Reader {
    /// Why one could not be had.
    type Error: From<Rejection>;

    /// The referee's origin.
    fn origin(&self) -> &Origin;

    /// A log's status, or `None` if there is no such log.
    fn status(&self, log: LogId) -> Result<Option<Value>, Self::Error>;

    /// One contract of a log.
    fn contract(&self, log: LogId, name: &str) -> Result<Value, Self::Error>;
}

/// Where a caller plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// At a table, whose log says which game is being played.
    Table(LogId),
    /// In one game, with keys of one of its teams.
    Log(LogId),
}

/// One call of a tool, or of one of the things that only a person does.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// Where.
    pub place: Place,
    /// The public halves of the keys that the caller signs with; its own comes first.
    pub keys: Vec<PublicKey>,
    /// What is called.
    pub name: String,
    /// With what. Nobody has checked it.
    #[serde(default)]
    pub input: Value,
    /// The last `sessionId` that the caller was told.
    pub session: Option<u64>,
    /// How far the call has got.
    #[serde(default)]
    pub progress: Progress,
}

impl Call {
    /// A call that has just been made by the holder of `keys`, who knows of no session.
    pub fn new(place: Place, keys: &[ledger::SecretKey], name: &str, input: Value) -> Self {
        let keys = keys.iter().map(ledger::SecretKey::public).collect();
        Self { place, keys, name: name.into(), input, session: None, progress: Progress::Begun }
    }
}

/// What has become of a call's last step.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// Nothing that matters to the answer.
    #[default]
    Begun,
    /// Its [`Step::Play`] was accepted.
    Accepted,
    /// That was refused, with this problem document.
    Refused(Value),
    /// It has waited as long as it may.
    TimedOut,
    /// The caller has another wait under way.
    Busy,
}

/// What a caller is to do next. After any but the first, it calls [`step`] again.
#[derive(Debug)]
pub enum Step {
    /// Give this answer.
    Answer(Value),
    /// Create this log.
    Create(Charter),
    /// Sign and submit this, which only makes ready for the call. If someone else was first, no matter.
    Prepare(Commit),
    /// Sign and submit this, and report the verdict in [`Call::progress`].
    Play(Commit),
    /// Wait until one of these logs has more than this size. The number is the present `sessionId`.
    Wait(Vec<(LogId, u64)>, u64),
}
