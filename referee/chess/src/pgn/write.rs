//! Writes a log's game as PGN.

use ledger::{Log, Origin};
use shakmaty::ByColor;
use wire::chess::Reason;
use wording::printable;

use crate::board::numbered;
use crate::game::Game;
use crate::sides::{PLAYER_NAME, shown_names, side_name};

/// The standard's limit on a line of moves.
const LINE_CHARACTERS: usize = 79;
/// The standard's limit on a tag's value.
const TAG_CHARACTERS: usize = 255;

/// The PGN of a log, if it is a game.
pub fn pgn(log: &Log<Game>, origin: &Origin) -> Option<String> {
    let game = log.game()?;
    let in_charter = shown_names(log.charter());
    let names = ByColor::new_with(|side| {
        let posted = log.account(side_name(side)).ok().and_then(|account| account.contract().state().get(PLAYER_NAME));
        posted.and_then(|name| name.as_str()).unwrap_or(&in_charter[side]).to_owned()
    });
    let mut tags = vec![
        ("Event", "Countersign game".to_owned()),
        ("Site", origin.to_string()),
        ("Date", date(log.created()).unwrap_or_else(|| "????.??.??".into())),
        ("Round", "-".into()),
        ("White", names.white),
        ("Black", names.black),
        ("Result", game.result()),
    ];
    if game.options().fen.is_some() {
        tags.push(("SetUp", "1".into()));
        tags.push(("FEN", game.start().fen()));
    }
    tags.push(("Termination", termination(game).into()));
    tags.push(("Log", log.id().to_string()));
    let tags: String = tags.iter().map(|(name, value)| format!("[{name} \"{}\"]\n", escaped(value))).collect();
    Some(format!("{tags}\n{}\n", movetext(game)))
}

fn date(unix_milliseconds: u64) -> Option<String> {
    let time = jiff::Timestamp::from_millisecond(unix_milliseconds.try_into().ok()?).ok()?;
    Some(time.strftime("%Y.%m.%d").to_string())
}

/// The standard's words for how a game ended.
fn termination(game: &Game) -> &'static str {
    match game.ending().map(|ending| ending.reason) {
        None => "unterminated",
        Some(Reason::Forfeit) => "time forfeit",
        Some(Reason::Adjudication) => "adjudication",
        Some(Reason::Unfinished) => "rules infraction",
        Some(_) => "normal",
    }
}

fn escaped(value: &str) -> String {
    let one_line: String =
        value.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).take(TAG_CHARACTERS).collect();
    printable(&one_line).replace('\\', "\\\\").replace('"', "\\\"")
}

/// The moves and the result.
fn movetext(game: &Game) -> String {
    let first_ply = game.start().ply();
    let mut tokens = Vec::new();
    for (ply, (_, san)) in (first_ply..).zip(game.moves()) {
        // Black's move shares the number of White's, unless the game begins with it.
        if ply % 2 == 1 || ply == first_ply {
            tokens.push(numbered(ply, &san.to_string()));
        } else {
            tokens.push(san.to_string());
        }
    }
    tokens.push(game.result());
    wrapped(tokens)
}

/// Fills lines with `tokens`, and breaks none of them.
fn wrapped(tokens: Vec<String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for token in tokens {
        match lines.last_mut() {
            Some(line) if line.len() + token.len() < LINE_CHARACTERS => {
                line.push(' ');
                line.push_str(&token);
            }
            _ => lines.push(token),
        }
    }
    lines.join("\n") + "\n"
}
