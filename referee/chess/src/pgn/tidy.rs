//! Turns PGN as people save it into PGN that the parser reads correctly.
//!
//! The parser ends a game at an empty line, and passes over words that it does not know. So games are split here, where
//! tags start again or after a result. Unknown words are errors, and typographic signs become those of the standard.

use contract_lang::Source;
use shakmaty::san::SanPlus;

use super::error::PgnError;

const RESULTS: [&str; 4] = ["1-0", "0-1", "1/2-1/2", "*"];

/// The pictures that books print for each piece, by the letter that they stand for. A pawn has no letter.
const FIGURINES: [(&str, [char; 2]); 6] =
    [("K", ['♔', '♚']), ("Q", ['♕', '♛']), ("R", ['♖', '♜']), ("B", ['♗', '♝']), ("N", ['♘', '♞']), ("", ['♙', '♟'])];

/// What was last written to the tidy text.
#[derive(PartialEq)]
enum Section {
    Tags,
    Moves,
    Result,
}

/// The text of `source` with no comments, and with empty lines only between games and after their tags.
pub(super) fn tidied(source: &Source) -> Result<String, PgnError> {
    let file = || source.name().to_owned();
    let mut tidy = String::new();
    let mut section = Section::Tags;
    let mut in_comment = false;
    for (number, line) in (1..).zip(with_standard_signs(source.text()).lines()) {
        let mut rest = line.trim();
        // The standard has a reader ignore a line that starts with `%`.
        if rest.starts_with('%') {
            continue;
        }
        while !in_comment && rest.starts_with('[') {
            let length = tag_length(rest).ok_or_else(|| PgnError::BadTag { file: file(), line: number })?;
            if section != Section::Tags {
                tidy.push('\n');
            }
            tidy.push_str(&rest[..length]);
            tidy.push('\n');
            section = Section::Tags;
            rest = rest[length..].trim_start();
        }

        let moves = uncommented(rest, &mut in_comment);
        let mut words = moves.split(|c: char| c.is_whitespace() || "()$".contains(c));
        if let Some(word) = words.find(|word| !is_known(word)) {
            return Err(PgnError::UnknownWord { file: file(), line: number, word: word.into() });
        }
        if moves.trim().is_empty() {
            continue;
        }
        if section != Section::Moves {
            tidy.push('\n');
        }
        tidy.push_str(&moves.replace("e.p.", ""));
        tidy.push('\n');
        let has_result = RESULTS.iter().any(|result| moves.trim_end().ends_with(result));
        section = if has_result { Section::Result } else { Section::Moves };
    }
    if in_comment {
        return Err(PgnError::OpenComment { file: file() });
    }
    Ok(tidy)
}

fn with_standard_signs(text: &str) -> String {
    let mut plain = text
        .replace(['“', '”'], "\"")
        .replace('½', "1/2")
        .replace('…', "...")
        .replace(['–', '—'], "-")
        .replace('\u{a0}', " ");
    for (letter, figurines) in FIGURINES {
        plain = plain.replace(figurines, letter);
    }
    plain
}

/// The length of the tag that `line` starts with. Its value may hold `]`, so it ends at the first that follows a quote.
fn tag_length(line: &str) -> Option<usize> {
    let value_start = line.find('"')? + 1;
    for (bracket, _) in line.match_indices(']') {
        if bracket > value_start && line[value_start..bracket].trim_end().ends_with('"') {
            return Some(bracket + 1);
        }
    }
    None
}

/// The part of a line of moves that is no comment. `in_comment` carries an open `{` from line to line.
fn uncommented(line: &str, in_comment: &mut bool) -> String {
    let mut kept = String::new();
    for c in line.chars() {
        if *in_comment {
            if c == '}' {
                *in_comment = false;
                kept.push(' ');
            }
        } else if c == '{' {
            *in_comment = true;
            kept.push(' ');
        } else if c == ';' {
            break;
        } else {
            kept.push(c);
        }
    }
    kept
}

/// Whether `word` is a move, a move's number, a result, or a sign such as `!?`.
fn is_known(word: &str) -> bool {
    // A move may be joined to its number, as in `1.e4`.
    let unnumbered = word.trim_end_matches("e.p.").rsplit('.').next().unwrap_or_default();
    let is_number_or_sign = !unnumbered.contains(|c: char| c.is_alphabetic() || c.is_control());
    is_number_or_sign || unnumbered.trim_end_matches(['!', '?']).parse::<SanPlus>().is_ok()
}
