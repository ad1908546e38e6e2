//! The `game` of a charter.

use contract_lang::Version;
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
#[schemars(rename = "GameOptions", deny_unknown_fields, transform = add_other_members)]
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
    /// The game ends after this many different illegal moves at one ply.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u64", range(min = 1, max = MAX_INTEGER))]
    pub max_illegal: Option<u64>,
}

/// The options that version 2 adds. They change who wins when a limit in [`Options`] ends a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Penalties {
    /// Running out of time is a draw if the other side cannot mate.
    pub forfeit_needs_mate: bool,
    /// The side that reaches `max_illegal` loses.
    pub illegal_loses: bool,
}

impl Penalties {
    const NAMES: [&str; 2] = ["forfeit_needs_mate", "illegal_loses"];

    /// Reads them from the `game` member of a charter, and takes them out of it.
    fn take_from(game: &mut Value) -> Result<Self, Rejection> {
        let mut take = |name: &str| match game.as_object_mut().and_then(|members| members.remove(name)) {
            None => Ok(false),
            Some(Value::Bool(flag)) => Ok(flag),
            Some(_) => Err(Rejection::malformed(format!("game.{name}"), "it must be true or false")),
        };
        Ok(Self { forfeit_needs_mate: take(Self::NAMES[0])?, illegal_loses: take(Self::NAMES[1])? })
    }

    /// Adds those that are on to the `game` member of a charter.
    pub(crate) fn add_to(self, mut game: Value) -> Value {
        for (name, is_on) in Self::NAMES.into_iter().zip([self.forfeit_needs_mate, self.illegal_loses]) {
            if is_on {
                game[name] = true.into();
            }
        }
        game
    }
}

/// Adds the members of a charter's `game` that are no fields of [`Options`]. Its `kind` is always the same.
fn add_other_members(schema: &mut Schema) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert("kind".into(), json!({"const": KIND}));
        properties.extend(Penalties::NAMES.map(|name| (name.into(), json!({"type": "boolean"}))));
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

    /// The `game` member for a new charter of `version`. From version 2 on, each limit comes with its [penalty](Penalties).
    pub fn to_json_for(&self, version: Version) -> Value {
        let has_penalties = version != Version::One;
        let penalties = Penalties {
            forfeit_needs_mate: has_penalties && self.move_seconds.is_some(),
            illegal_loses: has_penalties && self.max_illegal.is_some(),
        };
        penalties.add_to(self.to_json())
    }

    /// Reads the `game` member of a charter of `version`, strictly.
    pub(crate) fn from_json(game: &Value, version: Version) -> Result<(Self, Penalties), Rejection> {
        let mut game = game.clone();
        let penalties = if version == Version::One { Penalties::default() } else { Penalties::take_from(&mut game)? };
        let mut fields =
            Object::new("game", game)?.only(&["kind", "fen", "move_seconds", "max_plies", "max_illegal"])?;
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
        Ok((Self { fen: fields.optional("fen", Object::text)?, move_seconds, max_plies, max_illegal }, penalties))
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
