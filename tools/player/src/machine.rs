//! A player that is a program.

use chess::Declaration;
use engine::{Uci, UciError, UciSettings};
use ledger::SecretKey;
use model::Model;
use parking_lot::Mutex;
use protocol::Game;
use shakmaty::{Color, Move, Position};

use crate::{Remote, Spec, language};

/// The refusals of a commit that another got in front of.
const OVERTAKEN: [&str; 2] = ["stale_parent", "game_over"];

/// Why a machine did not move. The game is as it was.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Referee(#[from] client::Error),
    #[error(transparent)]
    Uci(#[from] UciError),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error("the model gave no legal move in {} tries ({why})", language::TRIES)]
    NoMove { why: String },
}

/// Whether `error` says that the referee did not answer, be it to a machine or to anyone else.
pub fn referee_is_away(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(client::Error::Unreachable { .. }))
        || matches!(error.downcast_ref(), Some(Error::Referee(client::Error::Unreachable { .. })))
}

pub enum Choice {
    Move(Move),
    Declare(Declaration),
    /// What was given in the place of a move, in a game that counts such tries.
    Illegal(String),
}

enum Mind {
    Engine,
    /// An engine that has failed is started again for the next move.
    Uci(UciSettings, Mutex<Option<Uci>>),
    Model(Model),
}

/// The built-in engine, a UCI engine or a language model. It keeps nothing of a game, so one can play many.
pub struct Machine(Mind);

impl Machine {
    /// Makes it ready. A UCI engine is started now; a model is not asked anything yet.
    pub fn start(spec: &Spec) -> Result<Self, Error> {
        Ok(Self(match spec {
            Spec::Engine => Mind::Engine,
            Spec::Uci(uci) => Mind::Uci(uci.settings(), Mutex::new(Some(Uci::start(uci.settings())?))),
            Spec::Model(model) => Mind::Model(model.open(None)?),
        }))
    }

    /// What a charter calls it.
    pub fn name(&self) -> String {
        match &self.0 {
            Mind::Engine => "Engine".into(),
            Mind::Uci(settings, _) => settings.program.file_name().unwrap_or_default().to_string_lossy().into(),
            Mind::Model(model) => model.name().into(),
        }
    }

    /// Chooses for the side to move, and submits that unless the game has gone another way meanwhile. If it is `standing_in`
    /// for the player whom the charter names, its note says so.
    pub fn take_turn(&self, remote: &Remote, game: &Game, key: &SecretKey, standing_in: bool) -> Result<(), Error> {
        let side = game.board.turn();
        let Some((choice, remark)) = self.choose(game)? else { return Ok(()) };
        let said = standing_in
            .then(|| format!("Played by {}.", self.name()))
            .into_iter()
            .chain(remark)
            .collect::<Vec<_>>()
            .join(" ");
        let (now, note) = (remote.game(game.log)?, Some(&*said).filter(|said| !said.is_empty()));
        let same = |game: &Game| (game.sides[side].head, game.board.fen(), game.dispute.clone());
        if same(&now) != same(game) || !now.is_turn_of(side) || now.takeback_offers[!side] {
            return Ok(());
        }
        let is_try = matches!(choice, Choice::Illegal(_));
        let commit = match choice {
            Choice::Move(m) => now.draft_move(m, note),
            Choice::Declare(declaration) => now.draft_declaration(side, declaration, note),
            Choice::Illegal(text) => now.draft_try(&text),
        };
        match remote.client.submit(&commit.map_err(client::Error::from)?.signed_by([key])) {
            Err(client::Error::Refused(problem)) if OVERTAKEN.contains(&&*problem.code) => Ok(()),
            Err(client::Error::Refused(problem)) if is_try && problem.code == "illegal_move" => Ok(()),
            verdict => Ok(verdict.map(drop)?),
        }
    }

    fn choose(&self, game: &Game) -> Result<Option<(Choice, Option<String>)>, Error> {
        let chosen = match &self.0 {
            Mind::Model(model) => return language::choose(model, game).map(Some),
            Mind::Engine => engine::choose(&game.board),
            Mind::Uci(settings, running) => {
                let mut running = running.lock();
                let mut engine = running.take().map_or_else(|| Uci::start(settings.clone()), Ok)?;
                let chosen = engine.choose(&game.board, &game.board.position().legal_moves())?;
                *running = Some(engine);
                Some(chosen)
            }
        };
        Ok(chosen.map(|m| (Choice::Move(m), None)))
    }
}

impl Spec {
    /// Does what takes no thought, and says whether there was any such thing. A model decides about draws with its move.
    pub fn answer_offers(
        &self,
        remote: &Remote,
        game: &Game,
        side: Color,
        key: &SecretKey,
    ) -> Result<bool, client::Error> {
        let own =
            |declaration: &Declaration| *declaration == Declaration::AcceptTakeback || !matches!(self, Self::Model(_));
        let Some(declaration) = game.reflex(side).filter(own) else { return Ok(false) };
        remote.submit(&game.draft_declaration(side, declaration, None)?, std::slice::from_ref(key)).map(|_| true)
    }
}
