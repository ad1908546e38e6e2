//! A player that is a program.

use chess::{Board, Declaration};
use engine::{Uci, UciError, UciSettings};
use ledger::SecretKey;
use model::Model;
use parking_lot::Mutex;
use protocol::GameView;
use shakmaty::{Color, Move, Position};

use crate::choice::{Choice, Decision};
use crate::error::Error;
use crate::language;
use crate::remote::Remote;
use crate::spec::Spec;

/// The codes with which a commit is refused because another one reached the referee first.
const OVERTAKEN: [&str; 2] = ["stale_parent", "game_over"];

/// The built-in engine, a UCI engine or a language model. It keeps nothing of a game, so one can play many.
pub struct Machine {
    chooser: Chooser,
}

enum Chooser {
    Engine,
    Uci(RestartingUci),
    Model(Model),
}

/// A UCI engine that, after it has failed, is started again for the next move.
struct RestartingUci {
    settings: UciSettings,
    running: Mutex<Option<Uci>>,
}

impl RestartingUci {
    fn start(settings: UciSettings) -> Result<Self, UciError> {
        let engine = Uci::start(settings.clone())?;
        Ok(Self { settings, running: Mutex::new(Some(engine)) })
    }

    fn choose(&self, board: &Board) -> Result<Move, UciError> {
        let mut running = self.running.lock();
        let mut engine = match running.take() {
            Some(engine) => engine,
            None => Uci::start(self.settings.clone())?,
        };
        let chosen = engine.choose(board, &board.position().legal_moves())?;
        // It is put back only if it has answered.
        *running = Some(engine);
        Ok(chosen)
    }
}

impl Machine {
    /// Makes it ready. A UCI engine is started now; a model is not asked anything yet.
    pub fn start(spec: &Spec) -> Result<Self, Error> {
        let chooser = match spec {
            Spec::Engine => Chooser::Engine,
            Spec::Uci(uci) => Chooser::Uci(RestartingUci::start(uci.settings())?),
            Spec::Model(model) => Chooser::Model(model.open(None)?),
        };
        Ok(Self { chooser })
    }

    /// What a charter calls it.
    pub fn name(&self) -> String {
        match &self.chooser {
            Chooser::Engine => "Engine".into(),
            Chooser::Uci(uci) => uci.settings.program.file_name().unwrap_or_default().to_string_lossy().into(),
            Chooser::Model(model) => model.name().into(),
        }
    }

    /// Chooses for the side to move, and submits that unless the game has gone another way meanwhile. If it is
    /// `standing_in` for the player whom the charter names, its note says so.
    pub fn take_turn(&self, remote: &Remote, game: &GameView, key: &SecretKey, standing_in: bool) -> Result<(), Error> {
        let side = game.board.turn();
        let Some(Decision { choice, remark }) = self.decide(game)? else { return Ok(()) };
        let now = remote.game(game.log)?;
        // An offer of a takeback is answered before any move is made.
        if !is_same_turn(game, &now) || now.takeback_offers[!side] {
            return Ok(());
        }
        let note = self.note(remark, standing_in);
        let draft = match &choice {
            Choice::Move(legal) => now.draft_move(*legal, note.as_deref()),
            Choice::Declare(declaration) => now.draft_declaration(side, *declaration, note.as_deref()),
            Choice::Illegal(text) => now.draft_try(text),
        };
        let commit = draft.map_err(client::Error::from)?;
        let is_illegal_try = matches!(choice, Choice::Illegal(_));
        match remote.client.submit(&commit.signed_by([key])) {
            Ok(_) => Ok(()),
            Err(client::Error::Refused(problem)) if OVERTAKEN.contains(&problem.code.as_str()) => Ok(()),
            Err(client::Error::Refused(problem)) if is_illegal_try && problem.code == "illegal_move" => Ok(()),
            Err(other) => Err(other.into()),
        }
    }

    /// What to do with the turn. The built-in engine gives `None` if there is no legal move.
    fn decide(&self, game: &GameView) -> Result<Option<Decision>, Error> {
        let chosen = match &self.chooser {
            Chooser::Model(model) => return language::decide(model, game).map(Some),
            Chooser::Engine => engine::choose(&game.board),
            Chooser::Uci(uci) => Some(uci.choose(&game.board)?),
        };
        Ok(chosen.map(|legal| Decision::without_remark(Choice::Move(legal))))
    }

    fn note(&self, remark: Option<String>, standing_in: bool) -> Option<String> {
        if !standing_in {
            return remark;
        }
        let credit = format!("Played by {}.", self.name());
        match remark {
            Some(remark) => Some(format!("{credit} {remark}")),
            None => Some(credit),
        }
    }
}

/// Whether the side that was to move `before` still is `now`, in the same position and with nothing done since.
fn is_same_turn(before: &GameView, now: &GameView) -> bool {
    let side = before.board.turn();
    now.is_turn_of(side)
        && now.sides[side].head == before.sides[side].head
        && now.board.fen() == before.board.fen()
        && now.dispute == before.dispute
}

impl Spec {
    /// Grants a takeback or takes a draw, as [`GameView::reflex`] says, and tells whether it sent anything. A model
    /// only grants takebacks here, since it decides about draws with its move.
    pub fn answer_offers(
        &self,
        remote: &Remote,
        game: &GameView,
        side: Color,
        key: &SecretKey,
    ) -> Result<bool, client::Error> {
        let Some(declaration) = game.reflex(side) else { return Ok(false) };
        if matches!(self, Self::Model(_)) && declaration != Declaration::AcceptTakeback {
            return Ok(false);
        }
        let commit = game.draft_declaration(side, declaration, None)?;
        remote.submit(&commit, std::slice::from_ref(key))?;
        Ok(true)
    }
}
