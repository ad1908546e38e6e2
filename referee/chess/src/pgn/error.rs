//! What can be wrong with a PGN file.

use shakmaty::san::SanError;
use wording::{count, quoted};

/// Why a game could not be read from PGN. In each variant, `file` is the name of the source.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum PgnError {
    #[error("{file}, line {line}: a tag is written like [White \"Name\"]; correct it")]
    BadTag { file: String, line: usize },
    #[error("{file}, line {line}: {} is not a move; correct it, or put remarks in {{braces}}", quoted(word))]
    UnknownWord { file: String, line: usize, word: String },
    #[error("{file}, a comment is not closed; add `}}`")]
    OpenComment { file: String },
    #[error("game {number} of {file} is not PGN: {why}")]
    Unreadable { file: String, number: usize, why: String },
    #[error(
        "{file} holds {}, so it has no game {number}; give a PGN file, and a --game that it has",
        count(*games, "game")
    )]
    NoSuchGame { file: String, number: usize, games: usize },
    #[error("{file} is a game of {}, and the referee plays standard chess only", quoted(variant))]
    Variant { file: String, variant: String },
    #[error("the FEN tag of {file}: {why}")]
    BadFen { file: String, why: String },
    #[error("{file} has the move {written} ({why}) in the position {fen}; correct it, or the move before it")]
    IllegalMove { file: String, written: String, why: SanError, fen: String },
}
