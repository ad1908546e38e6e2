//! Commits that are judged ahead of the store, and logs that leave memory and come back.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use contract_lang::{Action, Version};
use ledger::store::StoreError;
use ledger::{Commit, Sequencer, Verified};

use crate::club::{Club, note, pay, signed};
use crate::counting_store::CountingStore;

fn club_on_counting_store() -> (Club, Arc<CountingStore>) {
    let store = Arc::new(CountingStore::default());
    (Club::founded(store.clone(), Version::Two), store)
}

/// The index of each commit that the run has entered.
fn run(club: &mut Club, commits: &[Verified]) -> Vec<Option<u64>> {
    let mut runs = Sequencer::accept_runs(vec![(&mut club.sequencer, commits.iter().collect())], club.now);
    runs.remove(0).into_iter().map(|entered| entered.map(|entered| entered.index)).collect()
}

fn payments(club: &Club, amounts: &[i64]) -> Vec<Verified> {
    amounts.iter().map(|amount| signed(&club.floating(pay(*amount)), "ann bob")).collect()
}

#[test]
fn a_run_takes_one_sync_and_each_commit_sees_those_before_it() {
    let (mut club, store) = club_on_counting_store();
    club.commit(vec![Action::rule("budget", "always(+num_lte(sum([+PAY] /pay/amount.num, 1h), 10))")], "ann bob");
    let commits = payments(&club, &[6, 6, 5, 4]);
    // A run ends early if it takes long, as it may on a busy machine.
    let mut outcomes = Vec::new();
    for _ in 0..100 {
        let mut trial = club.reopened();
        store.fails_appends.store(true, SeqCst);
        store.longest_append.store(0, SeqCst);
        assert_eq!(run(&mut trial, &commits), [None; 4]);
        outcomes.push(store.longest_append.load(SeqCst));
    }
    assert!(outcomes.contains(&2), "{outcomes:?}");

    store.fails_appends.store(false, SeqCst);
    let entered = run(&mut club, &commits);
    assert_eq!(entered[..3], [Some(3), None, None]);
    assert_eq!(club.sequencer.submit(&commits[3], club.now).unwrap().unwrap().index, 4);
    club.assert_sound();
}

#[test]
fn nothing_of_a_run_is_left_when_its_sync_fails() {
    let (mut club, store) = club_on_counting_store();
    let root = club.log().tree().root();
    let commits = payments(&club, &[1, 2, 3]);
    store.fails_appends.store(true, SeqCst);
    assert_eq!(run(&mut club, &commits), [None; 3]);
    club.sequencer.catch_up().unwrap();
    assert_eq!(club.log().tree().root(), root);

    store.fails_appends.store(false, SeqCst);
    let entered = club.sequencer.submit(&commits[1], club.now).unwrap().unwrap();
    assert_eq!((entered.index, entered.fresh), (2, true));
    club.assert_sound();
}

#[test]
fn a_run_that_another_process_overtakes_is_judged_again() {
    let mut club = Club::new();
    let commits = payments(&club, &[1, 2, 3]);
    club.reopened().sequencer.submit(&commits[2], club.now).unwrap().unwrap();
    assert_eq!(run(&mut club, &commits), [None; 3]);
    let indexes: Vec<_> =
        commits.iter().map(|sent| club.sequencer.submit(sent, club.now).unwrap().unwrap().index).collect();
    assert_eq!(indexes, [3, 4, 2]);
    club.assert_sound();
}

#[test]
fn a_log_that_was_unloaded_must_come_back_no_shorter() {
    let (mut club, store) = club_on_counting_store();
    club.commit(note(), "ann");
    let root = club.log().tree().root();
    club.sequencer.unload();
    store.hidden_entries.store(1, SeqCst);
    assert!(matches!(club.sequencer.load(), Err(StoreError::Damaged(_))));
    store.hidden_entries.store(0, SeqCst);
    club.sequencer.load().unwrap();
    assert_eq!(club.log().tree().root(), root);
}

#[test]
fn costly_entries_bring_a_snapshot_before_their_count_does() {
    let mut club = Club::new();
    let log = club.log().id();
    let rules = (0..64).map(|number| {
        Action::rule(format!("r{number}"), "always([+modifies(/pay/$k.text) -num_lte(/held/$k.num, /limit.num)] false)")
    });
    club.commit(rules.collect(), "ann bob");
    for round in 0..20 {
        let held = (0..250).map(|name| Action::post(format!("/held/n{round}_{name}.num"), 250 * round + name).unwrap());
        club.commit(held.collect(), "ann bob");
    }
    while club.store.snapshot(&log).unwrap().is_none() {
        club.commit(vec![Action::post("/limit.num", club.log().size() % 2 * 9999).unwrap()], "ann bob");
    }
    assert!(club.log().size() < 256);
}

#[test]
fn a_snapshot_by_other_source_code_is_ignored() {
    let mut club = Club::new();
    let log = club.log().id();
    while club.store.snapshot(&log).unwrap().is_none() {
        club.commit(pay(7), "ann bob");
    }
    let amount = |club: &Club| club.log().account("main").unwrap().contract().state().get("/pay/amount.num").cloned();
    let snapshot = String::from_utf8(club.store.snapshot(&log).unwrap().unwrap()).unwrap();
    // A value that no entry has shows whether the snapshot was used.
    let marked = snapshot.replace("\"/pay/amount.num\":7", "\"/pay/amount.num\":8");
    club.store.save_snapshot(&log, marked.as_bytes()).unwrap();
    assert_eq!(amount(&club.reopened()), Some(8.into()));

    let of_ledger = marked.replacen(env!("SOURCE_HASH"), "0", 1);
    let of_language = marked.replacen("\"source_hash\":\"", "\"source_hash\":\"0", 1);
    for other in [of_ledger, of_language] {
        club.store.save_snapshot(&log, other.as_bytes()).unwrap();
        assert_eq!(amount(&club.reopened()), Some(7.into()));
    }
}

#[test]
fn a_log_at_its_memory_limit_takes_only_deletes_and_repeats() {
    let mut club = Club::new();
    club.sequencer = club.sequencer.with_memory_limit(1 << 20);
    let post = |number: usize| vec![Action::post(format!("/v{number}.text"), "x".repeat(30_000)).unwrap()];
    let mut accepted: Vec<Commit> = Vec::new();
    let (refused, error) = loop {
        let commit = club.floating(post(accepted.len()));
        match club.sequencer.submit(&signed(&commit, "ann bob"), club.now) {
            Ok(verdict) => accepted.push(verdict.map(|_| commit).unwrap()),
            Err(error) => break (commit, error),
        }
    };
    assert!(error.is_memory_limit() && accepted.len() > 20, "{error} after {}", accepted.len());
    assert!(club.sequencer.footprint() <= 1 << 20);
    assert_eq!(club.send(&accepted[0], "ann bob"), "repeated");
    club.commit((0..4).map(|number| Action::delete(format!("/v{number}.text")).unwrap()).collect(), "ann bob");
    assert_eq!(club.send(&refused, "ann bob"), "entered");
}
