//! A language model's move: one call, with a prompt that holds the present position and nothing of the past.

use chess::{Declaration, LEGEND, side_name};
use model::{Message, Model, Prompt, Reply, Tool};
use protocol::{GameView, NOTE_CHARACTERS, short_tools};
use serde_json::Value;
use wording::quoted;

use crate::choice::{Choice, Decision};
use crate::error::{Error, TRIES};

/// Room for a model that reasons before it answers.
const ANSWER_TOKENS: u32 = 2048;
const SYSTEM: &str = "You are playing chess. Answer with one call of chess_move, giving one of the listed moves; if you have no \
                      tools, answer with that move alone. The message has all that chess_get_board would give. On the \
                      board, capital letters are White's pieces.";

/// Asks the model for its move.
///
/// If the charter counts illegal tries, an illegal answer is the decision, so that the referee counts it; the next
/// prompt then has the referee's words for it. Otherwise the model is corrected here, and asked again.
pub fn decide(model: &Model, game: &GameView) -> Result<Decision, Error> {
    let question = question(game);
    let referee_counts_tries = game.options.max_illegal.is_some();
    let prompt = Prompt {
        system: format!("{SYSTEM} The marks: {LEGEND}"),
        messages: vec![Message::User(question.clone())],
        max_tokens: ANSWER_TOKENS,
    };
    // These are the model's earlier replies, each with what it was told in return.
    let mut exchanges = Vec::new();
    let mut last_fault = String::new();
    for _ in 0..TRIES {
        let has_failed = game.dispute.is_some() || !exchanges.is_empty();
        let mut reply = model.ask_with_tools(&prompt, &tools(game, has_failed), &exchanges)?;
        let told = if reply.call.as_ref().is_some_and(|call| call.name == "chess_get_board") {
            last_fault = "it asked for the board again".into();
            question.clone()
        } else {
            let Answer { named, remark } = Answer::of(game, &reply);
            if let Some(choice) = allowed_choice(game, &named) {
                return Ok(Decision { choice, remark });
            }
            if referee_counts_tries {
                return Ok(Decision { choice: Choice::Illegal(named), remark });
            }
            last_fault = format!("{} is not a legal move here", quoted(&named));
            format!("{last_fault}. Call chess_move with one of the listed moves.")
        };
        reply.text = shortened(&reply.text);
        exchanges.push((reply, told));
    }
    if referee_counts_tries {
        Ok(Decision::without_remark(Choice::Illegal(String::new())))
    } else {
        Err(Error::NoMove { why: last_fault })
    }
}

/// The position, as the model is told it. The last move is left out, since a small model tends to play it back.
fn question(game: &GameView) -> String {
    let board = &game.board;
    let side = board.turn();
    let draw = match game.draw_action(side) {
        Declaration::OfferDraw => String::new(),
        open => format!("You can have a draw now, with {}. ", open.name()),
    };
    let dispute = match &game.dispute {
        Some(dispute) => format!("Your last try was illegal: {}.\n", dispute.why),
        None => String::new(),
    };
    format!(
        "{}FEN: {}\n{dispute}You are {}. {draw}Your legal moves:\n{}",
        board.diagram(),
        board.fen(),
        side_name(side),
        board.marked_list()
    )
}

/// What the model may do besides moving. An offer of a draw does not end its turn, so it may make only one.
fn allowed_declarations(game: &GameView) -> Vec<Declaration> {
    let side = game.board.turn();
    match game.draw_action(side) {
        Declaration::OfferDraw if game.draw_offers[side] => vec![Declaration::Resign],
        draw => vec![Declaration::Resign, draw],
    }
}

/// If they are `strict`, the schema lists the answers that are allowed, and many servers then hold the model to those.
fn tools(game: &GameView, strict: bool) -> [Tool; 2] {
    short_tools().map(|mut tool| {
        if strict && let Some(schema) = tool.input_schema.pointer_mut("/properties/move") {
            let moves = game.board.marked_moves().into_iter().map(|marked| marked.san.to_string());
            let declarations = allowed_declarations(game).into_iter().map(|declaration| declaration.name().to_owned());
            schema["enum"] = moves.chain(declarations).collect();
        }
        Tool { name: tool.name.into(), description: tool.description.into(), input_schema: tool.input_schema }
    })
}

/// What a reply says.
struct Answer {
    /// The text that should name a move or a declaration.
    named: String,
    remark: Option<String>,
}

impl Answer {
    /// A server that knows no tools gives the call as JSON in the reply's text, or gives only words.
    fn of(game: &GameView, reply: &Reply) -> Self {
        let text = reply.text.trim();
        let call = match &reply.call {
            Some(call) => call.input.clone(),
            None => json_within(text).unwrap_or_default(),
        };
        let arguments = call.get("arguments").unwrap_or(&call);
        let named = arguments["move"].as_str().unwrap_or_else(|| move_in_words(game, text));
        let remark = match arguments["remark"].as_str() {
            Some(remark) => remark,
            None if reply.call.is_some() => text,
            None => "",
        };
        let one_line = remark.split_whitespace().collect::<Vec<_>>().join(" ");
        Self { named: named.into(), remark: (!one_line.is_empty()).then(|| shortened(&one_line)) }
    }
}

/// The JSON from the first `{` of `text` to its last `}`.
fn json_within(text: &str) -> Option<Value> {
    let start = text.find('{')?;
    let end = text.rfind('}')?;
    serde_json::from_str(text.get(start..=end)?).ok()
}

/// The first line; or, if that is no answer, the only legal move that the text mentions.
fn move_in_words<'a>(game: &GameView, text: &'a str) -> &'a str {
    let first_line = text.lines().next().unwrap_or_default();
    if allowed_choice(game, first_line).is_some() {
        return first_line;
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-=".contains(c));
    let mut mentioned = words.filter_map(|word| Some((word, game.board.find_move(word)?)));
    let Some((word, first_move)) = mentioned.next() else { return first_line };
    if mentioned.all(|(_, other_move)| other_move == first_move) { word } else { first_line }
}

/// The legal move or the allowed declaration that `named` means.
fn allowed_choice(game: &GameView, named: &str) -> Option<Choice> {
    if let Some(legal) = game.board.find_listed(named) {
        return Some(Choice::Move(legal));
    }
    let declaration = match Declaration::find(named)? {
        // A model that offers a draw wants one, so it accepts or claims a draw if it can.
        Declaration::OfferDraw => game.draw_action(game.board.turn()),
        other => other,
    };
    allowed_declarations(game).contains(&declaration).then_some(Choice::Declare(declaration))
}

/// As much of `text` as fits in a note.
fn shortened(text: &str) -> String {
    text.chars().take(NOTE_CHARACTERS).collect()
}
