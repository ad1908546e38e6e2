//! The one shape that every answer has: a call's reply, and where everything stands.

use chess::{Board, Declaration, Ending, Intent, Reason, side_name, side_names, uci};
use serde_json::{Value, json};
use shakmaty::{Color, Move, Position};
use wire::ListedProposal;

use crate::game_view::{GameView, declaration_note_path, note_path, side_at};
use crate::proposal::is_plain;
use crate::reply::{Code, Reply};
use crate::scene::Scene;
use crate::table::{Chair, Table};
use crate::tools::VERSION;

const GUIDE: &str = "Before you move, look at every check, capture and threat, yours and then theirs. Ask what can take the \
                     piece where it lands, and what it stops defending. A pawn is worth 1, a knight or bishop 3, a rook 5, a queen 9.";

/// The answer that gives `reply` to the caller who sees `scene`.
pub fn answer(scene: &Scene<'_>, reply: &Reply) -> Value {
    let game = scene.game.as_ref();
    // Before there is a game, the answer shows the usual starting position.
    let usual_start = Board::default();
    let board = game.map_or(&usual_start, |game| &game.board);
    let ending = game.and_then(|game| game.ending);
    let is_running = game.is_some() && ending.is_none();
    json!({
        "protocolVersion": VERSION,
        "ok": reply.ok,
        "statusCode": reply.code,
        "message": reply.message,
        "rules": reply.rules,
        "nextAction": next_action(scene, reply),
        "evaluationGuide": GUIDE,
        "phase": scene.phase(),
        "sessionId": scene.session(),
        "fen": board.fen(),
        "board": board.diagram(),
        "turn": side_name(board.turn()),
        "inCheck": board.position().is_check(),
        "owners": {"white": owner(scene, Color::White), "black": owner(scene, Color::Black)},
        "yourSide": scene.side().map(side_name),
        "legalMoves": if is_running { legal_moves(board) } else { Vec::new() },
        "history": game.map(history).unwrap_or_default(),
        "isGameOver": ending.is_some(),
        "result": ending.map(|ending| ending.result),
        "reason": ending.map(|ending| ending.reason),
        "drawOffers": game.map(|game| side_names(game.draw_offers)).unwrap_or_default(),
        "takebackOffers": game.map(|game| side_names(game.takeback_offers)).unwrap_or_default(),
        "markedMoves": if is_running { board.marked_list() } else { String::new() },
        "canClaimDraw": ending.is_none() && Ending::claimable(board).is_some(),
        "moveSeconds": game.and_then(|game| game.options.move_seconds),
        "lastWords": game.and_then(last_words),
        "teamGame": scene.is_team(),
        "proposals": proposals(scene),
        "table": scene.table.as_ref().map(|table| described_table(scene, table)),
        "log": game.map(|game| game.log),
        "revision": scene.revision(),
    })
}

fn next_action(scene: &Scene<'_>, reply: &Reply) -> &'static str {
    match (reply.code, scene.phase()) {
        (Code::InvalidInput, _) => "Correct the input and call the tool again. Nothing has changed.",
        (Code::WaitAlreadyActive, _) => "Let the earlier wait_for_turn return.",
        (_, Code::SideChoiceRequired) => "Ask the person to open the board and choose a side, then call wait_for_turn.",
        (_, Code::GameOver) => "Tell the person the result. If they start another game, call wait_for_turn.",
        (_, Code::AgentTurn) if scene.is_team() => {
            "Call sign_proposal with one of proposals, or move_piece with one of legalMoves."
        }
        (_, Code::AgentTurn) => "Call move_piece with one entry of legalMoves, as it stands.",
        (Code::MoveRejected, _) if !reply.rules.is_empty() => {
            "Your signature is kept as a proposal for your teammates. Call wait_for_turn."
        }
        _ => "Call wait_for_turn.",
    }
}

/// Who plays `side`, or null if that is not known yet. Only a table says what kind of party a player is.
fn owner(scene: &Scene<'_>, side: Color) -> Value {
    let Some(name) = scene.name(side) else { return Value::Null };
    let kind = match scene.players(side) {
        Some([only]) => json!(only.kind),
        _ => json!("team"),
    };
    json!({"name": name, "kind": kind})
}

fn legal_moves(board: &Board) -> Vec<Value> {
    board.position().legal_moves().into_iter().map(|legal| described_move(board, legal)).collect()
}

/// A legal move, in the form that `move_piece` takes.
fn described_move(board: &Board, legal: Move) -> Value {
    // UCI is the two squares, and then the letter of a promotion: `e7e8q`.
    let text = uci(legal);
    let mut entry = json!({"from": text[..2], "to": text[2..4], "san": board.san(legal).to_string()});
    if legal.is_promotion() {
        entry["promotion"] = text[4..].into();
    }
    entry
}

fn history(game: &GameView) -> Vec<Value> {
    let entries = game.plies().map(|(ply, played, san)| {
        json!({
            "ply": ply,
            "side": side_name(side_at(ply)),
            "san": san.to_string(),
            "uci": uci(played),
            "note": game.note(ply),
        })
    });
    entries.collect()
}

/// The note that came with the named action which ended the game.
fn last_words(game: &GameView) -> Option<Value> {
    let declaration = match game.ending?.reason {
        Reason::Resignation => Declaration::Resign,
        Reason::Agreement => Declaration::AcceptDraw,
        Reason::Threefold | Reason::FiftyMoves => Declaration::ClaimDraw,
        _ => return None,
    };
    Color::ALL.into_iter().find_map(|side| {
        let note = game.sides[side].state.get(&declaration_note_path(declaration))?;
        Some(json!({"side": side_name(side), "note": note}))
    })
}

/// The open proposals of the caller's side.
fn proposals(scene: &Scene<'_>) -> Vec<Value> {
    let Some((game, side)) = scene.game_and_side() else { return Vec::new() };
    game.sides[side].proposals.iter().map(|proposal| described_proposal(scene, game, side, proposal)).collect()
}

fn described_proposal(scene: &Scene<'_>, game: &GameView, side: Color, proposal: &ListedProposal) -> Value {
    let envelope = &proposal.envelope;
    let commit = envelope.commit.packed();
    let change = commit.change();
    let mut proposed_move = None;
    let mut action = None;
    let mut note = note_path(game.board.ply());
    match Intent::of(change) {
        Ok(Some(Intent::Move { text, .. })) => proposed_move = game.board.legal_move(text),
        Ok(Some(Intent::Declare(declaration))) => {
            action = Some(declaration.name());
            note = declaration_note_path(declaration);
        }
        Ok(None) | Err(_) => {}
    }
    let state = &game.sides[side].state;
    let signers: Vec<_> = envelope.signatures.keys().filter_map(|key| state.name_of(&key.to_string())).collect();
    json!({
        "id": envelope.commit.id(),
        "move": proposed_move.map(|legal| described_move(&game.board, legal)),
        "action": action,
        "note": change.posted(&note),
        "actions": is_plain(envelope).then_some(change),
        "reads": proposal.reads,
        "expires": commit.expires(),
        "signers": signers,
        "missing": proposal.rules,
        "signedByYou": scene.has_signed(envelope),
        "signable": is_plain(envelope),
    })
}

fn described_table(scene: &Scene<'_>, table: &Table) -> Value {
    let occupant = |chair| {
        let party = table.party(chair)?;
        Some(json!({"name": party.shown_name(), "kind": party.kind, "you": scene.keys.contains(&party.key)}))
    };
    json!({
        "host": occupant(Chair::Host),
        "guest": occupant(Chair::Guest),
        "sideChosen": table.side_of(Chair::Host).is_some(),
    })
}
