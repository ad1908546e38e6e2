//! A language model's move: one call, with a prompt that holds the present position and nothing of the past.

use chess::{Declaration, LEGEND, side_name};
use model::{Message, Model, Prompt, Reply, Tool};
use protocol::{Game, NOTE_CHARACTERS, short_tools};
use serde_json::Value;
use wording::quoted;

use crate::machine::{Choice, Error};

/// The most calls for one move.
pub const TRIES: usize = 3;
/// Room for a model that reasons before it answers.
const ANSWER_TOKENS: u32 = 2048;
const SYSTEM: &str = "You are playing chess. Answer with one call of chess_move, giving one of the listed moves; if you have no \
                      tools, answer with that move alone. The message has all that chess_get_board would give. On the \
                      board, capital letters are White's pieces.";

/// The last move is left out, since a small model tends to play it back.
fn position(game: &Game) -> String {
    let (board, side) = (&game.board, game.board.turn());
    let draw = match game.draw_action(side) {
        Declaration::OfferDraw => String::new(),
        open => format!("You can have a draw now, with {}. ", open.name()),
    };
    let dispute = game.dispute.as_ref().map(|dispute| format!("Your last try was illegal: {}.\n", dispute.why));
    format!(
        "{}FEN: {}\n{}You are {}. {draw}Your legal moves:\n{}",
        board.diagram(),
        board.fen(),
        dispute.unwrap_or_default(),
        side_name(side),
        board.marked_list()
    )
}

/// An offer does not end its turn, so it is allowed once.
fn declarations(game: &Game) -> impl Iterator<Item = Declaration> {
    let (side, draw) = (game.board.turn(), game.draw_action(game.board.turn()));
    [Declaration::Resign].into_iter().chain((draw != Declaration::OfferDraw || !game.draw_offers[side]).then_some(draw))
}

/// If they are `strict`, the schema lists the answers that are allowed, and many servers then hold the model to those.
fn tools(game: &Game, strict: bool) -> [Tool; 2] {
    short_tools().map(|mut tool| {
        if let Some(schema) = tool.input_schema.pointer_mut("/properties/move").filter(|_| strict) {
            let moves = game.board.marked_moves().into_iter().map(|marked| marked.san.to_string());
            schema["enum"] = moves.chain(declarations(game).map(|declaration| declaration.name().into())).collect();
        }
        Tool { name: tool.name.into(), description: tool.description.into(), input_schema: tool.input_schema }
    })
}

/// The move that a reply names, and its remark. A server that knows no tools gives the call as text, or only words.
fn spoken(game: &Game, reply: &Reply) -> (String, Option<String>) {
    let text = reply.text.trim();
    let written = || serde_json::from_str::<Value>(text.get(text.find('{')?..=text.rfind('}')?)?).ok();
    let (input, aside) =
        reply.call.as_ref().map_or_else(|| (written().unwrap_or_default(), ""), |call| (call.input.clone(), text));
    let input = input.get("arguments").unwrap_or(&input);
    let remark = input["remark"].as_str().unwrap_or(aside).split_whitespace().collect::<Vec<_>>().join(" ");
    let named = input["move"].as_str().unwrap_or_else(|| in_words(game, text));
    (named.into(), (!remark.is_empty()).then(|| format!("{remark:.NOTE_CHARACTERS$}")))
}

/// The first line; or, if that is no answer, the only legal move that the text mentions.
fn in_words<'a>(game: &Game, text: &'a str) -> &'a str {
    let (first, find) = (text.lines().next().unwrap_or_default(), |word: &str| game.board.find_move(word));
    let mut mentioned =
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"-=".contains(c)).filter(|word| find(word).is_some());
    let only = mentioned.next().filter(|one| mentioned.all(|other| find(other) == find(one)));
    only.filter(|_| understood(game, first).is_none()).unwrap_or(first)
}

fn understood(game: &Game, named: &str) -> Option<Choice> {
    // Whoever offers a draw would take one.
    let meant = |said| if said == Declaration::OfferDraw { game.draw_action(game.board.turn()) } else { said };
    let declared =
        Declaration::find(named).map(meant).filter(|said| declarations(game).any(|allowed| allowed == *said));
    game.board.find_listed(named).map(Choice::Move).or(declared.map(Choice::Declare))
}

/// Where the charter counts illegal tries, the first is given as the choice, and the next prompt has the referee's words
/// for it. Elsewhere the model is told here.
pub fn choose(model: &Model, game: &Game) -> Result<(Choice, Option<String>), Error> {
    let (asked, counted) = (position(game), game.options.max_illegal.is_some());
    let prompt = Prompt {
        system: format!("{SYSTEM} The marks: {LEGEND}"),
        messages: vec![Message::User(asked.clone())],
        max_tokens: ANSWER_TOKENS,
    };
    let (mut earlier, mut why) = (Vec::new(), String::new());
    for _ in 0..TRIES {
        let offered = tools(game, game.dispute.is_some() || !earlier.is_empty());
        let mut reply = model.ask_with_tools(&prompt, &offered, &earlier)?;
        let told = if reply.call.as_ref().is_some_and(|call| call.name == "chess_get_board") {
            why = "it asked for the board again".into();
            asked.clone()
        } else {
            let (named, remark) = spoken(game, &reply);
            if let Some(choice) = understood(game, &named).or_else(|| counted.then(|| Choice::Illegal(named.clone()))) {
                return Ok((choice, remark));
            }
            why = format!("{} is not a legal move here", quoted(&named));
            format!("{why}. Call chess_move with one of the listed moves.")
        };
        reply.text = format!("{:.NOTE_CHARACTERS$}", reply.text);
        earlier.push((reply, told));
    }
    if counted { Ok((Choice::Illegal(String::new()), None)) } else { Err(Error::NoMove { why }) }
}
