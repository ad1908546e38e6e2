//! What signers are called when keys change hands.

use contract_lang::Action;
use referee::audit::KeyHistory;

use crate::club::{Club, board, key, seat};

fn pay() -> Vec<Action> {
    vec![Action::named("PAY")]
}

/// The signers of each commit, and the history that they leave.
fn signers_of(club: &Club) -> (Vec<String>, KeyHistory) {
    let mut history = KeyHistory::default();
    let mut signers = Vec::new();
    for entry in club.entries() {
        if entry.envelope().is_some() {
            signers.push(history.signers(&entry).join(", "));
        }
        history.add(&entry);
    }
    (signers, history)
}

/// The digits by which a key is shown where it has no name.
fn digits(name: &str) -> String {
    format!("{:.8}…", key(name))
}

#[test]
fn a_signer_is_named_by_what_the_key_was_before_the_entry() {
    let club = Club::founded(board("a c"));
    club.commit(pay(), "c").commit(vec![seat("/board/c.id", "x")], "x");
    club.commit(pay(), "x").commit(pay(), "c");
    club.commit(board("c"), "x").commit(pay(), "c");
    club.commit(vec![Action::delete("/board/a.id").unwrap()], "a").commit(pay(), "a");
    let x_as_c = format!("c#2 ({})", digits("x"));
    let c_again = format!("c#1 ({})", digits("c"));
    let (signers, history) = signers_of(&club);
    assert_eq!(signers, ["founder", "c", &digits("x"), &x_as_c, &digits("c"), &x_as_c, &c_again, "a", &digits("a")]);

    let replaced = history.contract("main").unwrap().replaced();
    let changes: Vec<_> = replaced.iter().map(|one| (one.entry, one.path.as_str(), one.old, one.new)).collect();
    assert_eq!(
        changes,
        [
            (3, "/board/c.id", key("c"), Some(key("x"))),
            (6, "/board/c.id", key("x"), Some(key("c"))),
            (8, "/board/a.id", key("a"), None),
        ]
    );

    let main = club.audit(vec![], vec![]).unwrap().contracts.remove("main").unwrap();
    assert_eq!(["a", "c", "x"].map(|name| main.signers[&key(name)].commits), [1, 2, 2]);
    assert_eq!(main.strangers, 3);
}

#[test]
fn nobody_can_borrow_a_name_or_rename_a_member() {
    let club = Club::founded(board("a b"));
    club.commit(vec![seat("/guests/a.id", "x"), seat("/guests/founder.id", "y"), seat("/a/thief.id", "b")], "b");
    club.commit(pay(), "x").commit(pay(), "a").commit(pay(), "y").commit(pay(), "b");
    let (signers, history) = signers_of(&club);
    let shown = |label: &str, name: &str| format!("{label} ({})", digits(name));
    assert_eq!(
        signers[2..],
        [shown("/guests/a", "x"), shown("/board/a", "a"), shown("/guests/founder", "y"), "b".into()]
    );
    assert!(!history.is_uneventful());
}

#[test]
fn only_an_accepted_change_of_key_is_a_replacement() {
    let guard = Action::rule("by_a", "always(+signed_by(/board/a.id))");
    let club = Club::founded([board("a b"), vec![guard]].concat());
    assert!(!club.send("main", vec![seat("/board/a.id", "x")], "b"));
    club.commit([board("a"), vec![seat("/officers/a.id", "a")]].concat(), "a").commit(pay(), "a");
    let (signers, history) = signers_of(&club);
    assert_eq!(signers, ["founder", "b", "a", "a"]);
    assert!(history.is_uneventful());
}

#[test]
fn a_founder_who_is_a_member_is_totalled_by_that_name() {
    let club = Club::founded(vec![seat("/board/chair.id", "founder")]);
    club.commit(pay(), "founder");
    assert_eq!(signers_of(&club).0, ["founder", "chair"]);
    let report = club.audit(vec![], vec![]).unwrap();
    let signer = &report.contracts["main"].signers[&key("founder")];
    assert_eq!(signer.name, "chair");
    assert_eq!(signer.commits, 2);
}
