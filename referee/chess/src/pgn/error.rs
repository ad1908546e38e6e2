//! What can be wrong with a PGN file.

use wording::{count, quoted};

/// Why a game could not be read from PGN. In each variant, `file` is the name of the source.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum PgnError {
    #[error(
        "{file} holds {}, so it has no game {number}; give a PGN file, and a --game that it has",
        count(*games, "game")
    )]
    NoSuchGame { file: String, number: usize, games: usize },
    #[error("{file}, line {line}: {fault}")]
    AtLine { file: String, line: usize, fault: PgnFault },
}

/// What is wrong at one line of a game.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum PgnFault {
    #[error("a tag is written like [White \"Name\"]; correct it")]
    BadTag,
    #[error("{} is not a move; correct it, or put remarks in {{braces}}", quoted(.0))]
    UnknownWord(String),
    #[error("this comment is not closed; add `}}`")]
    OpenComment,
    #[error("this variation is not closed; add `)`")]
    OpenVariation,
    #[error("this `)` closes no variation; remove it, or add the `(`")]
    StrayParenthesis,
    #[error("a side passes here, which the rules of chess do not allow; end the game before that")]
    NullMove,
    #[error("the moves end with {after_moves}, but the Result tag says {in_tag}; correct one of them")]
    TwoResults { after_moves: String, in_tag: String },
    #[error("this is a game of {}, and the referee plays standard chess only", quoted(.0))]
    Variant(String),
    #[error("the FEN tag: {0}")]
    BadFen(String),
    #[error("the move {written} is not legal in the position {fen}; correct it, or the move before it")]
    IllegalMove { written: String, fen: String },
    #[error("the move {written} does not say what the pawn becomes; add the piece, as in e8=Q")]
    NoPromotion { written: String },
    #[error("the move {written} could be {meanings}; write the one that was played")]
    AmbiguousMove { written: String, meanings: String },
}
