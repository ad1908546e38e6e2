//! A game as the documents of the HTTP interface show it.

use contract_lang::limits::MAX_INTEGER;
use shakmaty::Position;
use wire::chess::{FullStatus, GameStatus, LegalMove};

use crate::board::{Board, uci};
use crate::game::Game;
use crate::sides::{side_name, side_names};

/// What a log's status says of `game`. `deadline` is the log's, since only the log knows when the clock started.
pub fn status(game: &Game, deadline: Option<u64>) -> FullStatus {
    let board = game.board();
    let play = GameStatus {
        fen: board.fen(),
        ply: board.ply(),
        turn: side_name(board.turn()).to_owned(),
        result: game.result(),
        reason: game.ending().map(|ending| ending.reason.to_string()),
        legal: if game.ending().is_none() { legal_moves(board) } else { Vec::new() },
        moves: game.moves().iter().map(|(_, san)| san.to_string()).collect(),
        draw_offers: side_names(game.draw_offers()),
        takeback_offers: side_names(game.takeback_offers()),
        deadline: deadline.map(|time| time.min(MAX_INTEGER.unsigned_abs())),
        options: game.penalties().add_to(game.options().to_json()),
    };
    FullStatus { play, dispute: game.dispute(), takebacks: game.takebacks() }
}

/// The legal moves on `board`, as a status lists them.
pub fn legal_moves(board: &Board) -> Vec<LegalMove> {
    let listed =
        |legal| LegalMove { uci: uci(legal), san: board.san(legal).to_string(), agent: board.mover(legal).to_string() };
    board.position().legal_moves().into_iter().map(listed).collect()
}
