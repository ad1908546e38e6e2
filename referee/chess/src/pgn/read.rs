//! Reads one game from a PGN file. Only its main line is read, and not the variations in parentheses.

use std::collections::BTreeMap;

use contract_lang::Source;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, KnownOutcome, Move, Outcome, Position, PositionError};
use wording::{list, printable, quoted};

use super::error::{PgnError, PgnFault};
use super::scan::{Kind, Token};
use super::spelling::{Meaning, Spelling, meaning, result};
use super::split::Splitter;
use crate::board::{Board, numbered};

/// The values of the tag `Variant` that mean standard chess, in lower case.
const STANDARD_VARIANTS: [&str; 6] = ["standard", "chess", "normal", "classical", "from position", ""];
/// The tags that decide how a game is read.
const DECIDING_TAGS: [&str; 3] = ["fen", "result", "variant"];
/// No more doubts than this are told of one game.
const MOST_DOUBTS: usize = 10;

/// A game from a PGN file, whose moves are all legal.
#[derive(Clone, Debug, Default)]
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
    /// Whatever may have been meant otherwise than it was read. Each text starts with the number of its line.
    pub doubts: Vec<String>,
}

/// The game with this `number` in `source`, counting from 1, and how many games `source` has. A fault in any other game
/// does not matter.
pub fn read_pgn(source: &Source, number: usize) -> Result<(RecordedGame, usize), PgnError> {
    let file = source.name().to_owned();
    let mut splitter = Splitter::new(source.text());
    let mut reading = Reading::default();
    let mut games = 0;
    let mut chosen = None;
    while let Some(section) = splitter.next_section(games + 1 == number) {
        games += usize::from(section.is_game);
        if section.is_game && games == number {
            chosen = Some(section.tokens);
        } else if section.starts_midway && games == number + usize::from(section.is_game) {
            reading.doubt(section.first_line, "the game has ended before this, so the moves that follow are left out");
        } else if !section.is_game && (games == number || games + 1 == number) {
            reading.doubt(section.first_line, "this text is no part of a game, and is left out");
        }
    }
    let Some(tokens) = chosen else { return Err(PgnError::NoSuchGame { file, number, games }) };
    let game = reading.play(&tokens).map_err(|(line, fault)| PgnError::AtLine { file, line, fault })?;
    Ok((game, games))
}

/// A fault, and its line.
type Failure = (usize, PgnFault);

/// A game as far as it has been read.
#[derive(Default)]
struct Reading {
    game: RecordedGame,
    board: Board,
    /// The line of each tag.
    tag_lines: BTreeMap<String, usize>,
    /// The lines on which the variations that are open began.
    open_variations: Vec<usize>,
    /// How far the written numbers of moves are ahead of the board's. A game from a position may count from 1.
    number_offset: Option<i64>,
    /// Whether a move has been written in the wrong case. The case of a `b` then tells nothing.
    ignores_case: bool,
}

impl Reading {
    fn doubt(&mut self, line: usize, what: &str) {
        if self.game.doubts.len() < MOST_DOUBTS {
            self.game.doubts.push(format!("line {line}: {}", printable(what)));
        }
    }

    fn play(mut self, tokens: &[Token<'_>]) -> Result<RecordedGame, Failure> {
        let is_in_head =
            |token: &&Token<'_>| matches!(token.kind, Kind::Tag { .. } | Kind::DoubtfulComment | Kind::MovesInComment);
        let tags = tokens.iter().take_while(is_in_head).count();
        tokens[..tags].iter().for_each(|token| self.add_tag(token));
        self.set_up()?;
        for (place, token) in tokens.iter().enumerate().skip(tags) {
            self.take(token, place + 1 == tokens.len()).map_err(|fault| (token.line, fault))?;
        }
        if let Some(line) = self.open_variations.first() {
            return Err((*line, PgnFault::OpenVariation));
        }
        if let (Some(written), Outcome::Known(real)) = (self.game.outcome, self.board.position().outcome())
            && written != real
        {
            let line = tokens.last().map_or(1, |token| token.line);
            self.doubt(line, &format!("the result is given as {written}, but by the rules of chess it is {real}"));
        }
        Ok(self.game)
    }

    fn add_tag(&mut self, token: &Token<'_>) {
        let Kind::Tag { name, value } = token.kind else { return self.doubt_comment(token) };
        if token.follows_empty_line && self.game.tags.contains_key("fen") {
            self.doubt(
                token.line,
                "this tag follows an empty line, and is read as one of the game with the FEN tag above",
            );
        }
        let key = name.to_lowercase();
        let value = value.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\");
        let earlier = self.game.tags.insert(key.clone(), value.trim().to_owned());
        if DECIDING_TAGS.contains(&key.as_str()) && earlier.is_some_and(|earlier| earlier != value.trim()) {
            self.doubt(token.line, &format!("the game has two {name} tags, and this one counts"));
        }
        self.tag_lines.insert(key, token.line);
    }

    fn doubt_comment(&mut self, comment: &Token<'_>) {
        let what = match comment.kind {
            Kind::MovesInComment => "a `;` starts a comment, so the moves after it on this line are left out",
            _ => {
                "this comment has a second `{` or a tag, so it may have lost its `}`; all up to the next `}` is left out"
            }
        };
        self.doubt(comment.line, what);
    }

    /// The value and the line of a tag that is not empty.
    fn tag(&self, name: &str) -> Option<(String, usize)> {
        let value = self.game.tags.get(name).filter(|value| !value.is_empty())?;
        Some((value.clone(), *self.tag_lines.get(name)?))
    }

    /// Acts on the tags.
    fn set_up(&mut self) -> Result<(), Failure> {
        if let Some((variant, line)) = self.tag("variant")
            && !STANDARD_VARIANTS.contains(&variant.to_lowercase().as_str())
        {
            return Err((line, PgnFault::Variant(variant)));
        }
        if let Some((text, line)) = self.tag("result").filter(|(text, _)| text != "?") {
            match result(&text.replace(' ', "")) {
                Some(outcome) => self.game.outcome = outcome.known(),
                None => self.doubt(line, &format!("the result {} is unknown, and is read as none", quoted(&text))),
            }
        }
        let Some((fen, line)) = self.tag("fen") else {
            if let Some((_, line)) = self.tag("setup").filter(|(value, _)| value == "1") {
                self.doubt(line, "the SetUp tag has no FEN tag beside it, so the game starts as usual");
            }
            self.game.tags.remove("fen");
            return Ok(());
        };
        self.board = match Board::from_fen(&fen) {
            Ok(board) => board,
            Err(why) => {
                let position = without_impossible_rights(&fen).ok_or((line, PgnFault::BadFen(why)))?;
                self.doubt(line, "the FEN tag allows castling or en passant where that cannot be, and is read without");
                Board::new(position)
            }
        };
        self.game.start = self.board.clone();
        Ok(())
    }

    fn take(&mut self, token: &Token<'_>, is_last: bool) -> Result<(), PgnFault> {
        match token.kind {
            Kind::Tag { .. } | Kind::BadTag => return Err(PgnFault::BadTag),
            Kind::OpenComment => return Err(PgnFault::OpenComment),
            Kind::DoubtfulComment | Kind::MovesInComment => self.doubt_comment(token),
            Kind::Open => self.open_variations.push(token.line),
            Kind::Close => drop(self.open_variations.pop().ok_or(PgnFault::StrayParenthesis)?),
            Kind::Word(word) if self.open_variations.is_empty() => self.take_word(word, token.line, is_last)?,
            Kind::Word(_) => {}
        }
        Ok(())
    }

    fn take_word(&mut self, word: &str, line: usize, is_last: bool) -> Result<(), PgnFault> {
        // Where both sides have forfeited, the last word is a result that looks like castling.
        if word == "0-0" && is_last && self.game.tags.get("result").is_some_and(|given| given == word) {
            return Ok(());
        }
        let (number, meaning) = meaning(word);
        if let Some(number) = number {
            let offset = i64::from(number) - i64::from(self.board.position().fullmoves().get());
            let expected = self.number_offset.replace(offset).or(self.tag("fen").is_none().then_some(0));
            if expected.is_some_and(|expected| expected != offset) {
                self.doubt(line, &format!("the move number {number} does not follow from the moves before it"));
            }
        }
        match meaning {
            Meaning::Nothing | Meaning::Result(Outcome::Unknown) => Ok(()),
            Meaning::Result(Outcome::Known(outcome)) => match self.game.outcome.replace(outcome) {
                Some(in_tag) if in_tag != outcome => {
                    Err(PgnFault::TwoResults { after_moves: outcome.to_string(), in_tag: in_tag.to_string() })
                }
                _ => Ok(()),
            },
            Meaning::NullMove => Err(PgnFault::NullMove),
            Meaning::Unknown => Err(PgnFault::UnknownWord(word.to_owned())),
            Meaning::Move(spelling) => self.take_move(&spelling, word, line),
        }
    }

    fn take_move(&mut self, spelling: &Spelling, word: &str, line: usize) -> Result<(), PgnFault> {
        let bare = word.trim_start_matches(|c: char| matches!(c, '1'..='9' | '.' | '…'));
        let written = || numbered(self.board.ply(), &format!("{:.20}", printable(bare)));
        let legal_moves = self.board.position().legal_moves();
        let legal = match spelling.among(&legal_moves)[..] {
            [only] => only,
            [] if spelling.lacks_promotion(&legal_moves) => return Err(PgnFault::NoPromotion { written: written() }),
            [] => return Err(PgnFault::IllegalMove { written: written(), fen: self.board.fen() }),
            ref several => {
                let meanings = list(several.iter().map(|one| self.board.san(*one).to_string()), "or");
                return Err(PgnFault::AmbiguousMove { written: written(), meanings });
            }
        };
        // The letter b names a bishop or a file, and only its case tells which.
        let has_other_case = |letter, role| bare.starts_with(letter) && legal.role() == role;
        let is_guess = has_other_case('B', shakmaty::Role::Pawn)
            || (has_other_case('b', shakmaty::Role::Bishop) && !bare[1..].starts_with(|c: char| c.is_ascii_digit()));
        self.ignores_case |= is_guess || !spelling.is_in_usual_case;
        let has_two_readings = self.ignores_case && spelling.fits_another_than(legal, &legal_moves);
        if is_guess || has_two_readings || (spelling.says_capture && !legal.is_capture()) {
            self.doubt(line, &format!("{} is read as {}", written(), self.board.san(legal)));
        }
        self.board.play(legal);
        self.game.moves.push(legal);
        Ok(())
    }
}

/// The position in `fen`, if all that is wrong with it is a right to castle or to take en passant. Editors often leave those.
fn without_impossible_rights(fen: &str) -> Option<Chess> {
    let position = fen.parse::<Fen>().ok()?.into_position(CastlingMode::Standard);
    position
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .ok()
}
