//! What pulls an agent off the plan.

use chess::{Agent as Piece, Board, value};
use shakmaty::{Move, Position, Role, Square};

/// Why an agent wants a move of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It was to move, and has forgotten where.
    Amnesia,
    /// It is threatened.
    Panic,
    /// It has the most valuable capture.
    Greed,
    /// It wants its team to lose.
    Sabotage,
    /// It has thought for itself.
    Opinion,
}

impl Cause {
    /// In one word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Amnesia => "amnesia",
            Self::Panic => "panic",
            Self::Greed => "greed",
            Self::Sabotage => "sabotage",
            Self::Opinion => "dissent",
        }
    }

    /// What an agent says of the move `san`.
    pub(crate) fn excuse(self, san: &str) -> String {
        match self {
            Self::Amnesia => format!("My move, wasn't it? {san}, I think."),
            Self::Panic => format!("I am under attack, and I am not waiting. {san}!"),
            Self::Greed => format!("There is something to take, and I can reach it. {san}!"),
            Self::Sabotage => format!("Forget the plan. {san}."),
            Self::Opinion => format!("I make {san} the better move."),
        }
    }
}

/// A move that an agent would rather make than sign the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Urge {
    /// One of its own legal moves.
    pub wish: Move,
    /// Why it wants that move.
    pub cause: Cause,
}

/// Those of `moves` that `piece` makes.
pub fn own(board: &Board, moves: &[Move], piece: Piece) -> Vec<Move> {
    moves.iter().copied().filter(|m| board.mover(*m) == piece).collect()
}

/// Whether the piece on `square` is attacked and undefended, or is attacked by a cheaper piece. A king is never
/// threatened in this sense, and never counts as cheaper.
fn is_threatened(board: &Board, square: Square) -> bool {
    let pieces = board.position().board();
    let side = board.turn();
    let worth = |square| pieces.role_at(square).filter(|role| *role != Role::King).map(value);
    let Some(own_worth) = worth(square) else { return false };
    let attackers = pieces.attacks_to(square, !side, pieces.occupied());
    let defenders = pieces.attacks_to(square, side, pieces.occupied());
    let is_hanging = attackers.any() && defenders.is_empty();
    is_hanging || attackers.into_iter().filter_map(worth).any(|their_worth| their_worth < own_worth)
}

/// One of the threatened pieces that have a legal move, at random.
fn threatened_piece(board: &Board, legal: &[Move], rng: &mut fastrand::Rng) -> Option<Piece> {
    let mut squares: Vec<Square> = legal.iter().filter_map(|m| m.from()).collect();
    squares.sort_unstable();
    squares.dedup();
    squares.retain(|square| is_threatened(board, *square));
    board.agent_at(rng.choice(squares)?)
}

/// One of the moves that capture the most valuable piece, at random.
fn richest_capture(legal: &[Move], rng: &mut fastrand::Rng) -> Option<Move> {
    let gain = |m: &Move| m.capture().map(value);
    let most = legal.iter().filter_map(gain).max();
    let captures: Vec<Move> = legal.iter().copied().filter(|m| m.is_capture() && gain(m) == most).collect();
    rng.choice(captures)
}

/// The urges that strike a team in one try at `plan`.
///
/// Each fault has one piece that it can strike, and does so with the chance in `rates` times that piece's `scale`. A piece
/// has one urge at most, and never for the plan.
pub fn urges(
    board: &Board,
    plan: Move,
    rates: [f64; 3],
    scale: impl Fn(Piece) -> f64,
    rng: &mut fastrand::Rng,
) -> Vec<Urge> {
    let legal = board.position().legal_moves();
    let threatened = threatened_piece(board, &legal, rng);
    let capture = richest_capture(&legal, rng);
    let [amnesia, panic, greed] = rates;
    let faults = [
        (Cause::Amnesia, amnesia, Some(board.mover(plan))),
        (Cause::Panic, panic, threatened),
        (Cause::Greed, greed, capture.map(|m| board.mover(m))),
    ];

    let mut urges: Vec<Urge> = Vec::new();
    for (cause, rate, victim) in faults {
        let Some(piece) = victim else { continue };
        let strikes = rng.f64() < rate * scale(piece);
        if !strikes {
            continue;
        }
        let moves = own(board, &legal, piece);
        let wish = match cause {
            Cause::Amnesia => rng.choice(moves.into_iter().filter(|m| *m != plan).collect::<Vec<_>>()),
            Cause::Panic => engine::best(board.position(), &moves),
            _ => capture,
        };
        let has_an_urge = urges.iter().any(|urge| board.mover(urge.wish) == piece);
        if let Some(wish) = wish
            && wish != plan
            && !has_an_urge
        {
            urges.push(Urge { wish, cause });
        }
    }
    urges
}

#[cfg(test)]
mod tests {
    use chess::uci;

    use super::*;

    #[test]
    fn each_fault_strikes_its_piece_at_its_rate() {
        // The knight on c3 is attacked by a pawn, and the rook can take the queen.
        let board = Board::from_fen("4k3/7q/8/8/1p6/2N5/1P4P1/6KR w - - 0 1").unwrap();
        let plan = board.legal_move("g2g3").unwrap();
        let rng = &mut fastrand::Rng::with_seed(1);
        let all: Vec<Urge> = (0..4000).flat_map(|_| urges(&board, plan, [0.1, 0.2, 0.4], |_| 0.5, rng)).collect();
        for (cause, start, expected) in
            [(Cause::Amnesia, "g2g4", 200), (Cause::Panic, "c3", 400), (Cause::Greed, "h1h7", 800)]
        {
            let struck: Vec<_> = all.iter().filter(|urge| urge.cause == cause).collect();
            assert!(struck.iter().all(|urge| uci(urge.wish).starts_with(start)), "{cause:?}");
            assert!(struck.len().abs_diff(expected) < expected / 6, "{cause:?} {}", struck.len());
        }
    }

    #[test]
    fn a_defended_piece_fears_only_a_cheaper_one() {
        let board = Board::from_fen("3r2k1/8/8/8/1p1B4/2N5/1P5r/3RK3 w - - 0 1").unwrap();
        let fears = |square| is_threatened(&board, square);
        assert_eq!([Square::C3, Square::D4, Square::B2].map(fears), [true, false, true]);
    }
}
