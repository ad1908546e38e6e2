//! Reads one game from a PGN file. Only its main line is read, and not the variations in parentheses.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use contract_lang::Source;
use pgn_reader::{RawTag, Reader, SanPlus, Visitor};
use shakmaty::{KnownOutcome, Move, Outcome};

use super::error::PgnError;
use super::tidy::tidied;
use crate::board::{Board, numbered};

/// The values of the tag `Variant` that mean standard chess, in lower case.
const STANDARD_VARIANTS: [&str; 5] = ["standard", "chess", "normal", "from position", ""];

/// A game from a PGN file, whose moves are all legal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordedGame {
    /// The values of its tags, by their names in lower case.
    pub tags: BTreeMap<String, String>,
    /// The board that it began on.
    pub start: Board,
    /// Its moves.
    pub moves: Vec<Move>,
    /// Its result, if the file gives one.
    pub outcome: Option<KnownOutcome>,
}

/// The game with this `number` in `source`, counting from 1, and how many games `source` has.
pub fn read_pgn(source: &Source, number: usize) -> Result<(RecordedGame, usize), PgnError> {
    let file = source.name();
    let text = tidied(source)?;
    let mut reader = Reader::new(text.as_bytes());
    let mut games = 0;
    let mut chosen = None;
    loop {
        let game = match reader.read_game(&mut MainLine) {
            Ok(Some(game)) => game,
            Ok(None) => break,
            Err(error) => {
                return Err(PgnError::Unreadable { file: file.into(), number: games + 1, why: error.to_string() });
            }
        };
        if game.tags.is_empty() && game.moves.is_empty() {
            continue;
        }
        games += 1;
        if games == number {
            chosen = Some(game);
        }
    }
    let Some(written) = chosen else { return Err(PgnError::NoSuchGame { file: file.into(), number, games }) };
    Ok((written.checked(file)?, games))
}

/// A game as the file has it. Its moves may not be legal.
#[derive(Default)]
struct Written {
    tags: BTreeMap<String, String>,
    moves: Vec<SanPlus>,
    outcome: Option<Outcome>,
}

impl Written {
    /// Checks that it is standard chess, and plays its moves.
    fn checked(self, file: &str) -> Result<RecordedGame, PgnError> {
        if let Some(variant) = self.tags.get("variant")
            && !STANDARD_VARIANTS.contains(&variant.to_lowercase().as_str())
        {
            return Err(PgnError::Variant { file: file.into(), variant: variant.clone() });
        }
        let start = match self.tags.get("fen") {
            Some(fen) => Board::from_fen(fen).map_err(|why| PgnError::BadFen { file: file.into(), why })?,
            None => Board::default(),
        };
        let mut board = start.clone();
        let mut moves = Vec::new();
        for san in self.moves {
            let legal = san.san.to_move(board.position()).map_err(|why| PgnError::IllegalMove {
                file: file.into(),
                written: numbered(board.ply(), &san.to_string()),
                why,
                fen: board.fen(),
            })?;
            board.play(legal);
            moves.push(legal);
        }
        let after_moves = self.outcome.and_then(Outcome::known);
        let in_tag = self.tags.get("result").and_then(|result| result.parse().ok());
        Ok(RecordedGame { tags: self.tags, start, moves, outcome: after_moves.or(in_tag) })
    }
}

/// Collects what the parser finds. A visitor skips variations unless it asks for them.
struct MainLine;

impl Visitor for MainLine {
    type Tags = Written;
    type Movetext = Written;
    type Output = Written;

    fn begin_tags(&mut self) -> ControlFlow<Written, Written> {
        ControlFlow::Continue(Written::default())
    }

    fn tag(&mut self, game: &mut Written, name: &[u8], value: RawTag<'_>) -> ControlFlow<Written> {
        let name = String::from_utf8_lossy(name).to_lowercase();
        game.tags.insert(name, value.decode_utf8_lossy().trim().to_owned());
        ControlFlow::Continue(())
    }

    fn begin_movetext(&mut self, game: Written) -> ControlFlow<Written, Written> {
        ControlFlow::Continue(game)
    }

    fn san(&mut self, game: &mut Written, san: SanPlus) -> ControlFlow<Written> {
        game.moves.push(san);
        ControlFlow::Continue(())
    }

    fn outcome(&mut self, game: &mut Written, outcome: Outcome) -> ControlFlow<Written> {
        game.outcome = Some(outcome);
        ControlFlow::Continue(())
    }

    fn end_game(&mut self, game: Written) -> Written {
        game
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::uci;

    fn moves(text: &str, number: usize) -> Result<Vec<String>, PgnError> {
        let (game, _) = read_pgn(&Source::new("g.pgn", text), number)?;
        Ok(game.moves.into_iter().map(uci).collect())
    }

    #[test]
    fn a_game_reads_the_same_however_it_was_saved() {
        for text in [
            "1. e4 e5 2. Nf3 1-0",
            "[White \"A [x]\"] [Black \"\"] 1. e4 e5 2. Nf3 ; the usual",
            "\u{feff}[White “A”]\r\n\r\n[Black \"B\"]\r\n\r\n1.e4 e5\r\n\r\n2.♘f3 1–0\r\n",
            "[Event \"x\"]\n1. e4 {best\n\n[by test]} (1. d4 d5) 1… e5 $1 2. Nf3!? *\n[Event \"y\"]\n1. d4 *",
        ] {
            assert_eq!(moves(text, 1).unwrap(), ["e2e4", "e7e5", "g1f3"], "{text}");
        }
        assert_eq!(moves("1. e4 *\n1. d4 *", 2).unwrap(), ["d2d4"]);
    }

    #[test]
    fn what_cannot_be_played_is_named() {
        for (text, cause) in [
            ("", "0 games"),
            ("1. e4 e4", "1... e4"),
            ("[A \"b\"]\nsome text\n1. e4", "line 2: `some`"),
            ("1. e4 e5 2. nf3", "`nf3`"),
            ("1. e4 {e5", "not closed"),
            ("[White \"A\"] B\n1. e4", "line 1: `B`"),
            ("[White A]\n1. e4", "line 1: a tag"),
            ("[Variant \"Atomic\"]\n1. e4", "standard chess"),
            ("[FEN \"8/8\"]\n*", "FEN"),
        ] {
            assert!(moves(text, 1).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
