//! What a call was given. A browser checks nothing against a tool's schema, so all of it is checked here.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shakmaty::{Move, Role, Square};
use wording::{printable, quoted};

use super::answer::{Code, Reply};
use chess::{Board, Declaration, role_name};

/// The longest note.
pub const NOTE_CHARACTERS: usize = 500;
/// The longest name.
pub const NAME_CHARACTERS: usize = 60;

pub fn invalid(why: impl std::fmt::Display) -> Reply {
    Reply::error(Code::InvalidInput, why)
}

pub fn read<T: DeserializeOwned>(input: &Value) -> Result<T, Reply> {
    match input {
        Value::Null => read(&json!({})),
        Value::Object(_) => {
            T::deserialize(input).map_err(|error| invalid(format!("{:.300}", printable(&error.to_string()))))
        }
        _ => Err(invalid("the input must be an object")),
    }
}

/// `text` without the space around it, or `None` if that leaves nothing.
pub fn bounded(what: &str, text: Option<String>, most: usize) -> Result<Option<String>, Reply> {
    match text.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
        Some(text) if text.chars().count() > most => {
            Err(invalid(format!("`{what}` may have {most} characters at most")))
        }
        text => Ok(text.map(str::to_owned)),
    }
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
    pub session_id: Option<u64>,
}

/// What `move_piece` is asked for.
pub enum Wish {
    /// The ways in which a move was spelled. They must agree.
    Move(Vec<String>),
    Declare(Declaration),
}

impl MoveInput {
    pub fn wish(&self) -> Result<Wish, Reply> {
        let square = |text: &str| {
            text.trim()
                .to_lowercase()
                .parse::<Square>()
                .map_err(|_| invalid(format!("{} is not a square like `e2`", quoted(text))))
        };
        let promotion =
            self.promotion.as_deref().map(|text| text.trim().to_lowercase()).filter(|text| !text.is_empty()).map(
                |text| {
                    let role =
                        Role::ALL.into_iter().find(|role| text == role_name(*role) || text == role.char().to_string());
                    role.map(|role| role.char().to_string())
                        .ok_or_else(|| invalid("`promotion` is `q`, `r`, `b` or `n`"))
                },
            );
        let squares = match (&self.from, &self.to, promotion.transpose()?) {
            (Some(from), Some(to), promotion) => {
                Some(format!("{}{}{}", square(from)?, square(to)?, promotion.unwrap_or_default()))
            }
            (None, None, None) => None,
            _ => return Err(invalid("`from` and `to` go together, and `promotion` goes with them")),
        };
        let spellings: Vec<String> = squares.into_iter().chain(self.san.clone()).chain(self.r#move.clone()).collect();
        match &spellings[..] {
            [] => Err(invalid("no move was given")),
            [only] if let Some(declaration) = Declaration::find(only) => Ok(Wish::Declare(declaration)),
            _ => Ok(Wish::Move(spellings)),
        }
    }
}

/// The legal move that all of `spellings` mean, each in UCI or SAN.
pub fn resolve(board: &Board, spellings: &[String]) -> Result<Move, Reply> {
    let one = |text: &String| {
        board.find_move(text).ok_or_else(|| {
            let hint = board.legal_move(&format!("{}q", text.trim())).map(|_| " without a promotion");
            Reply::error(
                Code::IllegalMove,
                format!("{} is not a legal move here{}", quoted(text), hint.unwrap_or_default()),
            )
        })
    };
    match spellings.iter().map(one).collect::<Result<Vec<_>, _>>()?.split_first() {
        Some((first, others)) if others.iter().all(|other| other == first) => Ok(*first),
        _ => Err(invalid("the fields name different moves")),
    }
}
