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
    let wait = take_wait(&mut input);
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

/// Takes `wait` out of the input. A `wait` that is not a boolean is left there, for the protocol to refuse.
fn take_wait(input: &mut Map<String, Value>) -> bool {
    let Some(wait) = input.get("wait").and_then(Value::as_bool) else { return false };
    input.remove("wait");
    wait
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
