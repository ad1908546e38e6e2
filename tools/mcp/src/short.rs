//! `chess_move` and `chess_get_board`: the board protocol in two tools, with answers that do not grow with the game.

use chess::LEGEND;
use protocol::{Tool, short_tools};
use serde_json::{Map, Value, json};

use crate::Seat;

/// The members of the protocol's answers that these keep.
const KEPT: [&str; 17] = [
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

/// Calls one of them.
pub async fn call(seat: &Seat, name: &str, mut input: Map<String, Value>) -> Value {
    // Anything else stays in the input, and is refused there.
    let wait = input.get("wait").and_then(Value::as_bool).inspect(|_| drop(input.remove("wait"))) == Some(true);
    if let Some(remark) = input.remove("remark") {
        input.insert("note".into(), remark);
    }
    let answer = match name {
        "chess_move" => match seat.call("move_piece", input.into()).await {
            moved if wait && moved["statusCode"] == "MOVE_ACCEPTED" => seat.call("wait_for_turn", Value::Null).await,
            other => other,
        },
        _ => seat.call(if wait { "wait_for_turn" } else { "get_board" }, input.into()).await,
    };
    let next = match answer["phase"].as_str() {
        Some("AGENT_TURN") => "Call chess_move with one of markedMoves, and `wait` true.",
        Some("GAME_OVER") => "Tell the person the result.",
        Some("SIDE_CHOICE_REQUIRED") => "Give the person boardUrl, then call chess_get_board with `wait` true.",
        _ => "Call chess_get_board with `wait` true.",
    };
    let last = answer["history"].as_array().and_then(|history| history.last());
    let mut short = json!({"nextAction": next, "lastMove": last.map(|last| &last["san"]), "marks": LEGEND});
    KEPT.into_iter().for_each(|name| short[name] = answer[name].clone());
    short
}
