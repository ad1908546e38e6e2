//! The sentences that need no model.
#![allow(clippy::unwrap_used, clippy::panic)]

use contract_lang::testfile::{TestFile, key_of};
use contract_lang::{Action, Change, Contract, Signers, Source, Version};
use suggest::{made_up_roster, suggest};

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

/// The rule for a sentence that comes with no roster, and a contract that has that rule alone.
fn at_work(sentence: &str) -> Result<Contract, String> {
    let state = made_up_roster(sentence).ok_or("no roster was made up")?;
    let empty = Contract::founded_at(Version::Two, 0, state.clone(), &[]);
    let suggestion = suggest(sentence, &empty, None).map_err(|error| error.to_string())?;
    Ok(Contract::founded_at(Version::Two, 0, state, &[suggestion.rule]))
}

fn rule_at_work(sentence: &str) -> String {
    let contract = at_work(sentence).unwrap_or_else(|error| panic!("{sentence}: {error}"));
    contract.rules().next().unwrap().text().to_owned()
}

/// Runs commits under a sentence's rule. Each has the minutes since the start, its actions, its signers and its verdict.
fn assert_verdicts(sentence: &str, commits: &[(u64, &str, &str, bool)]) {
    let mut contract = at_work(sentence).unwrap_or_else(|error| panic!("{sentence}: {error}"));
    for (minute, actions, signers, is_accepted) in commits {
        let action = |word: &str| match word.split_once('=') {
            Some((path, "")) => Action::delete(path).unwrap(),
            Some((path, value)) if path.ends_with(".num") => Action::post(path, value.parse::<i64>().unwrap()).unwrap(),
            Some((path, name)) if path.ends_with(".id") => Action::post(path, key_of(name)).unwrap(),
            Some((path, text)) => Action::post(path, text).unwrap(),
            None => Action::named(word),
        };
        let change = Change::new(actions.split(' ').map(action).collect()).unwrap();
        contract.wait_until(minute * 60_000);
        let verdict = contract.commit(&change, &signers.split(' ').map(key_of).collect());
        assert_eq!(verdict.is_ok(), *is_accepted, "{sentence}: {actions} at minute {minute}: {verdict:?}");
    }
}

#[test]
fn sentences_about_work_need_no_roster_and_no_model() {
    let over_100 = "always([+PAY -any_signed(/people) -num_lte(posted(/pay/amount.num), 100)] false \
                    & [+PAY -any_signed(/people) -num_gt(posted(/pay/amount.num), 0)] false)";
    for (sentence, expected) in [
        ("a deploy needs 2 of 5", "always([+DEPLOY -threshold(\"2\", /team)] false)"),
        ("Deploys require two of the three reviewers.", "always([+DEPLOY -threshold(\"2\", /reviewers)] false)"),
        ("a release needs a 2-of-7 vote", "always([+RELEASE -threshold(\"2\", /team)] false)"),
        ("a repeal needs the whole board", "always([+REPEAL -all_signed(/board)] false)"),
        ("a payment needs 2 of 3 until repealed", "[+PAY -threshold(\"2\", /team)] false until +REPEAL"),
        ("a payment over 100 needs a person", over_100),
        ("payments above a hundred require a human's signature", over_100),
        ("nobody may pay more than 100 without a person", over_100),
        ("every payment must be positive", "always([+PAY -num_gt(posted(/pay/amount.num), 0)] false)"),
        ("at most three deploys a day", "always([+DEPLOY -num_lte(count([+DEPLOY], 24h), 3)] false)"),
        (
            "the rules can be amended by everyone",
            "always([+REPEAL -all_signed(/team)] false & [+RULE -all_signed(/team)] false)",
        ),
    ] {
        assert_eq!(rule_at_work(sentence), expected, "{sentence}");
    }
    assert!(rule_at_work("payments are limited to 1,000 a week").contains("/pay/amount.num, 7d), 1000)"));
}

#[test]
fn an_allowance_means_what_it_says() {
    let pay = |amount: i64| format!("PAY /pay/amount.num={amount}");
    for sentence in [
        "an agent may pay 100 a payment and 200 a day alone, more with a person",
        "the agent can spend up to 100 at a time and at most 200 per day without a person",
    ] {
        assert_verdicts(
            sentence,
            &[
                (0, &pay(101), "agents1", false),
                (0, &pay(-5), "agents1", false),
                (0, "PAY", "agents1", false),
                (0, &pay(100), "agents1", true),
                (0, &pay(5000), "agents1 people1", true),
                (60, &pay(100), "agents2", true),
                (1439, &pay(1), "agents1", false),
                (1440, &pay(100), "agents1", true),
            ],
        );
    }
    assert_verdicts(
        "each agent may pay at most 100 a day",
        &[(0, &pay(100), "agents1", true), (0, &pay(1), "agents1", false), (0, &pay(100), "agents2", true)],
    );
}

#[test]
fn procedures_mean_what_they_say() {
    assert_verdicts(
        "merge only the sha that CI passed and that someone other than its author approved",
        &[
            (0, "/change/sha.text=a", "team1", true),
            (0, "/ci/passed.text=a", "team1", false),
            (0, "/ci/passed.text=a", "ci1", true),
            (0, "/review/approved.text=a", "team1", false),
            (0, "MERGE /main/sha.text=a", "team1", false),
            (0, "/review/approved.text=a", "team2", true),
            (0, "MERGE /main/sha.text=b", "team1", false),
            (0, "/main/sha.text=b", "team1", false),
            (0, "MERGE /main/sha.text=a", "team1", true),
        ],
    );
    assert_verdicts(
        "a deploy needs 2 of 5, and the approval lasts an hour",
        &[
            (0, "DEPLOY", "team1", false),
            (0, "APPROVE", "team1", false),
            (0, "APPROVE", "team1 team2", true),
            (59, "DEPLOY", "team1", true),
            (60, "DEPLOY", "team1", false),
        ],
    );
    assert_verdicts(
        "a lost key can be replaced by two members after 48 hours, unless its holder objects",
        &[
            (0, "/recovery/team1.id=new", "team2", false),
            (0, "/recovery/team1.id=new", "team2 team3", true),
            (1, "/recovery/team1.id=", "team1", true),
            (3000, "/team/team1.id=new", "team2 team3", false),
            (3000, "/recovery/team1.id=new", "team2 team3", true),
            (5879, "/team/team1.id=new", "team2", false),
            (5880, "/team/team1.id=new", "team2", true),
        ],
    );
    for sentence in [
        "only the tested sha is merged",
        "only a sha that CI has passed may be merged",
        "a merge needs the approval of someone other than its author",
        "the approval of a deploy lasts an hour",
        "a deploy needs an approval from 2 of 5 in the last 90 minutes",
    ] {
        at_work(sentence).unwrap_or_else(|error| panic!("{sentence}: {error}"));
    }
}

#[test]
fn a_sentence_about_work_is_not_guessed_at() {
    for (sentence, cause) in [
        ("a deploy needs 6 of 5", "only 5 keys"),
        ("a payment under 100 needs a person", "needs a language model"),
        ("nobody may pay 100", "needs a language model"),
        ("an agent may pay 100", "needs a language model"),
        ("an agent may pay at most 100 dollars", "needs a language model"),
        ("payments are limited to 500 a month", "needs a language model"),
        ("payments are limited to 500 in 400 days", "366"),
        ("a deploy must happen within 5 minutes", "cannot make one happen"),
    ] {
        let refusal = at_work(sentence).map(|_| ()).unwrap_err();
        assert!(refusal.contains(cause), "{sentence}: {refusal}");
    }
    let of_version_1 = suggest("at most 3 deploys a day", &team(), None).map(|_| ()).unwrap_err();
    assert!(of_version_1.to_string().contains("version 2"), "{of_version_1}");
    assert!(made_up_roster("SHIP and DEPLOY need the approval of the king").is_none());
}
