//! The one shape that every answer has.

use contract_lang::Refusal;
use contract_lang::analysis::Review;
use ledger::Envelope;
use serde::Serialize;
use serde_json::{Value, json};
use shakmaty::{ByColor, Color, Move, Position};

use super::game_view::note_path;
use super::{Game, Scene, VERSION};
use chess::side_names as sides;
use chess::{Board, Ending, Intent, side_name, uci};

const GUIDE: &str = "Before you move, look at every check, capture and threat, yours and then theirs. Ask what can take the \
                     piece where it lands, and what it stops defending. A pawn is worth 1, a knight or bishop 3, a rook 5, a queen 9.";

/// An answer's `statusCode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Joined,
    BoardState,
    SideChoiceRequired,
    WaitingForHuman,
    AgentTurn,
    MoveAccepted,
    WaitTimeout,
    WaitAlreadyActive,
    SessionReset,
    GameOver,
    InvalidInput,
    SideUnassigned,
    WrongTurn,
    IllegalMove,
    MoveRejected,
}

/// What a call has to say, besides where things stand.
pub struct Reply {
    ok: bool,
    code: Code,
    message: String,
    rules: Vec<Refusal>,
}

impl Reply {
    pub fn success(code: Code, message: impl std::fmt::Display) -> Self {
        Self { ok: true, code, message: message.to_string(), rules: Vec::new() }
    }

    pub fn error(code: Code, message: impl std::fmt::Display) -> Self {
        Self { ok: false, ..Self::success(code, message) }
    }

    /// What the referee's refusal of a commit comes to.
    pub fn refused(problem: &Value) -> Self {
        let code = match problem["code"].as_str() {
            Some("wrong_turn") => Code::WrongTurn,
            Some("illegal_move") => Code::IllegalMove,
            Some("game_over") => Code::GameOver,
            _ => Code::MoveRejected,
        };
        let rules = serde_json::from_value(problem["rules"].clone()).unwrap_or_default();
        Self { rules, ..Self::error(code, problem["detail"].as_str().unwrap_or("the referee refused it")) }
    }
}

fn described(board: &Board, m: Move) -> Value {
    let text = uci(m);
    let mut entry = json!({"from": text[..2], "to": text[2..4], "san": board.san(m).to_string()});
    if m.is_promotion() {
        entry["promotion"] = text[4..].into();
    }
    entry
}

/// Whether a proposal is a move or a declaration, with at most a note. Nothing else may be signed unread.
pub fn is_plain(envelope: &Envelope) -> bool {
    let change = envelope.commit.change();
    let usual = |path: &contract_lang::Path| ["/moves", "/turn", "/notes"].iter().any(|root| path.is_under(root));
    !Review::is_due(change) && change.paths().all(usual) && matches!(Intent::of(change), Ok(Some(_)))
}

impl Scene<'_> {
    /// Whose turn it is, as the caller sees it. Having signed the team's latest proposal, it is waiting.
    pub(super) fn phase(&self) -> Code {
        match (&self.game, self.side()) {
            (None, _) => Code::SideChoiceRequired,
            (Some(game), _) if game.ending.is_some() => Code::GameOver,
            (Some(game), Some(side)) if side == game.board.turn() && game.is_founded(side) => {
                let latest = game.sides[side].proposals.iter().rfind(|proposal| is_plain(&proposal.envelope));
                if latest.is_some_and(|proposal| self.has_signed(&proposal.envelope)) {
                    Code::WaitingForHuman
                } else {
                    Code::AgentTurn
                }
            }
            _ => Code::WaitingForHuman,
        }
    }

    fn next_action(&self, reply: &Reply) -> &'static str {
        match (reply.code, self.phase()) {
            (Code::InvalidInput, _) => "Correct the input and call the tool again. Nothing has changed.",
            (Code::WaitAlreadyActive, _) => "Let the earlier wait_for_turn return.",
            (_, Code::SideChoiceRequired) => {
                "Ask the person to open the board and choose a side, then call wait_for_turn."
            }
            (_, Code::GameOver) => "Tell the person the result. If they start another game, call wait_for_turn.",
            (_, Code::AgentTurn) if self.is_team() => {
                "Call sign_proposal with one of proposals, or move_piece with one of legalMoves."
            }
            (_, Code::AgentTurn) => "Call move_piece with one entry of legalMoves, as it stands.",
            (Code::MoveRejected, _) if !reply.rules.is_empty() => {
                "Your signature is kept as a proposal for your teammates. Call wait_for_turn."
            }
            _ => "Call wait_for_turn.",
        }
    }

    fn owner(&self, side: Color) -> Value {
        let parties = self.players.as_ref().map(|(players, _)| &players[side]);
        let kind = parties.and_then(|parties| if let [one] = &parties[..] { Some(json!(one.kind)) } else { None });
        json!(self.name(side).map(|name| json!({"name": name, "kind": kind.unwrap_or("team".into())})))
    }

    fn proposals(&self, game: &Game, side: Color) -> Value {
        let state = &game.sides[side].state;
        let one = |wire::Proposal { envelope, rules: missing, .. }: &wire::Proposal| {
            let (change, plain) = (envelope.commit.change(), is_plain(envelope));
            let (wish, action) = match Intent::of(change).ok().flatten() {
                Some(Intent::Move { text, .. }) => {
                    (game.board.legal_move(text).map(|m| described(&game.board, m)), None)
                }
                Some(Intent::Declare(declaration)) => (None, Some(declaration.name())),
                None => (None, None),
            };
            let signers: Vec<_> =
                envelope.signatures.keys().filter_map(|key| state.name_of(&key.to_string())).collect();
            json!({
                "id": envelope.commit.id(), "move": wish, "action": action, "note": change.posted(&note_path(game.board.ply())),
                "signers": signers, "missing": missing, "signedByYou": self.has_signed(envelope), "signable": plain,
            })
        };
        game.sides[side].proposals.iter().map(one).collect()
    }

    pub(super) fn answer(&self, reply: &Reply) -> Value {
        let (start, game) = (Board::default(), self.game.as_ref());
        let (board, ending) = (game.map_or(&start, |game| &game.board), game.and_then(|game| game.ending));
        let running = game.is_some() && ending.is_none();
        let legal = board.position().legal_moves().into_iter().filter(|_| running);
        let offers = |offers: fn(&Game) -> ByColor<bool>| sides(game.map(offers).unwrap_or_default());
        let history = game.into_iter().flat_map(|game| {
            game.plies().map(|(ply, m, san)| {
                let side = side_name(Color::from_white(ply % 2 == 1));
                json!({"ply": ply, "side": side, "san": san.to_string(), "uci": uci(m), "note": game.note(ply)})
            })
        });
        let chairs = self.table.as_ref().map(|table| {
            let seen = |chair| table.party(chair).map(|party| json!({"name": party.shown_name(), "kind": party.kind, "you": self.keys.contains(&party.key)}));
            json!({"host": seen(0), "guest": seen(1), "sideChosen": table.side_of(0).is_some()})
        });
        json!({
            "protocolVersion": VERSION, "ok": reply.ok, "statusCode": reply.code, "message": reply.message, "rules": reply.rules,
            "nextAction": self.next_action(reply), "evaluationGuide": GUIDE, "phase": self.phase(), "sessionId": self.session(),
            "fen": board.fen(), "board": board.diagram(), "turn": side_name(board.turn()), "inCheck": board.position().is_check(),
            "owners": {"white": self.owner(Color::White), "black": self.owner(Color::Black)}, "yourSide": self.side().map(side_name),
            "legalMoves": legal.map(|m| described(board, m)).collect::<Value>(), "history": history.collect::<Value>(),
            "isGameOver": ending.is_some(), "result": ending.map(|ending| ending.result), "reason": ending.map(|ending| ending.reason),
            "drawOffers": offers(|game| game.draw_offers), "takebackOffers": offers(|game| game.takeback_offers),
            "markedMoves": if running { board.marked_list() } else { String::new() }, "canClaimDraw": ending.is_none() && Ending::claimable(board).is_some(),
            "teamGame": self.is_team(), "proposals": self.seat().map_or(json!([]), |(game, side)| self.proposals(game, side)),
            "table": chairs, "log": game.map(|game| game.log), "revision": self.revision(),
        })
    }

    /// Changes whenever anything in an answer may have.
    pub(super) fn revision(&self) -> String {
        self.sizes().iter().map(|(_, size)| size.to_string()).collect::<Vec<_>>().join(".")
    }
}
