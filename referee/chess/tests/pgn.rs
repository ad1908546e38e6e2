//! PGN as programs and people write it.

#![allow(clippy::unwrap_used)]

use chess::{Board, RecordedGame, read_pgn, uci};
use contract_lang::Source;

const PAWN: &str = "[FEN \"4k3/P7/8/8/8/8/8/4K2R w K - 0 1\"]\n\n";

fn read(text: &str, number: usize) -> Result<(RecordedGame, usize), String> {
    read_pgn(&Source::decode("g.pgn", text.as_bytes()), number).map_err(|error| error.to_string())
}

/// The moves of a game about which there is no doubt.
#[track_caller]
fn moves(text: &str, number: usize) -> String {
    let (game, _) = read(text, number).unwrap();
    assert!(game.doubts.is_empty(), "{text}: {:?}", game.doubts);
    game.moves.into_iter().map(uci).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_game_reads_the_same_however_it_was_written() {
    for text in [
        "1. e4 d5 2. exd5 Nf6 1-0",
        "e4 d5 ed Nf6",
        "1. e4 {a \\} b} d5 {C:\\} 2. exd5 {c} Nf6",
        "1 e2-e4 d7-d5 2 e4:d5 Ng8-f6 1:0",
        "1. e2e4 d7d5 2. e4d5 g8f6 *",
        "1.E4 D5 2.EXD5 nf6",
        "1. Pe4, d5; a remark\n2. ed5 +- Nf6!? N ½–½\u{1a}",
        "[White \"A [x]\"] [Black \"\"] 1. e4 1. ... d5 2. e×d5$1 $14 Nf6 ; the usual",
        "\u{feff}[White “A”]\r\n\r\n[Black \"B\"]\r\n\r\n1.e4 d5\r\n\r\n2.exd5 ♞f6 1–0\r\n",
        "[Event \"x\"]\r\r1. e4 d5 ; old line ends\r2. exd5 Nf6 *\r",
        "%escaped\n1. e4 {best\n% of\n\n[by test]} {} (1. d4 (1. -- oops) d5 0-1) 1… d5 2. exd5 Nf6 * {the end}",
    ] {
        assert_eq!(moves(text, 1), "e2e4 d7d5 e4d5 g8f6", "{text}");
    }
    for promotion in ["a8=Q+", "a8Q+", "a8(Q)+", "a8/Q", "a7a8q", "a8=♕ ch"] {
        assert_eq!(moves(&format!("{PAWN}1. {promotion} Kd7"), 1), "a7a8q e8d7");
    }
    assert_eq!(moves(&format!("{}1. a8=Q", PAWN.replace("FEN", "FEN:")), 1), "a7a8q");
    assert!(moves("1. e4 d5 2. b3 c5 3. Nf3 c4 4. Bxc4", 1).ends_with("f1c4"));
    for castling in ["O-O", "0-0", "o-o", "OO", "e1g1", "0–0!"] {
        assert_eq!(moves(&format!("{PAWN}1.{castling}"), 1), "e1g1");
    }
    for en_passant in ["exd6", "exd6e.p.", "exd6 e.p.", "exd6ep", "ed"] {
        assert!(moves(&format!("1. e4 a6 2. e5 d5 3. {en_passant}"), 1).ends_with("e5d6"));
    }
}

#[test]
fn a_tag_keeps_its_quotes_and_brackets() {
    for (written, value) in [
        (r#""The "Big" Open""#, r#"The "Big" Open"#),
        (r#""The “Big” Open""#, "The “Big” Open"),
        (r#""a \"b\"] c""#, r#"a "b"] c"#),
        (r#""a\\" "#, r"a\"),
        (r#""C:\""#, r"C:\"),
        (r#""{not a comment; (nor this""#, "{not a comment; (nor this"),
    ] {
        let (game, games) = read(&format!("[Event {written}]\n[Site \"s\"]\n\n1. e4 *"), 1).unwrap();
        assert_eq!((game.tags["event"].as_str(), game.moves.len(), games), (value, 1, 1));
    }
}

#[test]
fn no_game_affects_its_neighbours() {
    for first in [
        format!("[Event \"A\"]\n{PAWN}"),
        PAWN.to_owned(),
        "1. d4 oops 0-1\n".into(),
        "[Event \"A\"]\n[White A]\n\n1. d4 *\n\n".into(),
        "[Event \"A\"]\n\n1. d4 (1. c4 *\n\n".into(),
        "[Event \"A\"]\n\n1. d4 {never closed *\n\n".into(),
        "[Event \"A\"]\n\n1. d4\n\u{feff}".into(),
    ] {
        let good = "[Event \"B\"]\n\n1. e4 {best} a6 *\n\n";
        let text = format!("{good}{first}{good}");
        assert_eq!([moves(&text, 1), moves(&text, 3)], ["e2e4 a7a6"; 2], "{first}");
        assert_eq!(read(&text, 1).unwrap().1, 3, "{first}");
    }
    for text in ["1. e4 e5 1-0 1. d4 d5 0-1", "1. e4 e5\n\n1. d4 d5"] {
        assert_eq!(moves(text, 2), "d2d4 d7d5");
    }
}

#[test]
fn what_cannot_be_played_is_named_with_its_line() {
    for (text, cause) in [
        ("", "0 games"),
        ("Dear friend, no game today.", "0 games"),
        ("1. e4\ne4", "line 2: the move 1... e4 is not legal"),
        ("1. e4 d5 2. d5", "the move 2. d5 is not legal"),
        ("1. Nf3 a6 2. d3 a5\n3. Nd2", "line 2: the move 3. Nd2 could be N"),
        ("[A \"b\"]\nsome text\n1. e4", "line 2: `some`"),
        ("1. e4 e5 2. Sf3", "`Sf3`"),
        ("1. e4\n{e5\n\n", "line 2: this comment is not closed"),
        ("1. e4\n(1. d4\n1-0", "line 2: this variation is not closed"),
        ("1. e4 ) e5", "closes no variation"),
        ("1. e4 -- 2. d4", "passes"),
        ("[Result \"1-0\"]\n1. e4 0-1", "line 2: the moves end with 0-1"),
        ("[White \"A\"] B\n1. e4", "line 1: `B`"),
        ("[White A]\n1. e4", "line 1: a tag"),
        ("\n[Variant \"Atomic\"]\n1. e4", "line 2: this is a game of `Atomic`"),
        ("[FEN \"8/8\"]\n*", "FEN"),
        (&format!("{PAWN}1. a8"), "what the pawn becomes"),
    ] {
        let error = read(text, 1).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_doubt_is_told_with_its_line() {
    for (text, doubt) in [
        ("1. e4 e5\n3. Nf3", "line 2: the move number 3"),
        ("1. e4 e5\n2. Nf3 {good Nc6 3. Bb5 {Spanish} a6", "line 2: this comment has a second"),
        ("1. e4 {oops\n\n[Event \"B\"]\n\n1. d4 :-} d5", "line 1: this comment has a second"),
        ("1. e4 e5; 2. Nf3 Nc6; 3. Bb5", "line 1: a `;` starts a comment"),
        ("1. e4 d5 2. b3 c5 3. NF3 c4 4. BXC4", "4. BXC4 is read as Bxc4"),
        ("[SetUp \"1\"]\n1. e4", "line 1: the SetUp tag"),
        ("[Result \"White wins\"]\n1. e4", "line 1: the result `White wins`"),
        ("[Result \"0-0\"]\n1. e4 e5 0-0", "line 1: the result `0-0`"),
        ("1. e4 e5 1-0\n2. Nf3 Nc6", "line 2: the game has ended before this"),
        ("1. e4 e5\n[Note \"x\"]\n2. Nf3 Nc6", "line 2: the game has ended before this"),
        ("1. Nxf3", "line 1: 1. Nxf3 is read as Nf3"),
        ("1. e4 e5 2. bc4", "2. bc4 is read as Bc4"),
        ("1. f3 e5 2. g4 Qh4#\n1-0", "line 2: the result is given as 1-0"),
        ("1. e4 1-0\nBlack resigns", "line 2: this text is no part"),
        ("From: a friend\n\n[Event \"A\"]\n1. e4", "line 1: this text is no part"),
        ("[FEN \"4k3/P7/8/8/8/8/8/4K3 w KQkq - 0 1\"]\n*", "line 1: the FEN tag allows castling"),
        (&format!("{PAWN}[White \"W\"]\n1. Kd1"), "line 3: this tag follows an empty line"),
    ] {
        let doubts = read(text, 1).unwrap().0.doubts;
        assert!(doubts.len() == 1 && doubts[0].contains(doubt), "{text}: {doubts:?}");
    }
}

#[test]
fn random_games_come_back_from_san_and_from_squares() {
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..20 {
        let mut board = Board::default();
        let mut in_san = Vec::new();
        let mut in_squares = Vec::new();
        while let Some(legal) = random.choice(chess::legal_moves(&board)).filter(|_| in_san.len() < 300) {
            board.play(board.legal_move(&legal.uci).unwrap());
            in_san.push(legal.san);
            in_squares.push(legal.uci);
        }
        let expected = in_squares.join(" ");
        assert_eq!([moves(&in_san.join(" "), 1), moves(&expected, 1)], [expected.as_str(); 2]);
    }
}

#[test]
fn no_jumble_of_its_signs_panics() {
    let pieces = [
        "[", "]", "\"", "“", "\\", "{", "}", "(", ")", "\n", " ", "1.", "e4", "b", "♘", "…", "0", "$", "%", "*",
        "Event",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let games = (0..20_000).filter(|_| {
        let text: String = (0..12).map(|_| random.choice(pieces).unwrap()).collect();
        read(&text, 1).is_ok()
    });
    assert!(games.count() > 0);
}
