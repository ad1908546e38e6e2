//! Declining a commit, and taking a signature back.

use ledger::{Checkpoint, Notary, Rejection, SecretKey, Verifier};
use serde_json::{Value, json};

use crate::club::{Club, DAY, HOUR, envelope, key, note, pay, removal};

/// The member `name` of the error document for `rejection`.
fn member(rejection: Rejection, name: &str) -> Value {
    let Rejection::Foul(foul) = rejection else { panic!("{rejection}") };
    foul.position[name].clone()
}

#[test]
fn a_declined_signature_counts_no_longer_and_others_can_carry_the_commit() {
    let mut club = Club::new();
    let payment = club.floating(pay(900));
    club.send(&payment, "ann");
    assert_eq!(club.decline(&payment, "ann"), "entered");
    club.commit(note(), "cy");

    let size = club.log().size();
    let refusal = club.answer(&payment, "ann bob cy").unwrap_err();
    assert_eq!(refusal.code(), "withdrawn");
    assert_eq!(member(refusal, "key"), json!(key("ann")));
    assert_eq!(club.log().size(), size);

    assert_eq!(club.send(&payment, "bob"), "rule_refused two");
    assert_eq!(club.send(&payment, "cy"), "entered");
    assert!(!club.entries().last().unwrap().envelope().unwrap().signatures.contains_key(&key("ann")));
    club.assert_sound();
}

#[test]
fn a_decline_is_logged_once_as_a_refusal_and_has_one_receipt() {
    let mut club = Club::new();
    let notary = Notary::new(SecretKey::insecure("referee"), None);
    let payment = club.floating(pay(1));
    let first = club.answer_to_decline(&payment, "cy").unwrap();
    let entry = club.entries().pop().unwrap().to_bytes();
    let members: Value = serde_json::from_slice(&entry).unwrap();
    assert_eq!(members["kind"], "refusal");
    assert_eq!(members["error"], json!({"code": "declined"}));

    let receipt = first.receipt(&notary);
    let checkpoint = Checkpoint::open(&receipt.note, &notary.public_key()).unwrap();
    assert_eq!(receipt.proves(&checkpoint, ledger::tree::leaf_hash(&entry)), Ok(()));

    // The first answer stands even when the key is no member any more.
    club.commit(removal("cy"), "ann bob");
    let again = club.reopened().answer_to_decline(&payment, "cy").unwrap();
    assert!(first.fresh && !again.fresh);
    assert_eq!(again.receipt(&notary), receipt);
}

#[test]
fn a_decline_that_is_refused_leaves_no_trace() {
    let mut club = Club::new();
    let stale = club.on_head(pay(1));
    let on_head = club.on_head(pay(2));
    let floating = club.floating(pay(3));
    let expired = club.floating(pay(4));
    club.send(&on_head, "ann bob");
    club.send(&floating, "ann bob");
    club.now += HOUR;

    for (accepted, index) in [(&on_head, 2), (&floating, 3)] {
        let refusal = club.answer_to_decline(accepted, "stranger").unwrap_err();
        assert_eq!(refusal.code(), "already_accepted");
        assert_eq!(member(refusal, "index"), index);
    }
    assert_eq!(club.decline(&stale, "stranger"), "stale_parent");
    assert_eq!(club.decline(&expired, "stranger"), "expired");
    assert_eq!(club.decline(&club.floating(pay(5)), "stranger"), "not_a_member");
    assert_eq!(club.log().size(), 4);

    // The log forgets the floating commit at this entry, and the store still knows it.
    club.commit(note(), "cy");
    assert_eq!(club.decline(&floating, "ann"), "already_accepted");
}

#[test]
fn neither_kind_of_signature_passes_for_the_other() {
    let payment = Club::new().floating(pay(1));
    let verifier = Verifier::default();
    let mut decline = payment.declined_by(&SecretKey::insecure("ann"));
    assert_eq!(verifier.verify(decline.clone()).unwrap_err().code(), "bad_signature");
    assert_eq!(verifier.verify_decline(envelope(&payment, "ann")).unwrap_err().code(), "bad_signature");

    decline.signatures.extend(payment.declined_by(&SecretKey::insecure("bob")).signatures);
    assert_eq!(verifier.verify_decline(decline).unwrap_err().code(), "malformed");
    assert_eq!(verifier.verify_decline(envelope(&payment, "")).unwrap_err().code(), "malformed");
}

#[test]
fn a_commit_that_expires_too_late_can_be_declined_and_stays_so() {
    let mut club = Club::new();
    let payment = club.floating(pay(1)).with_expiry(club.now + 40 * DAY).unwrap();
    assert_eq!(club.decline(&payment, "ann"), "entered");
    assert_eq!(club.send(&payment, "ann bob"), "malformed");
    club.now += 35 * DAY;
    club.commit(note(), "cy");
    assert_eq!(club.send(&payment, "ann bob"), "withdrawn");
}

#[test]
fn a_decline_is_remembered_for_as_long_as_its_commit_could_be_accepted() {
    let mut club = Club::new();
    let commits = [club.on_head(pay(1)), club.floating(pay(2)), club.floating(pay(3))];
    let remembered = |club: &Club| {
        let account = club.log().account("main").unwrap();
        commits.each_ref().map(|commit| account.decliners(commit.id()).count())
    };
    for commit in &commits {
        club.decline(commit, "ann");
    }
    assert_eq!(club.send(&commits[0], "ann bob"), "withdrawn");
    assert_eq!(remembered(&club), [1, 1, 1]);
    club.send(&commits[1], "bob cy");
    assert_eq!(remembered(&club), [0, 0, 1]);
    club.now += HOUR;
    club.commit(note(), "cy");
    assert_eq!(remembered(&club), [0, 0, 0]);
}

#[test]
fn declines_and_logged_refusals_are_counted_apart() {
    let mut club = Club::new();
    for amount in 0..20 {
        assert_eq!(club.decline(&club.floating(pay(amount)), "ann"), "entered");
    }
    let logged = (100..120).filter(|amount| club.is_logged(&club.floating(pay(*amount)), "ann")).count();
    assert_eq!(logged, 8);
    assert_eq!(club.decline(&club.floating(pay(100)), "ann"), "entered");
    club.assert_sound();
}

#[test]
fn a_process_that_is_behind_honours_a_decline_and_an_acceptance() {
    let mut club = Club::new();
    let payment = club.floating(pay(1));
    let [mut second, mut third, mut fourth] = [(); 3].map(|()| club.reopened());
    club.decline(&payment, "ann");
    assert_eq!(second.send(&payment, "ann bob"), "withdrawn");
    assert_eq!(third.decline(&payment, "ann"), "repeated");
    assert_eq!(club.send(&payment, "bob cy"), "entered");
    assert_eq!(second.send(&payment, "bob cy"), "repeated");
    assert_eq!(third.decline(&payment, "ann"), "already_accepted");
    assert_eq!(fourth.decline(&payment, "bob"), "already_accepted");
}
