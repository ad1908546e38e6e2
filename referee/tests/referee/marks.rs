//! The marked list, and the reading of a move from it.

use referee::chess::{Board, Options};

fn board(fen: &str) -> Board {
    Options { fen: Some(fen.into()), ..Options::default() }.start().unwrap()
}

#[track_caller]
fn lists(fen: &str, wanted: &str) {
    let listed: Vec<_> = board(fen).marked_moves().iter().map(ToString::to_string).collect();
    assert!(listed.iter().any(|marked| marked == wanted), "no {wanted} in {listed:?}");
}

#[test]
fn a_mark_says_what_becomes_of_the_piece() {
    let scandinavian = "rnbqkbnr/ppp1pppp/8/3p4/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2";
    for marked in ["● Nf3", "○ exd5(p)", "● Bb5+", "◐ c4", "○ Ba6"] {
        lists(scandinavian, marked);
    }
}

#[test]
fn a_pinned_piece_neither_takes_nor_takes_back() {
    lists("4k3/4n3/8/8/8/8/8/K2QR3 w - - 0 1", "● Qd5");
    lists("5k2/4n3/8/8/8/8/8/K2QR3 w - - 0 1", "○ Qd5");
    lists("4r2k/8/8/2p5/8/8/3PN3/5K2 w - - 0 1", "◐ d4");
    lists("4r2k/8/8/2p5/8/8/3PN3/4K3 w - - 0 1", "○ d4");
}

#[test]
fn a_king_does_not_take_what_is_guarded() {
    lists("4k3/8/8/8/2B5/5Q2/8/K7 w - - 0 1", "● Qf7+");
    lists("4k3/8/8/8/8/5Q2/8/K7 w - - 0 1", "○ Qf7+");
}

#[test]
fn en_passant_takes_and_is_answered_on_its_own_squares() {
    lists("4k3/8/8/8/3p4/8/4P3/K7 w - - 0 1", "○ e4");
    lists("4k3/8/8/8/3p4/8/4PP2/K7 w - - 0 1", "◐ e4");
    // Black cannot take en passant, because that would clear the rank between White's rook and Black's king.
    lists("8/8/8/8/k2p3R/8/4P3/K7 w - - 0 1", "● e4");
    lists("4k3/8/8/3pP3/8/8/8/K7 w - d6 0 2", "● exd6(p)");
}

#[test]
fn promotions_take_and_are_taken() {
    lists("r7/4P2k/8/8/8/8/8/1K6 w - - 0 1", "○ e8=Q");
    lists("r7/4P2k/8/8/8/8/8/1K2R3 w - - 0 1", "◐ e8=Q");
    lists("2n4k/1P6/r7/8/8/8/8/1K6 w - - 0 1", "● bxc8=Q+(n)");
    // The pawn uncovers the rook's check as it promotes, so Black has no time to take the new queen.
    lists("r7/1R3P1k/8/8/8/8/8/1K6 w - - 0 1", "● f8=Q+");
    // Black's pawn could take the rook on c1 as it promotes.
    lists("7k/8/8/8/8/7K/1p6/7R w - - 0 1", "○ Rc1");
}

#[test]
fn a_move_is_found_as_it_is_listed_or_typed() {
    let board = board("r3k3/1P6/8/3p4/4P3/8/8/4K2R w K - 0 1");
    for (line, marked) in board.marked_list().lines().zip(board.marked_moves()) {
        assert_eq!(board.find_move(line).map(|m| board.san(m)), Some(marked.san), "{line}");
        assert_eq!(board.find_listed(line.split(' ').next().unwrap()), board.find_move(line));
    }
    let found = |text| board.find_listed(text).map(|m| board.san(m).to_string());
    for (text, san) in [
        ("0-0", "O-O"),
        ("E4D5", "exd5"),
        ("e4-e5", "e5"),
        (" rh8 ", "Rh8+"),
        ("bxa8=n!?", "bxa8=N"),
        ("1... e5", "e5"),
    ] {
        assert_eq!(found(text).as_deref(), Some(san));
    }
    assert_eq!(["", "b8", "Ke3", "(", "0", "99"].into_iter().find_map(found), None);
}
