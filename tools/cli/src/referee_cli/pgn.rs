//! Reads the main line of one game from a PGN file.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::{Result, anyhow, bail};
use contract_lang::Source;
use pgn_reader::{RawTag, Reader, SanPlus, Visitor};
use referee::chess::{Board, numbered};
use shakmaty::{KnownOutcome, Move, Outcome};
use wording::{count, quoted};

/// A game whose moves are all legal.
pub struct Recorded {
    /// By name, in lower case.
    pub tags: BTreeMap<String, String>,
    pub start: Board,
    pub moves: Vec<Move>,
    pub outcome: Option<KnownOutcome>,
}

#[derive(Default)]
struct Written {
    tags: BTreeMap<String, String>,
    moves: Vec<SanPlus>,
    outcome: Option<Outcome>,
}

struct MainLine;

impl Visitor for MainLine {
    type Tags = Written;
    type Movetext = Written;
    type Output = Written;

    fn begin_tags(&mut self) -> ControlFlow<Written, Written> {
        ControlFlow::Continue(Written::default())
    }

    fn tag(&mut self, game: &mut Written, name: &[u8], value: RawTag<'_>) -> ControlFlow<Written> {
        game.tags.insert(String::from_utf8_lossy(name).to_lowercase(), value.decode_utf8_lossy().trim().to_owned());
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

const RESULTS: [&str; 4] = ["1-0", "0-1", "1/2-1/2", "*"];

/// The part of a line of moves that is no comment. `in_comment` carries an open `{` from line to line.
fn uncommented(line: &str, in_comment: &mut bool) -> String {
    let mut kept = String::new();
    for c in line.chars() {
        match (c, *in_comment) {
            (';', false) => break,
            ('{', false) | ('}', true) => {
                *in_comment = !*in_comment;
                kept.push(' ');
            }
            (_, false) => kept.push(c),
            (_, true) => {}
        }
    }
    kept
}

/// The length of the tag that `line` starts with.
fn tag_end(line: &str) -> Option<usize> {
    let value = line.find('"')? + 1;
    let closes = |end: &usize| line[value..*end].trim_end().ends_with('"');
    line.match_indices(']').map(|(end, _)| end).filter(|end| *end > value).find(closes).map(|end| end + 1)
}

/// Whether `word` is a move, a number, a result or a mark.
fn belongs(word: &str) -> bool {
    let word = word.trim_end_matches("e.p.").rsplit('.').next().unwrap_or_default();
    !word.contains(|c: char| c.is_alphabetic() || c.is_control())
        || word.trim_end_matches(['!', '?']).parse::<SanPlus>().is_ok()
}

/// The reader ends a game at an empty line, and passes over words that it does not know. So games are split here,
/// where tags start again or after a result; unknown words are errors; and typographic signs become the standard's.
fn tidied(text: &str) -> Result<String, String> {
    let mut plain = text
        .replace(['“', '”'], "\"")
        .replace('½', "1/2")
        .replace('…', "...")
        .replace(['–', '—'], "-")
        .replace('\u{a0}', " ");
    for (letter, figurines) in [
        ("K", ['♔', '♚']),
        ("Q", ['♕', '♛']),
        ("R", ['♖', '♜']),
        ("B", ['♗', '♝']),
        ("N", ['♘', '♞']),
        ("", ['♙', '♟']),
    ] {
        plain = plain.replace(figurines, letter);
    }
    let (mut tidy, mut in_moves, mut in_comment, mut ended) = (String::new(), false, false, false);
    let lines = plain.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('%'));
    for (line, number) in lines {
        let mut moves = line;
        while !in_comment && moves.starts_with('[') {
            let end =
                tag_end(moves).ok_or(format!("line {number}: a tag is written like [White \"Name\"]; correct it"))?;
            if std::mem::take(&mut in_moves) {
                tidy.push('\n');
            }
            tidy.extend([&moves[..end], "\n"]);
            (moves, ended) = (moves[end..].trim_start(), false);
        }
        let kept = uncommented(moves, &mut in_comment);
        if let Some(word) = kept.split(|c: char| c.is_whitespace() || "()$".contains(c)).find(|word| !belongs(word)) {
            return Err(format!(
                "line {number}: {} is not a move; correct it, or put remarks in {{braces}}",
                quoted(word)
            ));
        }
        if kept.trim().is_empty() {
            continue;
        }
        if ended || !in_moves {
            tidy.push('\n');
        }
        (in_moves, ended) = (true, RESULTS.iter().any(|result| kept.trim_end().ends_with(result)));
        tidy.extend([kept.replace("e.p.", "").as_str(), "\n"]);
    }
    if in_comment { Err("a comment is not closed; add `}`".into()) } else { Ok(tidy) }
}

/// The game at `place` (from 1) in `source`, and how many games it has.
pub fn read(source: &Source, place: usize) -> Result<(Recorded, usize)> {
    let name = source.name();
    let text = tidied(source.text()).map_err(|why| anyhow!("{name}, {why}"))?;
    let (mut reader, mut games, mut chosen) = (Reader::new(text.as_bytes()), 0, None);
    while let Some(game) =
        reader.read_game(&mut MainLine).map_err(|error| anyhow!("game {} of {name} is not PGN: {error}", games + 1))?
    {
        if !(game.tags.is_empty() && game.moves.is_empty()) {
            games += 1;
            chosen = if games == place { Some(game) } else { chosen };
        }
    }
    let Some(Written { tags, moves: written, outcome }) = chosen else {
        bail!(
            "{name} holds {}, so it has no game {place}; give a PGN file, and a --game that it has",
            count(games, "game")
        );
    };
    let tag = |name: &str| tags.get(name).map(String::as_str);
    if let Some(variant) = tag("variant")
        .filter(|variant| !["standard", "chess", "normal", "from position", ""].contains(&&*variant.to_lowercase()))
    {
        bail!("{name} is a game of {}, and the referee plays standard chess only", quoted(variant));
    }
    let start = tag("fen")
        .map_or_else(|| Ok(Board::default()), Board::from_fen)
        .map_err(|why| anyhow!("the FEN tag of {name}: {why}"))?;
    let (mut board, mut moves) = (start.clone(), Vec::new());
    for san in written {
        let m = san.san.to_move(board.position()).map_err(|error| {
            anyhow!(
                "{name} has the move {} ({error}) in the position {}; correct it, or the move before it",
                numbered(board.ply(), &san.to_string()),
                board.fen()
            )
        })?;
        board.play(m);
        moves.push(m);
    }
    let outcome = outcome.and_then(Outcome::known).or_else(|| tag("result")?.parse().ok());
    Ok((Recorded { tags, start, moves, outcome }, games))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(text: &str, place: usize) -> Result<Vec<String>> {
        Ok(read(&Source::new("g.pgn", text), place)?.0.moves.into_iter().map(referee::chess::uci).collect())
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
