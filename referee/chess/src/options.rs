//! The `game` of a charter.

use contract_lang::limits::MAX_INTEGER;
use ledger::Rejection;
use ledger::json::Object;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::board::Board;
use crate::ending::Ending;

const KIND: &str = "chess";

/// What a charter can ask of a game of chess.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GameOptions", deny_unknown_fields, transform = require_kind)]
pub struct Options {
    /// The starting position.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub fen: Option<String>,
    /// A side that has no move accepted in this time forfeits.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64", range(min = 1, max = MAX_INTEGER))]
    pub move_seconds: Option<u64>,
    /// The game is adjudicated after the move of this ply.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64", range(min = 1, max = MAX_INTEGER))]
    pub max_plies: Option<u64>,
    /// The game is drawn after this many different illegal moves at one ply.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64", range(min = 1, max = MAX_INTEGER))]
    pub max_illegal: Option<u64>,
}

/// A charter names its game in the member `kind`. That is always the same, so [`Options`] has no field for it.
fn require_kind(schema: &mut Schema) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert("kind".into(), json!({"const": KIND}));
    }
    schema.insert("required".into(), json!(["kind"]));
}

impl Options {
    /// The `game` member for a charter.
    pub fn to_json(&self) -> Value {
        let mut game = json!(self);
        game["kind"] = KIND.into();
        game
    }

    /// Reads the `game` member of a charter, strictly.
    pub(crate) fn from_json(game: &Value) -> Result<Self, Rejection> {
        let mut fields =
            Object::new("game", game.clone())?.only(&["kind", "fen", "move_seconds", "max_plies", "max_illegal"])?;
        if fields.text("kind")? != KIND {
            return Err(fields.fault("kind", "this referee plays \"chess\" only"));
        }
        let mut positive = |key: &str| match fields.optional(key, Object::number)? {
            Some(0) => Err(fields.fault(key, "it must be 1 or more; leave it out for no limit")),
            number => Ok(number),
        };
        let move_seconds = positive("move_seconds")?;
        let max_plies = positive("max_plies")?;
        let max_illegal = positive("max_illegal")?;
        Ok(Self { fen: fields.optional("fen", Object::text)?, move_seconds, max_plies, max_illegal })
    }

    /// The board that the game starts on.
    pub fn start(&self) -> Result<Board, Rejection> {
        let fault = |why| Rejection::malformed("game.fen", why);
        let board = match &self.fen {
            Some(fen) => Board::from_fen(fen).map_err(fault)?,
            None => Board::default(),
        };
        if let Some(ending) = Ending::automatic(&board) {
            return Err(fault(format!("the game would be over before it began: {ending}; give an earlier position")));
        }
        if self.max_plies.is_some_and(|last| last < board.ply()) {
            let why = format!("plies count on from the position's move number, so it must be {} or more", board.ply());
            return Err(Rejection::malformed("game.max_plies", why));
        }
        Ok(board)
    }
}
