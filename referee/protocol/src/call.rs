//! What a caller asks of the protocol, and what it is told to do in return.

use ledger::{Charter, Commit, LogId, PublicKey, SecretKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::schema::Hex32;

/// Chooses the built-in engine's move.
pub type Engine = fn(&chess::Board) -> Option<shakmaty::Move>;

/// Where a caller plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// At a table, whose log says which game is being played.
    Table(#[schemars(with = "Hex32")] LogId),
    /// In one game, with keys of one of its teams.
    Log(#[schemars(with = "Hex32")] LogId),
}

/// One call of a tool, or of one of the things that only a person does.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// Where the caller plays.
    pub place: Place,
    /// The public halves of the keys that the caller signs with; its own comes first.
    #[schemars(with = "Vec<Hex32>")]
    pub keys: Vec<PublicKey>,
    /// The name of what is called.
    pub name: String,
    /// The arguments, as the caller gave them. The protocol checks them.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Value::is_null")]
    pub input: Value,
    /// The last `sessionId` that the caller was told. A session is one game at a table.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub session: Option<u64>,
    /// How far the call has got.
    #[serde(default)]
    #[schemars(skip_serializing_if = "CallStage::is_begun")]
    pub progress: CallStage,
}

impl Call {
    /// A call that has just been made by the holder of `keys`, who knows of no session.
    pub fn new(place: Place, keys: &[SecretKey], name: &str, input: Value) -> Self {
        let keys = keys.iter().map(SecretKey::public).collect();
        Self { place, keys, name: name.into(), input, session: None, progress: CallStage::Begun }
    }
}

/// How far a call has got, which is what became of the last instruction that its caller followed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallStage {
    /// Nothing has happened yet that matters to the answer.
    #[default]
    Begun,
    /// The commit that the caller was told to play was accepted.
    Accepted,
    /// That commit was refused, with this problem document.
    Refused(Value),
    /// The caller has waited as long as it may.
    TimedOut,
    /// The caller has another wait under way.
    Busy,
}

impl CallStage {
    fn is_begun(&self) -> bool {
        matches!(self, Self::Begun)
    }
}

/// What a caller is to do next. After anything but an answer, it calls [`step`](crate::step) again.
#[derive(Debug)]
pub enum Instruction {
    /// Give this answer.
    Answer(Value),
    /// Create this log.
    Create(Charter),
    /// Sign and submit this commit, which only makes ready for the call. Its verdict does not matter, since someone
    /// else may have done the same first.
    Prepare(Commit),
    /// Sign and submit this commit, and report the verdict in [`Call::progress`].
    Play(Commit),
    /// Wait until one of these logs has more than this size. The number is the present `sessionId`.
    Wait(Vec<(LogId, u64)>, u64),
}
