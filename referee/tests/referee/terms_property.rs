//! The audit of random histories, against a plain statement of what `--rules` and `--roster` promise.

use contract_lang::{Action, Change};
use fastrand::Rng;

use crate::club::{Club, adding, board, key, roster, rules, seat};

const HISTORIES: u64 = 400;
const MEMBERS: &str = "a b c";
const RULES: &str = "two: always([+PAY -threshold(2, /board)] false)\nwait: -PAY until +POST & -PAY\n";

/// An accepted commit: its actions, and the names of its signers.
type Accepted = (Vec<Action>, String);

fn set_up() -> Vec<Action> {
    [board(MEMBERS), adding(RULES)].concat()
}

/// Mostly payments and notes, and now and then something that the terms forbid.
fn other_action(rng: &mut Rng) -> Action {
    match rng.u8(..24) {
        0 => seat("/board/c.id", "x"),
        1 => seat("/board/more/x.id", "x"),
        2 => Action::delete("/board/b.id").unwrap(),
        3 => Action::rule("two", "always(+POST)"),
        4 => Action::rule("extra", "always(-DELETE)"),
        5..8 => seat("/board/c.id", "c"),
        8..13 => Action::post("/note.num", rng.u8(..)).unwrap(),
        _ => Action::named("PAY"),
    }
}

/// Sends set-up in random pieces, with other actions among and after them. It returns the commits that were accepted.
fn play(club: &Club, rng: &mut Rng) -> Vec<Accepted> {
    let mut waiting = set_up();
    rng.shuffle(&mut waiting);
    let mut history = Vec::new();
    for _ in 0..rng.usize(2..8) {
        let mut actions: Vec<Action> = waiting.drain(..rng.usize(1..6).min(waiting.len())).collect();
        if actions.is_empty() || rng.u8(..10) == 0 {
            let other = other_action(rng);
            if Change::new([actions.clone(), vec![other.clone()]].concat()).is_ok() {
                actions.push(other);
            }
        }
        let signers = if history.is_empty() { "founder" } else { rng.choice(["a b", "a c", "a x", "x"]).unwrap() };
        if club.send("main", actions.clone(), signers) {
            // The referee may have added pooled signatures, so the signers are read back from the log.
            history.push((actions, logged_signers(club)));
        }
    }
    history
}

/// The names of the keys that signed the log's last entry.
fn logged_signers(club: &Club) -> String {
    let entry = club.entries().pop().unwrap();
    let signatures = &entry.envelope().unwrap().signatures;
    let names = ["founder", "a", "b", "c", "x"].into_iter().filter(|name| signatures.contains_key(&key(name)));
    names.collect::<Vec<_>>().join(" ")
}

/// Whether the history starts with exactly the expected set-up, never changes a rule or a key after that, and could
/// also have happened on a contract that one commit had founded.
fn meets_the_terms(history: &[Accepted]) -> bool {
    let expected = set_up();
    let mut missing = expected.clone();
    let mut commits = history.iter();
    while !missing.is_empty() {
        let Some((actions, _)) = commits.next() else { return false };
        if actions.iter().any(|action| !expected.contains(action)) {
            return false;
        }
        missing.retain(|action| !actions.contains(action));
    }
    let changes_the_terms = |action: &Action| match action.path() {
        Some(path) => path.as_str().ends_with(".id") && !expected.contains(action),
        None => matches!(action, Action::Rule { .. }),
    };
    let twin = Club::founded(expected.clone());
    commits
        .all(|(actions, signers)| !actions.iter().any(changes_the_terms) && twin.send("main", actions.clone(), signers))
}

#[test]
fn the_audit_confirms_exactly_the_histories_that_meet_the_terms() {
    let mut confirmed = 0;
    let mut caught_by_judging_again = 0;
    for seed in 0..HISTORIES {
        let club = Club::with_contracts(&["main"]);
        let history = play(&club, &mut Rng::with_seed(seed));
        let audited = club.audit(vec![rules(None, RULES)], vec![roster(None, MEMBERS)]);
        assert_eq!(audited.is_ok(), meets_the_terms(&history), "seed {seed}: {audited:?} for {history:#?}");
        match audited {
            Ok(_) => confirmed += 1,
            Err(fault) if fault.why.contains("refused by") => caught_by_judging_again += 1,
            Err(_) => {}
        }
    }
    // The histories have to reach both verdicts, and the subtlest fault, for their agreement to mean anything.
    assert!((HISTORIES / 4..HISTORIES * 3 / 4).contains(&confirmed), "{confirmed} were confirmed");
    assert!(caught_by_judging_again >= 5, "{caught_by_judging_again} were caught by judging again");
}
