//! Each limit of version 2 is exact, is named in its refusal, and leaves no entry.

use contract_lang::Action;
use ledger::{Commit, CommitId, Log, NoGame, Rejection, Verdict, limits};
use serde_json::json;

use crate::club::{Answer, Club, HOUR, note, pay, removal, signed};

#[track_caller]
fn assert_too_large(refusal: &Rejection, expected_limit: usize, name: &str) {
    let is_named = refusal.to_string().contains(name);
    assert!(is_named && matches!(refusal, Rejection::TooLarge { limit, .. } if *limit == expected_limit), "{refusal}");
}

#[track_caller]
fn assert_malformed(answer: Answer, name: &str) {
    let refusal = answer.unwrap_err();
    assert!(refusal.code() == "malformed" && refusal.to_string().contains(name), "{refusal}");
}

#[test]
fn a_path_has_1024_bytes() {
    let mut club = Club::new();
    let path = |bytes: usize| format!("/{}.num", "a".repeat(bytes - 5));
    let posting = |bytes| vec![Action::post(path(bytes), 1).unwrap()];
    let ruling = |bytes| vec![Action::rule("long", format!("always(-modifies({}))", path(bytes)))];
    for actions in [posting(1025), ruling(1025)] {
        assert_malformed(club.answer(&club.floating(actions), "ann bob"), "1024");
    }
    club.commit([posting(1024), ruling(1024)].concat(), "ann bob");
}

/// A rule that always holds, with `count` tallies of the values that are posted under `/desk`.
fn rule_with_tallies(count: usize) -> Action {
    let comparisons = vec!["+num_gte(sum(/desk/$k.num, 1h), 0)"; count];
    Action::rule("tallies", format!("always({})", comparisons.join(" & ")))
}

#[test]
fn a_rule_has_16_tallies() {
    let mut club = Club::new();
    let refusal = Commit::floating(club.log().id(), "main", club.now + 1, vec![rule_with_tallies(17)]).unwrap_err();
    assert_malformed(Err(refusal), "tallies");
    club.commit(vec![rule_with_tallies(16)], "ann bob");
}

#[test]
fn the_rules_remember_262144_items_and_a_member_can_still_be_removed() {
    let mut club = Club::new();
    club.commit(vec![rule_with_tallies(16)], "ann bob");
    let posts = |names: usize| (0..names).map(|name| Action::post(format!("/desk/n{name}.num"), 1).unwrap()).collect();
    // Each of these adds an item for each of 256 names and 16 tallies.
    for _ in 0..64 {
        club.commit(posts(256), "ann bob");
    }
    let size = club.log().size();
    assert_too_large(&club.answer(&club.floating(posts(1)), "ann bob").unwrap_err(), 262_144, "items");
    assert_eq!(club.log().size(), size);

    club.commit(note(), "ann");
    club.commit(removal("cy"), "ann bob");
    club.now += HOUR;
    club.commit(posts(1), "ann bob");
}

/// The club's log, as it would be had it accepted `count` floating commits that expire at `expires`.
fn with_floated(club: &Club, count: usize, expires: u64) -> Log<NoGame> {
    let floated = (0..count).map(|number| (expires, CommitId(*blake3::hash(&number.to_be_bytes()).as_bytes())));
    let mut snapshot = json!(club.log());
    snapshot["accounts"]["main"]["floated"] = json!(floated.collect::<Vec<_>>());
    serde_json::from_value(snapshot).unwrap()
}

#[test]
fn a_contract_remembers_65536_floating_commits_and_a_member_can_still_be_removed() {
    let club = Club::new();
    let first_expiry = club.now + 10;
    let mut log = with_floated(&club, limits::FLOATING_COMMITS - 1, first_expiry);
    let mut send = |commit: &Commit, time| match log.judge(&signed(commit, "ann bob"), time) {
        Verdict::Accepted(pending) => Ok(log.apply(pending).0.index),
        Verdict::Dropped(refusal) => Err(refusal),
        Verdict::Logged(refusal, _) => panic!("{refusal} was logged"),
    };
    let last = club.floating(pay(1));
    let one_too_many = club.floating(pay(2));
    send(&last, club.now).unwrap();
    assert_too_large(&send(&one_too_many, club.now).unwrap_err(), 65_536, "floating commits");
    let removal_and_more = club.floating([removal("cy"), note()].concat());
    assert_too_large(&send(&removal_and_more, club.now).unwrap_err(), 65_536, "floating commits");

    send(&Commit::new(last.log(), "main", Some(last.id()), pay(3)).unwrap(), club.now).unwrap();
    send(&club.floating(removal("cy")), club.now).unwrap();
    send(&one_too_many, first_expiry - 1).unwrap_err();
    send(&one_too_many, first_expiry).unwrap();
}

#[test]
fn a_key_declines_256_commits_on_a_head_and_has_4096_remembered() {
    let mut club = Club::new();
    let mut amounts = 0..;
    let mut decline_another = |club: &mut Club, name| {
        let payment = club.floating(pay(amounts.next().unwrap()));
        club.answer_to_decline(&payment, name)
    };
    for _ in 0..limits::REMEMBERED_DECLINES / limits::DECLINES_ON_HEAD {
        for _ in 0..limits::DECLINES_ON_HEAD {
            decline_another(&mut club, "ann").unwrap();
        }
        assert_too_large(
            &decline_another(&mut club, "ann").unwrap_err(),
            256,
            "declines by one key before the contract accepts",
        );
        club.commit(note(), "cy");
    }
    assert_too_large(&decline_another(&mut club, "ann").unwrap_err(), 4096, "declines by one key");
    assert_eq!(club.decline(&club.floating(pay(0)), "ann"), "repeated");
    decline_another(&mut club, "bob").unwrap();

    club.now += HOUR - 1;
    decline_another(&mut club, "ann").unwrap_err();
    club.now += 1;
    decline_another(&mut club, "ann").unwrap();
}
