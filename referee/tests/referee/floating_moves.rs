//! Floating commits and declines in a game of chess.

use std::sync::atomic::Ordering;

use contract_lang::{Action, Version};
use ledger::{Commit, SecretKey};
use referee::chess::{Declaration, Options, TAKEBACKS, side_name};
use shakmaty::Color::{self, Black, White};

use crate::table::{Table, outcome};

fn table_with(options: &Options) -> Table {
    let table = Table::unfounded_in(Version::Two, options);
    Color::ALL.into_iter().for_each(|side| table.found(side));
    table
}

fn floating(table: &Table, side: Color, actions: Vec<Action>) -> Commit {
    let in_an_hour = table.clock.load(Ordering::SeqCst) + 3_600_000;
    Commit::floating(table.log, side_name(side), in_an_hour, actions).unwrap()
}

/// A floating move for the side to move, and its team's keys with the mover's first.
fn floating_move<'t>(table: &'t Table, san: &str) -> (Commit, Vec<&'t SecretKey>) {
    let played = table.parse(san);
    let actions = table.referee.read(table.log, |open| open.log().game().unwrap().floating_move_actions(played));
    (floating(table, table.board().turn(), actions.unwrap().unwrap()), table.draft_move(san).1)
}

/// White's floating move of the pawn on e2 to `square`, which also posts `takebacks` if that is given.
fn pawn_to(table: &Table, square: &str, takebacks: Option<u64>) -> Commit {
    let mut actions = table.draft_raw(White, "pawn_e2", &format!("e2{square}")).change().actions().to_vec();
    actions.extend(takebacks.map(|count| Action::post(TAKEBACKS, count).unwrap()));
    floating(table, White, actions)
}

fn take_back_whites_move(table: &Table) {
    assert_eq!(table.declare(White, Declaration::OfferTakeback), "accepted");
    assert_eq!(table.declare(Black, Declaration::AcceptTakeback), "accepted");
}

#[test]
fn a_moves_signatures_outlive_a_remark_and_go_with_its_ply() {
    let table = table_with(&Options::default());
    let (e4, e_keys) = floating_move(&table, "e4");
    let (d4, d_keys) = floating_move(&table, "d4");
    table.send(&e4, e_keys[..3].to_vec()).unwrap_err();
    table.send(&d4, d_keys[..3].to_vec()).unwrap_err();
    let remark = floating(&table, White, vec![Action::post("/notes/a.text", "e4?").unwrap()]);
    table.send(&remark, table.keys(White)).unwrap();
    assert_eq!(table.proposals(White).len(), 2);

    assert_eq!(table.send(&e4, [e_keys[3]]).unwrap().ruling.unwrap()["san"], "e4");
    assert!(table.proposals(White).is_empty());
    assert!(table.referee.store().floating_pools().unwrap().rows(&table.log, "white").unwrap().is_empty());
    assert_eq!(outcome(&table.send(&d4, d_keys)), "wrong_turn");
    assert_eq!(table.ending(), "*");
}

#[test]
fn no_named_action_floats() {
    let table = table_with(&Options::default());
    for declaration in [Declaration::Resign, Declaration::OfferDraw, Declaration::AcceptDraw] {
        let commit = floating(&table, White, table.board().declaration_actions(declaration).unwrap());
        assert_eq!(outcome(&table.send(&commit, table.keys(White))), "malformed");
    }
    assert_eq!(table.entries().len(), 3);
}

#[test]
fn a_takeback_revives_no_floating_move() {
    let table = table_with(&Options::default());
    let (lost, keys) = floating_move(&table, "d4");
    table.send(&lost, keys[..3].to_vec()).unwrap_err();
    for takebacks in 1..=2 {
        let (older, _) = floating_move(&table, "d4");
        take_back_whites_move(table.play("e4"));
        assert_eq!(table.status()["takebacks"], takebacks);
        assert!(table.proposals(White).is_empty());
        for old in [&lost, &older] {
            let refusal = table.send(old, keys.clone()).unwrap_err().to_string();
            assert!(refusal.contains(&format!("must post {takebacks} at /turn/takebacks.num")), "{refusal}");
            assert_eq!(outcome(&table.send(old, keys.clone())), "illegal_move");
        }
    }
    let (anew, keys) = floating_move(&table, "d4");
    assert_eq!(outcome(&table.send(&anew, keys)), "accepted");
    assert_eq!(table.ending(), "*");
}

#[test]
fn only_a_floating_move_for_the_present_turn_counts_as_illegal() {
    let table = table_with(&Options { max_illegal: Some(1), ..Options::default() });
    let send = |commit: &Commit| outcome(&table.send(commit, table.keys(White)));
    let of_first_ply = [pawn_to(&table, "e3", None), pawn_to(&table, "e5", None)];
    take_back_whites_move(table.play("e4"));
    for old in of_first_ply.iter().chain([&pawn_to(&table, "e5", Some(0))]) {
        assert_eq!(send(old), "illegal_move");
    }
    let before_a_move = pawn_to(&table, "e5", Some(1));
    table.play("a3 a6");
    assert_eq!(send(&before_a_move), "illegal_move");
    assert_eq!(table.ending(), "*");

    assert_eq!(send(&pawn_to(&table, "e5", Some(1))), "illegal_move");
    assert_eq!(table.ending(), "0-1 unfinished");
}

#[test]
fn to_decline_a_move_is_not_to_sign_or_back_it() {
    let table = table_with(&Options::default());
    let (e4, keys) = floating_move(&table, "e4");
    let (d4, _) = floating_move(&table, "d4");
    table.referee.decline(table.log, d4.declined_by(keys[0])).unwrap();
    table.send(&e4, keys[..4].to_vec()).unwrap();

    let white = table.audited().contracts.remove("white").unwrap();
    assert_eq!(white.refusals["declined"], 1);
    assert_eq!(white.signers[&keys[0].public()].refused, 0);
    assert!(white.double_signers.is_empty());
}

#[test]
fn a_decline_comes_after_a_forfeit_that_is_due() {
    let table = table_with(&Options { move_seconds: Some(1), ..Options::default() });
    let (e4, keys) = floating_move(&table, "e4");
    table.pass(1000);
    assert_eq!(outcome(&table.referee.decline(table.log, e4.declined_by(keys[0]))), "game_over");
    assert_eq!(table.ending(), "0-1 forfeit");
}
