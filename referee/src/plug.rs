//! How the service shows a game of chess.

use chess::{Game, Intent, PLY, Reason};
use contract_lang::analysis::{Options, Settings};
use ledger::{Charter, Commit, Entry, Log};
use serde::{Deserialize, Serialize};
use service::{BackedMove, GameRoutes, Plug, Referee, Tallied};
use wire::chess::{FullStatus, Position, Ruling};

use crate::routes;

/// The plug that joins chess to the service.
#[derive(Clone, Copy, Debug)]
pub struct Chess;

/// Where a game stands at the end of an audit.
#[derive(Clone, Debug, Serialize)]
pub struct GameReport {
    /// `1-0`, `0-1`, `1/2-1/2`, or `*` if it goes on.
    pub result: String,
    /// Why it ended.
    pub reason: Option<Reason>,
    /// The moves that stand.
    pub plies: usize,
    /// The last position.
    pub fen: String,
}

impl Plug for Chess {
    type Game = Game;
    type Options = chess::Options;
    type Ruling = Ruling;
    type Summary = Position;
    type Status = FullStatus;
    type Outcome = GameReport;

    fn summary(game: &Game) -> Position {
        game.summary()
    }

    fn status(game: &Game, log: &Log<Game>) -> FullStatus {
        chess::status(game, log.deadline())
    }

    fn outcome(game: &Game) -> GameReport {
        GameReport {
            result: game.result(),
            reason: game.ending().map(|ending| ending.reason),
            plies: game.moves().len(),
            fen: game.board().fen(),
        }
    }

    fn routes() -> GameRoutes<Game> {
        routes::of_chess()
    }

    /// Whoever had the token for a table has allowed its games, and its guest has no token.
    fn is_called_for(referee: &Referee<Game>, charter: &Charter) -> bool {
        protocol::is_game_of_a_table(referee, charter)
    }

    fn tally(game: &Game, entry: &Entry) -> Tallied {
        let ruling = entry.ruling.as_ref().and_then(|ruling| Ruling::deserialize(ruling).ok()).unwrap_or_default();
        let mut tallied = Tallied::default();
        tallied.is_move = ruling.uci.is_some();
        // Only a takeback gives a new position without a move.
        tallied.takes_back = ruling.fen.is_some() && !tallied.is_move;
        tallied.backs = entry.envelope().and_then(|envelope| backed_move(game, &envelope.commit));
        tallied
    }

    fn review_goals(options: Options) -> Settings {
        wire::chess::game_settings(options)
    }
}

fn backed_move(game: &Game, commit: &Commit) -> Option<BackedMove> {
    let change = commit.change();
    // Anyone can send again a floating move from before a takeback. Its signers do not back it now.
    if commit.is_floating() && game.takebacks() > 0 && !game.has_present_takebacks(change) {
        return None;
    }
    let Ok(Some(Intent::Move { text, .. })) = Intent::of(change) else { return None };
    let ply = change.posted(PLY)?.as_u64()?;
    // A move that lost a race can be logged until its side's next commit. By then two more plies may stand.
    let next_ply = game.board().ply();
    Some(BackedMove::new(ply, text, next_ply.saturating_sub(3)..=next_ply + 1))
}
