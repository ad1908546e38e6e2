//! The sentences that need no model.
#![allow(clippy::unwrap_used, clippy::panic)]

use contract_lang::testfile::{TestFile, key_of};
use contract_lang::{Action, Change, Contract, Signers, Source};
use suggest::suggest;

fn team() -> Contract {
    let tests = TestFile::parse(&Source::new("t", include_str!("../../../examples/chess/team.test.toml"))).unwrap();
    Contract::founded(tests.state, &[])
}

/// A sentence's rule, with the team's folder shortened to T.
fn rule(sentence: &str) -> String {
    suggest(sentence, &team(), None)
        .unwrap_or_else(|error| panic!("{sentence}: {error}"))
        .rule
        .text()
        .replace("/team/pieces", "T")
}

#[test]
fn common_sentences_need_no_model() {
    let moves = |needed: u32| format!("always([+modifies(/moves) -threshold(\"{needed}\", T)] false)");
    let owner = "always([+modifies(/moves/$k.text) -signed_by(T/$k.id)] false)".to_owned();
    for (sentence, expected) in [
        ("every move needs twelve of the sixteen", moves(12)),
        ("At least 12 of the 16 pieces must sign each move.", moves(12)),
        ("Moves require a three-quarters majority", moves(12)),
        ("no move without more than eight signatures", moves(9)),
        ("a move must be approved by a majority of the team", moves(9)),
        ("every commit needs four signatures", "always([-threshold(\"4\", T)] false)".into()),
        ("new rules need everyone", "always([+RULE -all_signed(T)] false)".into()),
        ("Resigning must be unanimous", "always([+RESIGN -all_signed(T)] false)".into()),
        ("SHIP needs the queen’s signature", "always([+SHIP -signed_by(T/queen_d8.id)] false)".into()),
        ("changing /Notes takes two members", "always([+modifies(/Notes) -threshold(\"2\", T)] false)".into()),
        ("only a piece can sign its own move", owner.clone()),
        ("Each piece must sign its own moves", owner),
        ("the roster is locked", "always([+modifies(/team)] false)".into()),
        ("no one can change the roster", "always([+modifies(/team)] false)".into()),
        ("no new rules", "always([+RULE] false)".into()),
        ("the king can veto resigning", "always([+RESIGN -signed_by(T/king_e8.id)] false)".into()),
        ("pawn_h7 has a veto", "always([-signed_by(T/pawn_h7.id)] false)".into()),
        ("rook_a8 may not move", "always([+modifies(/moves/rook_a8.text)] false)".into()),
    ] {
        assert_eq!(rule(sentence), expected, "{sentence}");
    }
}

#[test]
fn turns_mean_what_they_say() {
    let verdicts = |sentence: &str, commits: &[(&str, &str)]| -> Vec<bool> {
        let mut contract = Contract::founded(team().state().clone(), &[suggest(sentence, &team(), None).unwrap().rule]);
        let commit = |(path, signer): &(&str, &str)| {
            contract
                .commit(
                    &Change::new(vec![Action::post(*path, "x").unwrap()]).unwrap(),
                    &Signers::from([key_of(signer)]),
                )
                .is_ok()
        };
        commits.iter().map(commit).collect()
    };
    let king = ("/moves/king_e8.text", "king_e8");
    let queen = ("/moves/queen_d8.text", "queen_d8");
    let note = ("/notes/a.text", "pawn_a7");
    assert_eq!(
        verdicts("no piece may move twice in a row", &[king, note, king, queen, king]),
        [true, true, false, true, true]
    );
    assert_eq!(
        verdicts("the king and the queen take turns", &[king, king, note, queen, king]),
        [true, false, false, true, true]
    );
}

#[test]
fn what_is_not_understood_in_full_is_refused() {
    for (sentence, cause) in [
        ("every move needs twelve signatures unless we are in check", "needs a language model"),
        ("not every move needs twelve signatures", "needs a language model"),
        ("every capture needs twelve signatures", "needs a language model"),
        ("every move needs at most twelve signatures", "needs a language model"),
        ("every move needs twelve of the twenty", "has 16"),
        ("every move needs seventeen signatures", "only 16 keys"),
        ("every move needs zero signatures", "never refuse"),
        ("the rook can veto moves", "rook_a8.id or"),
        ("pawn_h9 has a veto", "did you mean"),
        ("we must eventually castle", "cannot make one happen"),
        ("nobody may commit", "every commit"),
        ("", "needs a language model"),
    ] {
        let refusal =
            suggest(sentence, &team(), None).map(|found| found.rule.text().to_owned()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{sentence}: {refusal}");
    }
}
