//! A log of version 1 takes nothing that version 2 adds.

use std::sync::Arc;

use contract_lang::{Action, Version};
use ledger::store::MemoryStore;
use ledger::{Body, Entry, EntryError, SecretKey};

use crate::club::{Club, HOUR, envelope, pay, replayed};

fn old_club() -> Club {
    Club::founded(Arc::new(MemoryStore::default()), Version::One)
}

#[test]
fn all_of_it_is_malformed_and_unsound() {
    let mut club = old_club();
    let mut commits = vec![
        club.floating(pay(1)),
        club.on_head(pay(1)).with_expiry(club.now + HOUR).unwrap(),
        club.on_head(pay(1)).with_nonce("").unwrap(),
    ];
    for predicate in [
        "num_lt(count([]), 5)",
        "num_lt(sum(/a.num, 1h), 5)",
        "num_lt(posted(/a.num), 5)",
        "bool_true(posted(/a.bool))",
        "text_contains(/a.text, /b.text)",
        "text_eq(/a.id, /b.id)",
        "sets(/a.num, 1)",
        "sets_from(/a.num, /b.num)",
        "modifies_only(/a)",
        "before(/a.date)",
        "after(\"2030-01-01\")",
    ] {
        commits.push(club.on_head(vec![Action::rule("new", format!("always(+{predicate})"))]));
    }
    for commit in commits {
        let text = String::from_utf8_lossy(commit.canonical());
        assert_eq!(club.send(&commit, "ann bob"), "malformed", "{text}");
        let mut entries = club.entries();
        entries.push(Entry {
            index: 2,
            time: club.now,
            body: Body::Commit(envelope(&commit, "ann bob")),
            ruling: None,
        });
        assert_eq!(replayed(commit.log(), &entries).unwrap_err().entry, Some(2), "{text}");
    }
    assert_eq!(club.log().size(), 2);
}

#[test]
fn a_decline_is_malformed_and_unsound() {
    let mut club = old_club();
    let payment = club.on_head(pay(1));
    assert_eq!(club.decline(&payment, "ann"), "malformed");

    let error = EntryError { code: EntryError::DECLINED.into(), rules: Vec::new() };
    let body = Body::Refusal(payment.declined_by(&SecretKey::insecure("ann")), error);
    let mut entries = club.entries();
    entries.push(Entry { index: 2, time: club.now, body, ruling: None });
    assert!(replayed(payment.log(), &entries).unwrap_err().why.contains("a log of version 1 has none"));
}

#[test]
fn a_path_may_be_longer_than_version_2_allows() {
    old_club().commit(vec![Action::post(format!("/{}.num", "a".repeat(2000)), 1).unwrap()], "ann bob");
}
