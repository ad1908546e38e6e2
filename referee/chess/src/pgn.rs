//! A game as PGN.

use ledger::Origin;
use wording::printable;

use super::{Game, Reason};

const LINE: usize = 79;
/// The standard's limit on a tag's value.
const TAG_CHARACTERS: usize = 255;

/// "1. e4" or "1... e5": a move as it is written when it stands alone.
pub fn numbered(ply: u64, san: &str) -> String {
    format!("{}{} {san}", ply.div_ceil(2), if ply % 2 == 1 { "." } else { "..." })
}

/// The PGN of a log, if it is a game.
pub fn pgn(log: &ledger::Log<Game>, origin: &Origin) -> Option<String> {
    let game = log.game()?;
    let name = |side| log.charter().shown_name(side).unwrap_or(side).to_owned();
    let created = i64::try_from(log.created()).ok().and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
    let mut tags = vec![
        ("Event", "Countersign game".to_owned()),
        ("Site", origin.to_string()),
        ("Date", created.map_or("????.??.??".into(), |time| time.strftime("%Y.%m.%d").to_string())),
        ("Round", "-".into()),
        ("White", name("white")),
        ("Black", name("black")),
        ("Result", game.result()),
    ];
    if game.options().fen.is_some() {
        tags.extend([("SetUp", "1".into()), ("FEN", game.start().fen())]);
    }
    let termination = match game.ending().map(|ending| ending.reason) {
        None => "unterminated",
        Some(Reason::Forfeit) => "time forfeit",
        Some(Reason::Adjudication) => "adjudication",
        Some(Reason::Unfinished) => "rules infraction",
        Some(_) => "normal",
    };
    tags.extend([("Termination", termination.into()), ("Log", log.id().to_string())]);
    let tags: String = tags.iter().map(|(name, value)| format!("[{name} \"{}\"]\n", escaped(value))).collect();
    Some(format!("{tags}\n{}\n", movetext(game)))
}

fn escaped(value: &str) -> String {
    let one_line: String =
        value.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).take(TAG_CHARACTERS).collect();
    printable(&one_line).replace('\\', "\\\\").replace('"', "\\\"")
}

fn movetext(game: &Game) -> String {
    let first = game.start().ply();
    let moves = game.moves().iter().zip(first..).map(|((_, san), ply)| match ply % 2 == 1 || ply == first {
        true => numbered(ply, &san.to_string()),
        false => san.to_string(),
    });
    let mut lines: Vec<String> = Vec::new();
    for token in moves.chain([game.result()]) {
        match lines.last_mut().filter(|line| line.len() + token.len() < LINE) {
            Some(line) => *line = format!("{line} {token}"),
            None => lines.push(token),
        }
    }
    lines.join("\n") + "\n"
}
