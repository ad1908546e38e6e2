//! Pooling, and which refusals reach the log.

use contract_lang::Action;
use ledger::SecretKey;
use serde_json::json;
use shakmaty::Color::White;

use crate::table::{Table, outcome};

fn remark(number: usize) -> Vec<Action> {
    vec![Action::post("/notes/a.num", number).unwrap()]
}

#[test]
fn four_lone_signatures_make_a_move() {
    let table = Table::new();
    let (commit, keys) = table.draft_move("e4");
    let stranger = SecretKey::insecure("stranger");
    assert_eq!(outcome(&table.send(&commit, [keys[1], &stranger])), "rule_refused owns_moves team_moves");
    assert_eq!(outcome(&table.send(&commit, [keys[0]])), "rule_refused team_moves");
    assert!(table.send(&commit, [keys[2]]).unwrap_err().to_string().contains("3 of the 4"));
    assert_eq!(table.last_entry()["error"]["rules"], json!(["owns_moves", "team_moves"]));
    assert_eq!(table.proposals(White)[0].envelope.signatures.len(), 3);

    assert!(table.referee.check(table.log, commit.signed_by([keys[3]])).is_ok());
    assert_eq!((table.entries().len(), table.proposals(White)[0].envelope.signatures.len()), (6, 3));
    assert_eq!(outcome(&table.send(&commit, [keys[3]])), "accepted");
    assert_eq!(table.last_entry()["signatures"].as_object().unwrap().len(), 4);
    assert!(table.proposals(White).is_empty());
    assert_eq!(table.audited().refusals, 3);
}

#[test]
fn a_forbidden_signer_cannot_spoil_a_pool() {
    let table = Table::new();
    let (commit, keys) = table.draft_move("e4");
    let silence = Action::rule("not_the_king", "always(-signed_by(/team/pieces/king_e1.id))");
    table.send(&table.draft(White, vec![silence]), keys[..4].to_vec()).unwrap();
    let commit = table.draft(White, commit.change().actions().to_vec());
    assert_eq!(outcome(&table.send(&commit, keys.clone())), "rule_refused not_the_king");
    // The pool has the others' signatures, and the king's is left out.
    assert_eq!(outcome(&table.send(&commit, keys[..3].to_vec())), "accepted");
}

#[test]
fn a_flood_of_proposals_displaces_only_its_own() {
    let table = Table::new();
    let (commit, keys) = table.draft_move("e4");
    table.send(&commit, [keys[0]]).unwrap_err();
    for number in 0..200 {
        table.send(&table.draft(White, remark(number)), [keys[9]]).unwrap_err();
    }
    assert_eq!((table.proposals(White).len(), table.proposals(White)[0].id), (128, commit.id()));
    for number in 0..60 {
        table
            .send(
                &table.draft(White, vec![Action::post("/notes/a.text", format!("{number:30000}")).unwrap()]),
                [keys[9]],
            )
            .unwrap_err();
    }
    assert!(table.proposals(White).iter().map(|proposal| proposal.envelope.to_bytes().len()).sum::<usize>() <= 1 << 20);
    assert_eq!(outcome(&table.send(&commit, keys[1..4].to_vec())), "accepted");
}

#[test]
fn each_key_has_eight_refusals_logged_for_each_head() {
    let table = Table::new();
    let keys = table.keys(White);
    let logged = |number, signers: &[&SecretKey]| {
        let before = table.entries().len();
        table.send(&table.draft(White, remark(number)), signers.to_vec()).unwrap_err();
        table.entries().len() > before
    };
    assert!(!logged(0, &[&SecretKey::insecure("stranger")]));
    assert!(logged(0, &keys[..1]) && !logged(0, &keys[..1]) && logged(0, &keys[..2]));
    assert!((1..8).all(|number| logged(number, &keys[..1])));
    assert!(!logged(8, &keys[..1]) && logged(8, &keys[..2]));
    table.play("e4");
    assert!(logged(9, &keys[..1]));
    assert_eq!(table.audited().contracts["white"].rules[1].refusals, 11);
}

#[test]
fn only_the_race_just_lost_is_logged() {
    let table = Table::new();
    let (d4, d_keys) = table.draft_move("d4");
    let (c4, c_keys) = table.draft_move("c4");
    table.send(&d4, [d_keys[0]]).unwrap_err();
    table.play("e4");
    let size = table.entries().len();
    assert_eq!((outcome(&table.send(&d4, [d_keys[0]])), table.entries().len()), ("stale_parent".into(), size));
    assert_eq!(
        (outcome(&table.send(&d4, d_keys[..2].to_vec())), table.entries().len()),
        ("stale_parent".into(), size + 1)
    );
    table.play("e5 Nf3");
    assert_eq!((outcome(&table.send(&c4, c_keys)), table.entries().len()), ("stale_parent".into(), size + 3));

    let white = table.audited().contracts.remove("white").unwrap();
    let doubled: Vec<_> = white
        .double_signers
        .iter()
        .map(|(key, double)| (white.signers[key].name.as_str(), double.plies.clone()))
        .collect();
    assert_eq!(doubled, [("pawn_a2", vec![1])]);
}

#[test]
fn an_idle_log_leaves_memory_and_comes_back_whole() {
    let mut table = Table::new();
    table.referee = table.referee.with_open_logs(0);
    let before = table.play("e4 e5").status();
    table.referee.sweep();
    assert!(table.referee.metrics().contains("countersign_open_logs 0\n"));
    assert_eq!(table.status(), before);
    assert_eq!(table.play("Nf3").ending(), "*");
}
