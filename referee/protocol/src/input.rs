//! What a call was given. A browser checks nothing against a tool's schema, so all of it is checked here.

use chess::{Board, Declaration, role_name};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, Error as _};
use serde_json::{Value, json};
use shakmaty::{Move, Role, Square};
use wording::{printable, quoted};

use crate::reply::{Code, Reply};

/// The longest note.
pub const NOTE_CHARACTERS: usize = 500;
/// The longest name.
pub const NAME_CHARACTERS: usize = 60;

/// Reads a call's input. No input at all is the same as an empty object, and a member that is null is as if left out.
pub fn read<T: DeserializeOwned>(input: &Value) -> Result<T, Reply> {
    match input {
        Value::Null => read(&json!({})),
        Value::Object(members) => {
            let given =
                members.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.as_str(), value));
            T::deserialize(MapDeserializer::<_, serde_json::Error>::new(given))
                .map_err(|error| Reply::invalid(format!("{:.300}", printable(&error.to_string()))))
        }
        _ => Err(Reply::invalid("the input must be an object")),
    }
}

/// Checks the input of a call that takes none.
pub fn expect_none(input: &Value) -> Result<(), Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Nothing {}

    let Nothing {} = read(input)?;
    Ok(())
}

/// The text of the input's `member` without the space around it, or `None` if that leaves nothing.
pub fn bounded(member: &str, text: Option<&str>, most: usize) -> Result<Option<String>, Reply> {
    let text = text.unwrap_or_default().trim();
    if text.chars().count() > most {
        return Err(Reply::invalid(format!("`{member}` may have {most} characters at most")));
    }
    Ok((!text.is_empty()).then(|| text.to_owned()))
}

/// The input of `move_piece`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct MoveInput {
    from: Option<String>,
    to: Option<String>,
    promotion: Option<String>,
    san: Option<String>,
    r#move: Option<String>,
    pub note: Option<String>,
    #[serde(default, deserialize_with = "number_or_digits")]
    pub session_id: Option<u64>,
}

/// Some clients send every value as text.
fn number_or_digits<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let given = Value::deserialize(deserializer)?;
    let number = given.as_u64().or_else(|| given.as_str()?.trim().parse().ok());
    number.map(Some).ok_or_else(|| D::Error::custom("`sessionId` is a whole number"))
}

/// What `move_piece` is asked for.
pub enum Wish {
    /// The ways in which a move was spelled. They must agree.
    Move(Vec<String>),
    Declare(Declaration),
}

impl MoveInput {
    pub fn wish(&self) -> Result<Wish, Reply> {
        let given = [self.squares_as_uci()?, self.san.clone(), self.r#move.clone()];
        let spellings: Vec<String> = given.into_iter().flatten().collect();
        match &spellings[..] {
            [] => Err(Reply::invalid("no move was given")),
            [only] if let Some(declaration) = Declaration::find(only) => Ok(Wish::Declare(declaration)),
            _ => Ok(Wish::Move(spellings)),
        }
    }

    /// The move that `from`, `to` and `promotion` spell, if they were given.
    fn squares_as_uci(&self) -> Result<Option<String>, Reply> {
        let promotion = self.promotion_letter()?;
        match (&self.from, &self.to) {
            (Some(from), Some(to)) => {
                let mut uci = format!("{}{}", square(from)?, square(to)?);
                uci.extend(promotion);
                Ok(Some(uci))
            }
            (None, None) if promotion.is_none() => Ok(None),
            _ => Err(Reply::invalid("`from` and `to` go together, and `promotion` goes with them")),
        }
    }

    /// A promotion may be given by its letter or by its name, and an empty one is none.
    fn promotion_letter(&self) -> Result<Option<char>, Reply> {
        let text = self.promotion.as_deref().unwrap_or_default().trim().to_lowercase();
        if text.is_empty() {
            return Ok(None);
        }
        match Role::ALL.into_iter().find(|role| text == role_name(*role) || text == role.char().to_string()) {
            Some(role) => Ok(Some(role.char())),
            None => Err(Reply::invalid("`promotion` is `q`, `r`, `b` or `n`")),
        }
    }
}

fn square(text: &str) -> Result<Square, Reply> {
    let not_a_square = |_| Reply::invalid(format!("{} is not a square like `e2`", quoted(text)));
    text.trim().to_lowercase().parse().map_err(not_a_square)
}

/// The legal move that all of `spellings` mean, each in UCI or SAN.
pub fn resolve(board: &Board, spellings: &[String]) -> Result<Move, Reply> {
    let mut moves = Vec::new();
    for text in spellings {
        moves.push(board.find_move(text).ok_or_else(|| illegal_move(board, text))?);
    }
    match &moves[..] {
        [first, others @ ..] if others.iter().all(|other| other == first) => Ok(*first),
        _ => Err(Reply::invalid("the fields name different moves")),
    }
}

fn illegal_move(board: &Board, text: &str) -> Reply {
    let lacks_promotion = board.legal_move(&format!("{}q", text.trim())).is_some();
    let hint = if lacks_promotion { " without a promotion" } else { "" };
    Reply::error(Code::IllegalMove, format!("{} is not a legal move here{hint}", quoted(text)))
}
