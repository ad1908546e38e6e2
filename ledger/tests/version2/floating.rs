//! Floating commits, expiry, and the time at which a commit is judged.

use std::sync::Arc;

use contract_lang::{Action, Version};
use ledger::store::MemoryStore;
use ledger::{Charter, Envelope, Rejection, limits};
use serde_json::{Value, json};

use crate::club::{Club, DAY, HOUR, START, envelope, key, note, pay, removal};

#[test]
fn a_floating_commit_lands_on_any_head_and_becomes_the_head() {
    let mut club = Club::new();
    let payment = club.floating(pay(5));
    club.commit(note(), "cy");
    assert_eq!(club.send(&payment, "ann bob"), "entered");
    assert_eq!(club.on_head(note()).parent(), Some(payment.id()));
    club.commit(note(), "cy");
    club.assert_sound();
}

#[test]
fn it_is_entered_once_and_gets_its_first_answer_ever_after() {
    let mut club = Club::new();
    let payment = club.floating(pay(5));
    let index = club.answer(&payment, "ann bob").unwrap().index;
    for wait in [0, HOUR - 1, 1, DAY] {
        club.now += wait;
        for signers in ["ann bob", "bob cy", "stranger"] {
            let again = club.answer(&payment, signers).unwrap();
            assert!(!again.fresh && again.index == index);
        }
        club.commit(note(), "cy");
    }
    assert_eq!(club.log().size(), index + 5);
}

#[test]
fn a_nonce_tells_equal_commits_apart() {
    let mut club = Club::new();
    let payment = club.floating(pay(5));
    for commit in [payment.with_nonce("").unwrap(), payment.with_nonce("17").unwrap(), payment] {
        assert_eq!(club.send(&commit, "ann bob"), "entered");
    }
    assert_eq!(club.send(&club.on_head(note()).with_nonce("17").unwrap(), "ann"), "entered");
}

#[test]
fn the_keys_and_rules_that_judge_it_are_those_where_it_lands() {
    let mut club = Club::new();
    let payment = club.floating(pay(500));
    club.commit(removal("cy"), "ann bob");
    assert_eq!(club.send(&payment, "bob cy"), "rule_refused two");
    club.commit(vec![Action::rule("small", "always([+num_gt(posted(/pay/amount.num), 100)] false)")], "ann bob");
    assert_eq!(club.send(&payment, "ann bob"), "rule_refused small");
}

#[test]
fn a_commit_is_expired_from_its_very_millisecond_and_that_is_not_logged() {
    let mut club = Club::new();
    let early = club.floating(pay(1));
    let late = club.floating(pay(2));
    club.now += HOUR - 1;
    assert_eq!(club.send(&early, "ann bob"), "entered");
    club.now += 1;
    assert_eq!(club.send(&late, "ann bob"), "expired");
    assert_eq!(club.send(&club.on_head(pay(3)).with_expiry(club.now).unwrap(), "ann bob"), "expired");
    assert_eq!(club.log().size(), 3);
    assert_eq!(club.send(&club.on_head(pay(3)).with_expiry(club.now + 1).unwrap(), "ann bob"), "entered");
}

#[test]
fn a_commit_that_expires_too_late_is_malformed_until_it_does_not() {
    let mut club = Club::new();
    for draft in [Club::on_head, Club::floating] {
        let commit = draft(&club, pay(1)).with_expiry(club.now + 30 * DAY + 1).unwrap();
        let refusal = club.answer(&commit, "ann bob").unwrap_err();
        assert!(refusal.code() == "malformed" && refusal.to_string().contains("30 days"), "{refusal}");
        club.now += 1;
        assert_eq!(club.send(&commit, "ann bob"), "entered");
    }
}

#[test]
fn a_stale_parent_comes_before_expiry_and_is_logged_after_a_floating_head() {
    let mut club = Club::new();
    let loser = club.on_head(pay(1)).with_expiry(club.now).unwrap();
    club.send(&club.floating(note()), "cy");
    assert_eq!(club.send(&loser, "ann"), "stale_parent");
    assert_eq!(club.log().size(), 4);
    club.send(&club.floating(pay(2)), "ann bob");
    assert!(!club.is_logged(&loser, "bob"));
    club.assert_sound();
}

#[test]
fn a_first_commit_cannot_float() {
    let mut club = Club::unfounded(Arc::new(MemoryStore::default()), Version::Two);
    let refusal = club.answer(&club.floating(note()), "ann").unwrap_err();
    assert!(refusal.code() == "malformed" && refusal.to_string().contains("first commit"), "{refusal}");
    assert_eq!(club.send(&club.on_head(note()).with_expiry(START + 1).unwrap(), "ann"), "entered");
}

#[test]
fn a_clock_that_goes_back_revives_nothing() {
    let mut club = Club::new();
    let accepted = club.floating(pay(1));
    let withdrawn = club.floating(pay(2));
    club.send(&accepted, "ann bob");
    club.decline(&withdrawn, "ann");

    // The clock alone has passed their expiry, so the log forgets neither.
    club.now += DAY;
    assert_eq!(club.send(&withdrawn, "ann bob"), "expired");
    club.now = START;
    assert_eq!(club.send(&accepted, "ann bob"), "repeated");
    assert_eq!(club.send(&withdrawn, "ann bob"), "withdrawn");

    // Once an entry has that time, no commit is judged earlier.
    club.now += DAY;
    club.commit(note(), "cy");
    club.now = START;
    assert_eq!(club.send(&accepted, "ann bob"), "repeated");
    assert_eq!(club.send(&withdrawn, "ann bob"), "expired");
    club.commit(note(), "cy");
    assert_eq!(club.log().time(), START + DAY);
}

#[test]
fn a_window_runs_on_the_times_of_entries() {
    let mut club = Club::new();
    club.commit(vec![Action::rule("hourly", "always(+num_lte(sum(/pay/amount.num, 1h), 10))")], "ann bob");
    club.commit(pay(6), "ann bob");
    club.now += HOUR - 1;
    let payment = club.floating(pay(5));
    assert_eq!(club.send(&payment, "ann bob"), "rule_refused hourly");
    club.now += 1;
    assert_eq!(club.send(&payment, "ann bob"), "entered");
    club.assert_sound();
}

#[test]
fn a_key_is_new_again_after_two_heads_with_no_logged_refusal() {
    let mut club = Club::new();
    let payment = club.floating(pay(5));
    let mut logged = Vec::new();
    for _ in 0..4 {
        logged.push(club.is_logged(&payment, "ann"));
        assert!(!club.is_logged(&payment, "ann"));
        club.commit(note(), "cy");
    }
    assert_eq!(logged, [true, false, true, false]);
    club.assert_sound();
}

#[test]
fn a_key_that_any_refusal_on_the_head_before_shows_is_not_new() {
    let mut club = Club::new();
    club.commit(vec![Action::rule("no_pay", "always(-PAY)")], "ann bob");
    let payment = club.floating(pay(5));
    assert!(club.is_logged(&payment, "ann"));
    club.commit(note(), "cy");
    assert!(club.is_logged(&payment, "ann bob"));
    club.commit(note(), "cy");
    assert!(!club.is_logged(&payment, "ann"));
}

#[test]
fn a_malformed_member_is_named() {
    let good = json!(envelope(&Club::new().floating(note()).with_nonce("n").unwrap(), "ann"));
    let place_of_fault = |member: &str, value: Option<Value>| {
        let mut body = good.clone();
        let commit = body["commit"].as_object_mut().unwrap();
        commit.remove(member);
        commit.extend(value.map(|value| (member.to_owned(), value)));
        match Envelope::parse(body.to_string().as_bytes()) {
            Ok(_) => None,
            Err(Rejection::Malformed { at, .. }) => Some(at),
            Err(other) => panic!("{other}"),
        }
    };
    assert_eq!(place_of_fault("expires", None).unwrap(), "commit");
    for value in [json!(-1), json!("5"), json!(null)] {
        assert_eq!(place_of_fault("expires", Some(value)).unwrap(), "commit.expires");
    }
    // The limit is in bytes, and each of these letters has two.
    let longest = "é".repeat(limits::NONCE_BYTES / 2);
    assert_eq!(place_of_fault("nonce", Some(json!(longest))), None);
    for value in [json!(longest + "x"), json!(5), json!(null)] {
        assert_eq!(place_of_fault("nonce", Some(value)).unwrap(), "commit.nonce");
    }
}

#[test]
fn a_charter_names_version_2_or_none() {
    let with_version = |version: Value| {
        let charter = json!({"nonce": "n", "contracts": {"main": {"founder": key("ann")}}, "version": version});
        Charter::parse(charter.to_string().as_bytes())
    };
    assert_eq!(with_version(json!(2)).unwrap().version(), Version::Two);
    for other in [json!(0), json!(1), json!(3), json!("2"), json!(null)] {
        assert_eq!(with_version(other).unwrap_err().code(), "malformed");
    }
}
