//! The game's verdict on a commit, which is how chess plugs into a ledger.

use contract_lang::Change;
use ledger::{Charter, Foul, Rejection};
use serde_json::{Value, json};
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Move, Position};
use wire::chess::Reason;
use wording::quoted;

use super::Game;
use crate::board::uci;
use crate::ending::Ending;
use crate::intent::{self, Declaration, Intent, TAKEBACKS};
use crate::objection::Objection;
use crate::options::Options;
use crate::play::{Event, Play};
use crate::sides::side_name;

impl ledger::Game for Game {
    type Play = Play;

    const SNAPSHOT_TAG: &str = env!("SOURCE_HASH");

    fn footprint(&self) -> usize {
        // A board has up to 150 earlier positions, since a game ends after 75 moves with no capture or pawn move.
        size_of_val(self.moves()) + self.moves().len().min(150) * size_of::<(shakmaty::Chess, Move)>()
    }

    fn start(options: &Value, charter: &Charter) -> Result<Self, Rejection> {
        let (options, penalties) = Options::from_json(options, charter.version())?;
        if !charter.founders().keys().eq(["black", "white"]) {
            return Err(Rejection::malformed("contracts", "a game has exactly the contracts `white` and `black`"));
        }
        let mut game = Self::new(options)?;
        game.standing.penalties = penalties;
        Ok(game)
    }

    fn ended(&self) -> Option<Foul> {
        let ending = self.ending()?;
        Some(self.foul("game_over", format!("the game has ended, {ending}; create a new log to play again")))
    }

    fn judge(&self, contract: &str, change: &Change) -> Result<Option<Play>, Foul> {
        let side = side_of(contract);
        if side != self.board.turn() && intent::is_move(change) {
            return Err(self.foul("wrong_turn", format!("it is {}'s turn; wait for that move", side_name(!side))));
        }
        self.judge_change(side, change).map_err(|objection| self.foul("illegal_move", objection.to_string()))
    }

    /// If the charter limits illegal moves, each different one by the side to move is counted.
    fn penalty(&self, contract: &str, change: &Change) -> Option<Play> {
        let max_illegal = self.options().max_illegal?;
        let side = side_of(contract);
        if side != self.board.turn() || !intent::is_move(change) {
            return None;
        }
        let fingerprint = intent::fingerprint(change);
        if self.standing.illegal.contains(&fingerprint) {
            return None;
        }
        let cause = match self.judge_change(side, change) {
            Err(objection) => objection.cause,
            Ok(_) => String::new(),
        };
        let tries = self.standing.illegal.len() as u64 + 1;
        let ending = if self.penalties().illegal_loses {
            Ending::loss(side, Reason::Unfinished)
        } else {
            Ending::draw(Reason::Unfinished)
        };
        Some(Play { event: Event::IllegalTry { fingerprint, cause }, ending: (tries >= max_illegal).then_some(ending) })
    }

    /// A takeback brings back a ply and its position. It must not bring back the moves that lost there.
    fn judge_floating(&self, contract: &str, change: &Change) -> Result<Option<Play>, Foul> {
        let play = self.judge(contract, change)?;
        if intent::is_move(change) && self.takebacks() > 0 && !self.has_present_takebacks(change) {
            let detail = format!(
                "a floating move must post {} at {TAKEBACKS}, the number of takebacks so far; draft it again",
                self.takebacks()
            );
            return Err(self.foul("illegal_move", detail));
        }
        Ok(play)
    }

    fn floating_penalty(&self, contract: &str, change: &Change) -> Option<Play> {
        let is_for_now = self.board.check_turn(change).is_ok() && self.has_present_takebacks(change);
        if is_for_now { self.penalty(contract, change) } else { None }
    }

    fn deadline(&self, founded: u64) -> Option<(u64, Play)> {
        if self.ending().is_some() {
            return None;
        }
        let allowed_milliseconds = self.options().move_seconds?.saturating_mul(1000);
        let clock_started = founded.max(self.standing.last_move_time);
        let side = self.board.turn();
        let is_draw = self.penalties().forfeit_needs_mate && self.board.position().has_insufficient_material(!side);
        let ending = if is_draw { Ending::draw(Reason::Forfeit) } else { Ending::loss(side, Reason::Forfeit) };
        Some((clock_started.saturating_add(allowed_milliseconds), Play::ending(ending)))
    }

    fn ruling(play: &Play) -> Option<Value> {
        play.ruling().map(|ruling| json!(ruling))
    }

    fn apply(&mut self, play: Play, time: u64) {
        self.carry_out(play, time);
    }
}

/// A game has only the two contracts, so whichever is not White's is Black's.
fn side_of(contract: &str) -> Color {
    Color::from_white(contract == side_name(Color::White))
}

impl Game {
    /// Whether `change` gives the number of takebacks so far. To post none is to say that there has been none.
    pub fn has_present_takebacks(&self, change: &Change) -> bool {
        change.posted(TAKEBACKS).map_or(self.takebacks() == 0, |posted| *posted == self.takebacks())
    }

    fn foul(&self, code: &'static str, detail: String) -> Foul {
        Foul { code, detail, position: self.position() }
    }

    /// What `change` does to the game. It does nothing if it holds neither a move nor a named action.
    fn judge_change(&self, side: Color, change: &Change) -> Result<Option<Play>, Objection> {
        let Some(intent) = Intent::read(change)? else { return Ok(None) };
        self.board.check_turn(change)?;
        let play = match intent {
            Intent::Move { agent, text } => self.judge_move(agent, text)?,
            Intent::Declare(declaration) => self.judge_declaration(side, declaration)?,
        };
        Ok(Some(play))
    }

    fn judge_move(&self, agent: &str, text: &str) -> Result<Play, Objection> {
        let Some(played) = self.board.legal_move(text) else { return Err(self.objection_to_move(text)) };
        let owner = self.board.mover(played).to_string();
        if owner != agent {
            let cause = format!("{text} is {owner}'s move, not that of {}", quoted(agent));
            return Err(Objection::with_advice(cause, format!("post it at /moves/{owner}.text")));
        }
        let mut after = self.board.clone();
        after.play(played);
        let is_last_ply = self.options().max_plies.is_some_and(|last| self.board.ply() >= last);
        let ending = match Ending::automatic(&after) {
            None if is_last_ply => Some(Ending::adjudicated(&after)),
            automatic => automatic,
        };
        let event = Event::Move { played, san: self.board.san(played), after: Box::new(after) };
        Ok(Play { event, ending })
    }

    /// What is wrong with a text that is not a legal move in plain UCI.
    fn objection_to_move(&self, text: &str) -> Objection {
        match self.misspelled_move(text) {
            Some(meant) => {
                Objection::with_advice("a move has one spelling", format!("write {} as `{}`", quoted(text), uci(meant)))
            }
            None => Objection::with_advice(
                format!("{} is not a legal move here", quoted(text)),
                "the log's status lists those that are",
            ),
        }
    }

    /// The legal move that `text` means in SAN, or in a looser UCI than a commit may use.
    fn misspelled_move(&self, text: &str) -> Option<Move> {
        let position = self.board.position();
        if let Ok(written) = text.to_lowercase().parse::<UciMove>()
            && let Ok(meant) = written.to_move(position)
        {
            return Some(meant);
        }
        let written: SanPlus = text.parse().ok()?;
        written.san.to_move(position).ok()
    }

    fn judge_declaration(&self, side: Color, declaration: Declaration) -> Result<Play, Objection> {
        match declaration {
            Declaration::Resign => Ok(Play::ending(Ending::loss(side, Reason::Resignation))),
            Declaration::OfferDraw => Ok(Play::continuing(Event::OfferDraw(side))),
            Declaration::AcceptDraw => self.accept_draw(side),
            Declaration::ClaimDraw => self.claim_draw(side),
            Declaration::OfferTakeback => self.offer_takeback(side),
            Declaration::AcceptTakeback => self.accept_takeback(side),
        }
    }

    fn accept_draw(&self, side: Color) -> Result<Play, Objection> {
        if !self.draw_offers()[!side] {
            let cause = format!("{} has no offer of a draw standing", side_name(!side));
            return Err(Objection::with_advice(cause, "use OFFER_DRAW"));
        }
        Ok(Play::ending(Ending::draw(Reason::Agreement)))
    }

    fn claim_draw(&self, side: Color) -> Result<Play, Objection> {
        if side != self.board.turn() {
            return Err(Objection::new("only the side to move can claim a draw"));
        }
        let Some(ending) = Ending::claimable(&self.board) else {
            let cause = "a draw can be claimed when the position has stood three times, or after fifty quiet moves";
            return Err(Objection::with_advice(cause, "use OFFER_DRAW"));
        };
        Ok(Play::ending(ending))
    }

    fn offer_takeback(&self, side: Color) -> Result<Play, Objection> {
        if self.moves_before_last_of(side).is_none() {
            return Err(Objection::new(format!("{} has no move to take back", side_name(side))));
        }
        Ok(Play::continuing(Event::OfferTakeback(side)))
    }

    /// Takes back the other side's last move, and any reply to it.
    fn accept_takeback(&self, side: Color) -> Result<Play, Objection> {
        let other = !side;
        let kept = match self.moves_before_last_of(other) {
            Some(kept) if self.takeback_offers()[other] => kept,
            _ => return Err(Objection::new(format!("{} has no offer of a takeback standing", side_name(other)))),
        };
        let mut after = self.start.clone();
        for (played, _) in &self.moves[..kept] {
            after.play(*played);
        }
        Ok(Play::continuing(Event::Takeback { kept, after: Box::new(after) }))
    }

    /// How many moves came before the last one of `side`, or `None` if it has made none.
    fn moves_before_last_of(&self, side: Color) -> Option<usize> {
        let moves_ago = if side == self.board.turn() { 2 } else { 1 };
        self.moves.len().checked_sub(moves_ago)
    }
}
