//! Every way in which a game moves and ends.

use contract_lang::Action;
use ledger::{Charter, SecretKey};
use referee::chess::Declaration::{AcceptDraw, AcceptTakeback, ClaimDraw, OfferDraw, OfferTakeback, Resign};
use referee::chess::{Options, pgn};
use serde_json::json;
use shakmaty::Color::{Black, White};
use shakmaty::Square;

use crate::table::{Table, outcome};

const SHUFFLE: &str = "Nf3 Nf6 Ng1 Ng8 ";

fn agent_at(table: &Table, square: Square) -> Option<String> {
    table.board().agent_at(square).map(|agent| agent.to_string())
}

#[test]
fn games_end_by_themselves() {
    assert_eq!(Table::new().play("f3 e5 g4 Qh4").ending(), "0-1 checkmate");
    assert_eq!(Table::from("7k/8/8/6Q1/8/8/8/K7 w - - 0 1").play("Qg6").ending(), "1/2-1/2 stalemate");
    assert_eq!(Table::from("7k/8/8/8/8/8/1r6/K1N5 w - - 0 1").play("Kxb2").ending(), "1/2-1/2 insufficient_material");
    assert_eq!(Table::new().play(&SHUFFLE.repeat(3)).play("Nf3 Nf6 Ng1").ending(), "*");
    assert_eq!(Table::new().play(&SHUFFLE.repeat(4)).ending(), "1/2-1/2 fivefold");
    let quiet = "6k1/8/6K1/8/8/8/8/R7 w - - 149 90";
    assert_eq!(Table::from(quiet).play("Ra2").ending(), "1/2-1/2 seventyfive_moves");
    assert_eq!(Table::from(quiet).play("Ra8").ending(), "1-0 checkmate");
}

#[test]
fn draws_are_claimed_when_due_by_the_side_to_move() {
    let table = Table::new();
    assert_eq!(table.play(SHUFFLE).declare(White, ClaimDraw), "illegal_move");
    assert_eq!(table.play(SHUFFLE).declare(Black, ClaimDraw), "illegal_move");
    assert_eq!((table.declare(White, ClaimDraw), table.ending()), ("accepted".into(), "1/2-1/2 threefold".into()));

    let table = Table::from("6k1/8/8/8/8/8/8/R3K3 w - - 99 90");
    assert_eq!(table.declare(White, ClaimDraw), "illegal_move");
    assert_eq!(table.play("Ra2").declare(Black, ClaimDraw), "accepted");
    assert_eq!(table.ending(), "1/2-1/2 fifty_moves");

    // The pieces stand the same way three times, but this is no repetition: the first time, White could still castle.
    assert_eq!(
        Table::from("6k1/8/8/8/8/8/8/R3K3 w Q - 0 1").play("Ra2 Kg7 Ra1 Kg8 Ra2 Kg7 Ra1 Kg8").declare(White, ClaimDraw),
        "illegal_move"
    );
}

#[test]
fn an_offer_of_a_draw_stands_until_the_other_side_moves() {
    let table = Table::new();
    table.declare(White, OfferDraw);
    assert_eq!(table.play("e4").status()["draw_offers"], json!(["white"]));
    assert_eq!(table.play("e5").declare(Black, AcceptDraw), "illegal_move");
    table.declare(Black, OfferDraw);
    assert_eq!([table.declare(Black, AcceptDraw), table.declare(White, AcceptDraw)], ["illegal_move", "accepted"]);
    assert_eq!(table.ending(), "1/2-1/2 agreement");
}

#[test]
fn a_finished_game_takes_no_more_entries() {
    let table = Table::new();
    assert_eq!((table.declare(Black, Resign), table.ending()), ("accepted".into(), "1-0 resignation".into()));
    let remark = table.draft(White, vec![Action::post("/notes/a.text", "gg").unwrap()]);
    assert_eq!((outcome(&table.send(&remark, table.keys(White))), table.entries().len()), ("game_over".into(), 4));
    assert_eq!(table.status()["legal"], json!([]));
}

#[test]
fn names_follow_their_pieces() {
    let table = Table::from("r3k3/1P6/8/8/3p4/8/4P3/4K2R w Kq - 0 1");
    table.play("e4 dxe3 O-O Ke7 bxa8=N");
    let agents = [Square::E3, Square::E4, Square::G1, Square::F1, Square::A8]
        .map(|square| agent_at(&table, square).unwrap_or_default());
    assert_eq!(agents, ["pawn_d4", "", "king_e1", "rook_h1", "pawn_b7"]);
    assert_eq!(table.ending(), "*");
}

#[test]
fn a_takeback_restores_position_names_and_repetitions() {
    let table = Table::new();
    assert_eq!(table.declare(White, OfferTakeback), "illegal_move");
    let before = table.play("e4 d5").board().fen();
    table.play("exd5 Qxd5").declare(White, OfferTakeback);
    assert_eq!(
        [table.declare(White, AcceptTakeback), table.declare(Black, AcceptTakeback)],
        ["illegal_move", "accepted"]
    );
    assert_eq!(table.last_entry()["ruling"], json!({"ply": 2, "fen": before}));
    assert_eq!(agent_at(&table, Square::D5).unwrap(), "pawn_d7");
    assert_eq!(table.declare(Black, AcceptTakeback), "illegal_move");

    table.play("e5").declare(White, OfferTakeback);
    assert_eq!(table.play("c5").declare(Black, AcceptTakeback), "illegal_move");
    assert!(table.audited().contracts["white"].double_signers.is_empty());

    let table = Table::new();
    table.play(&SHUFFLE.repeat(2)).declare(Black, OfferTakeback);
    table.declare(White, AcceptTakeback);
    assert_eq!(table.play("Ng8").board().repetitions(), 3);
}

#[test]
fn only_one_plain_move_in_this_position_is_a_move() {
    let table = Table::new();
    let e4 = table.draft_move("e4").0.change().actions().to_vec();
    let with = |extra: Action| [e4.clone(), vec![extra]].concat();
    for actions in [
        e4[..2].to_vec(),
        vec![e4[0].clone(), Action::post("/turn/ply.num", 3).unwrap(), e4[2].clone()],
        with(Action::post("/moves/pawn_d2.text", "d2d4").unwrap()),
        with(Action::named("OFFER_DRAW")),
        vec![Action::named("FLY")],
        vec![Action::post("/moves/pawn_e2/x.text", "e2e4").unwrap(), e4[1].clone(), e4[2].clone()],
    ] {
        assert_eq!(outcome(&table.send(&table.draft(White, actions), table.keys(White))), "illegal_move");
    }
    let misspelled = table.send(&table.draft_raw(White, "knight_g1", "Nf3"), table.keys(White));
    assert!(misspelled.unwrap_err().to_string().contains("`g1f3`"));
    assert_eq!(outcome(&table.send(&table.draft_raw(Black, "pawn_e7", "e7e5"), table.keys(Black))), "wrong_turn");
    assert_eq!(
        outcome(
            &table.send(&table.draft(White, with(Action::post("/notes/a.text", "go").unwrap())), table.keys(White))
        ),
        "accepted"
    );
    assert_eq!(table.ending(), "*");
}

#[test]
fn time_runs_from_the_later_founding_and_from_each_move() {
    let table = Table::unfounded(&Options { move_seconds: Some(10), ..Options::default() });
    table.found(White);
    table.pass(60_000);
    table.found(Black);
    table.pass(9_999);
    table.play("e4").pass(9_999);
    let (late, keys) = table.draft_move("e5");
    assert_eq!(table.ending(), "*");
    table.pass(1);
    assert_eq!(outcome(&table.send(&late, keys)), "game_over");
    assert_eq!((table.ending(), &table.last_entry()["kind"]), ("1-0 forfeit".into(), &json!("ruling")));
}

#[test]
fn a_forfeit_wakes_those_who_wait() {
    let table = Table::with(&Options { move_seconds: Some(1), ..Options::default() });
    let size = table.referee.watch(table.log).unwrap();
    table.pass(1000);
    table.referee.sweep();
    assert_eq!(*size.borrow(), 4);
}

#[test]
fn time_never_falls() {
    let table = Table::new();
    let before = table.last_entry()["time"].take();
    table.clock.store(5, std::sync::atomic::Ordering::SeqCst);
    assert_eq!(table.play("e4").last_entry()["time"], before);
}

#[test]
fn the_last_ply_is_adjudicated_by_material() {
    let adjudicated = |fen: &str| {
        Table::with(&Options { fen: Some(fen.into()), max_plies: Some(20), ..Options::default() })
            .play("Kb1 Kg8")
            .ending()
    };
    assert_eq!(adjudicated("7k/8/8/8/8/8/PPP5/K7 w - - 0 10"), "1-0 adjudication");
    assert_eq!(adjudicated("7k/8/8/8/8/8/PP6/K7 w - - 0 10"), "1/2-1/2 adjudication");
    assert_eq!(adjudicated("7k/6np/8/8/8/8/P7/K7 w - - 0 10"), "0-1 adjudication");
}

#[test]
fn only_different_illegal_moves_that_the_team_agreed_on_count() {
    let table = Table::with(&Options { max_illegal: Some(2), ..Options::default() });
    let attempt = |side, agent, text: &str, signers| {
        outcome(&table.send(&table.draft_raw(side, agent, text), table.keys(side).into_iter().take(signers)))
    };
    attempt(White, "pawn_e2", "e2e5", 16);
    table.play("e4 e5");
    for rank in 0..9 {
        attempt(White, "pawn_a2", &format!("z{rank}"), 3);
    }
    attempt(Black, "pawn_a7", "a7a1", 16);
    attempt(White, "pawn_a2", "a2a5", 16);
    attempt(White, "pawn_a2", "a2a5", 16);
    assert_eq!(table.ending(), "*");
    assert_eq!(
        (attempt(White, "pawn_a2", "a2a6", 16), table.ending()),
        ("illegal_move".into(), "1/2-1/2 unfinished".into())
    );
}

#[test]
fn a_charter_that_is_no_game_is_refused() {
    let table = Table::new();
    let key = SecretKey::insecure("k").public();
    for (game, cause) in [
        (json!({"kind": "go"}), "game.kind"),
        (json!({"kind": "chess", "move_secs": 1}), "`move_seconds`"),
        (json!({"kind": "chess", "max_plies": 0}), "game.max_plies"),
        (json!({"kind": "chess", "fen": "8/8/8/8/8/8/8/8 w - - 0 1"}), "cannot occur"),
        (json!({"kind": "chess", "fen": "k7/8/8/8/8/8/8/K7 w - - 0 1"}), "over before it began"),
    ] {
        let refused = table.referee.create(Charter::new("n", [("white", key), ("black", key)], Some(game)).unwrap());
        assert!(refused.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert!(
        table.referee.create(Charter::new("n", [("white", key)], Some(json!({"kind": "chess"}))).unwrap()).is_err()
    );
}

#[test]
fn names_stay_text_in_pgn() {
    let table = Table::from("6k1/8/8/8/8/8/8/R3K3 b - - 3 40");
    table.play("Kg7 Ra2 Kg6").declare(Black, Resign);
    let text = table.referee.read(table.log, |open| pgn(open.log(), table.referee.notary().origin())).unwrap().unwrap();
    assert!(text.contains(r#"[White "A \"B\" \\ \\u{1b}[2J"]"#), "{text}");
    assert!(text.contains("[Date \"2027.01.15\"]\n") && text.contains("[FEN \"6k1/8/8/8/8/8/8/R3K3 b - - 3 40\"]\n"));
    assert!(text.ends_with("]\n\n40... Kg7 41. Ra2 Kg6 1-0\n\n"), "{text}");
}
