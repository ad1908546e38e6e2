//! `chess_move` and `chess_get_board`: the board protocol in two tools, with answers that do not grow with the game.

use chess::LEGEND;
use protocol::{Tool, short_tools};
use serde_json::{Map, Value, json};

use crate::seat::Seat;

/// The members of the protocol's answers that a short answer keeps.
const KEPT_MEMBERS: [&str; 17] = [
    "ok",
    "statusCode",
    "message",
    "rules",
    "phase",
    "board",
    "fen",
    "turn",
    "yourSide",
    "inCheck",
    "markedMoves",
    "drawOffers",
    "canClaimDraw",
    "isGameOver",
    "result",
    "reason",
    "boardUrl",
];

/// The two tools. Here each can wait for the turn too, so that a move and its reply are one call.
pub fn tools() -> [Tool; 2] {
    short_tools().map(|mut tool| {
        tool.input_schema["properties"]["wait"] =
            json!({"type": "boolean", "description": "Answer only when it is your turn, or after 25 seconds"});
        tool
    })
}

/// Calls one of the two tools.
pub async fn call(seat: &Seat, name: &str, mut input: Map<String, Value>) -> Value {
    let Some(wait) = flag(input.remove("wait").unwrap_or_default()) else {
        let mut refusal = shorten(&seat.call("get_board", Value::Null).await);
        refusal["ok"] = false.into();
        refusal["statusCode"] = "INVALID_INPUT".into();
        refusal["message"] = "`wait` is true or false. Nothing has changed".into();
        return refusal;
    };
    // What these tools call a remark, the protocol calls a note.
    if let Some(remark) = input.remove("remark") {
        input.insert("note".into(), remark);
    }
    let answer = if name == "chess_move" {
        let moved = seat.call("move_piece", input.into()).await;
        if wait && moved["statusCode"] == "MOVE_ACCEPTED" {
            seat.call("wait_for_turn", Value::Null).await
        } else {
            moved
        }
    } else if wait {
        seat.call("wait_for_turn", input.into()).await
    } else {
        seat.call("get_board", input.into()).await
    };
    shorten(&answer)
}

/// The value of a flag. Models send one that they do not use as null, and some clients send every value as text.
fn flag(given: Value) -> Option<bool> {
    match given {
        Value::Null => Some(false),
        Value::Bool(flag) => Some(flag),
        Value::String(text) => text.trim().to_lowercase().parse().ok(),
        _ => None,
    }
}

fn shorten(answer: &Value) -> Value {
    let next_action = match answer["phase"].as_str() {
        Some("AGENT_TURN") => "Call chess_move with one of markedMoves, and `wait` true.",
        Some("GAME_OVER") => "Tell the person the result.",
        Some("SIDE_CHOICE_REQUIRED") => "Give the person boardUrl, then call chess_get_board with `wait` true.",
        _ => "Call chess_get_board with `wait` true.",
    };
    let last_move = answer["history"].as_array().and_then(|history| history.last()).map(|last| &last["san"]);
    let mut short = json!({"nextAction": next_action, "lastMove": last_move, "marks": LEGEND});
    for name in KEPT_MEMBERS {
        short[name] = answer[name].clone();
    }
    short
}
