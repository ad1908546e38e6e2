//! The entries that a dishonest referee might write, each of which makes its log unsound.

use contract_lang::Action;
use ledger::{Body, Checked, Commit, Entry, EntryError, Envelope, NoGame, Replay, SecretKey, Verifier};

use crate::club::{Club, DAY, HOUR, envelope, note, pay, replayed};

fn acceptance(commit: &Commit, names: &str) -> Body {
    Body::Commit(envelope(commit, names))
}

fn refusal(envelope: Envelope, code: &str) -> Body {
    Body::Refusal(envelope, EntryError { code: code.into(), rules: Vec::new() })
}

fn decline(commit: &Commit, name: &str) -> Body {
    refusal(commit.declined_by(&SecretKey::insecure(name)), "declined")
}

/// What is wrong with the club's log once `body` is added to it at the club's time, if anything is.
fn fault_of(club: &Club, body: Body) -> Option<String> {
    let index = club.log().size();
    let mut entries = club.entries();
    entries.push(Entry { index, time: club.now, body, ruling: None });
    let fault = replayed(club.log().id(), &entries).err()?;
    assert_eq!(fault.entry, Some(index), "{fault}");
    Some(fault.why)
}

#[track_caller]
fn assert_unsound(club: &Club, body: Body, cause: &str) {
    let why = fault_of(club, body).unwrap();
    assert!(why.contains(cause), "{why}");
}

#[test]
fn a_floating_commit_that_is_entered_twice() {
    let mut club = Club::new();
    let payment = club.floating(pay(1));
    assert_eq!(fault_of(&club, acceptance(&payment, "ann bob")), None);
    club.send(&payment, "ann bob");
    club.commit(note(), "cy");
    assert_unsound(&club, acceptance(&payment, "bob cy"), "in the log already");
    assert_unsound(&club, decline(&payment, "cy"), "in the log already");
    club.now += HOUR;
    club.commit(note(), "cy");
    assert_unsound(&club, acceptance(&payment, "ann bob"), "expired");
}

#[test]
fn a_commit_that_is_accepted_too_late_or_too_early() {
    let mut club = Club::new();
    let commits = [club.floating(pay(1)), club.on_head(pay(1)).with_expiry(club.now + HOUR).unwrap()];
    assert_unsound(&club, acceptance(&commits[0].with_expiry(club.now + 31 * DAY).unwrap(), "ann bob"), "30 days");
    club.now += HOUR;
    for commit in &commits {
        assert_unsound(&club, acceptance(commit, "ann bob"), "expired");
        assert_unsound(&club, refusal(envelope(commit, "ann bob"), "expired"), "may not be logged");
        assert_unsound(&club, decline(commit, "ann"), "expired");
    }
}

#[test]
fn a_signature_that_was_declined() {
    let mut club = Club::new();
    let payment = club.floating(pay(1));
    club.decline(&payment, "ann");
    club.commit(note(), "cy");
    assert_unsound(&club, acceptance(&payment, "ann bob cy"), "withdrawn");
    assert_unsound(&club, refusal(envelope(&payment, "ann"), "withdrawn"), "may not be logged");
    assert_unsound(&club, decline(&payment, "ann"), "repeats the decline in entry 2");
    assert_eq!(fault_of(&club, acceptance(&payment, "bob cy")), None);
}

#[test]
fn a_forged_decline() {
    let club = Club::new();
    let payment = club.floating(pay(1));
    assert_eq!(fault_of(&club, decline(&payment, "ann")), None);
    assert_unsound(&club, refusal(envelope(&payment, "ann"), "declined"), "not valid for a decline");
    assert_unsound(&club, decline(&payment, "stranger"), "not_a_member");

    let by_ann = payment.declined_by(&SecretKey::insecure("ann"));
    let of_another_commit = Envelope { commit: club.floating(pay(2)), signatures: by_ann.signatures.clone() };
    assert_unsound(&club, refusal(of_another_commit, "declined"), "not valid for a decline");
    let with_rules = EntryError { code: "declined".into(), rules: vec!["two".into()] };
    assert_unsound(&club, Body::Refusal(by_ann.clone(), with_rules), "its `error` is");

    let mut by_both = by_ann;
    by_both.signatures.extend(payment.declined_by(&SecretKey::insecure("bob")).signatures);
    assert_unsound(&club, refusal(by_both.clone(), "declined"), "exactly one signature");
    assert_unsound(&club, Body::Commit(by_both), "not valid for this commit");
}

#[test]
fn a_payment_beyond_its_budget() {
    let mut club = Club::new();
    club.commit(vec![Action::rule("hourly", "always(+num_lte(sum(/pay/amount.num, 1h), 10))")], "ann bob");
    club.commit(pay(10), "ann bob");
    club.now += HOUR - 1;
    assert_unsound(&club, acceptance(&club.floating(pay(1)), "ann bob"), "hourly");
}

#[test]
fn a_first_entry_whose_version_is_not_its_charters() {
    let club = Club::new();
    let first = String::from_utf8(club.entries()[0].to_bytes()).unwrap();
    let before_version = first.strip_suffix("\"version\":2}").unwrap();
    for version in [1, 3] {
        let changed = format!("{before_version}\"version\":{version}}}").into_bytes();
        let begun = Replay::<NoGame>::begin(club.log().id(), Checked::new(changed, &Verifier::default()));
        assert!(begun.is_err_and(|fault| fault.why.contains("version")));
    }
}
