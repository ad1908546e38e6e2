//! A handover between two stores that is cut short at each of its steps.

use std::sync::atomic::Ordering::SeqCst;

use ledger::LogId;
use ledger::store::{Handover, Record, Store, StoreError};

use crate::counting_store::CountingStore;

const LOGS: [LogId; 3] = [LogId([1; 32]), LogId([2; 32]), LogId([3; 32])];

fn free(store: &CountingStore) -> [bool; 3] {
    LOGS.map(|log| !store.is_held(Some(&log)).unwrap())
}

fn hand_over(from: &CountingStore, to: &CountingStore, name: &str) -> Result<(), StoreError> {
    Handover::begin(to)?.finish(from, name)
}

/// Two stores after a handover that was to fail at `step`. The old one had the `released` logs free.
fn cut_short(released: [bool; 3], step: usize) -> (CountingStore, CountingStore) {
    let from = CountingStore::default();
    let to = CountingStore { countdown: from.countdown.clone(), ..CountingStore::default() };
    if released.contains(&false) {
        from.hold().unwrap();
    }
    for (log, is_released) in LOGS.iter().zip(released) {
        from.append(log, &[Record { index: 0, commit: None, hashes: Vec::new(), entry: Vec::new() }]).unwrap();
        if is_released {
            from.release(Some(log)).unwrap();
        }
    }
    to.hold().unwrap();
    from.countdown.store(step, SeqCst);
    let outcome = hand_over(&from, &to, "new");
    assert_eq!(outcome.is_ok(), from.countdown.swap(0, SeqCst) > 0);
    (from, to)
}

#[test]
fn no_log_is_ever_free_in_both_and_another_try_ends_it() {
    for (released, step) in
        [[true; 3], [true, false, true]].into_iter().flat_map(|logs| (1..9).map(move |step| (logs, step)))
    {
        let (from, to) = cut_short(released, step);
        assert!(!free(&from).into_iter().zip(free(&to)).any(|both| both == (true, true)), "step {step}");
        // A store that holds nothing is in use, and is no destination any more.
        if to.is_held(None).unwrap() {
            hand_over(&from, &to, "new").unwrap();
        }
        assert_eq!((free(&from), free(&to)), ([false; 3], released), "step {step}");
    }
}

#[test]
fn what_was_meant_for_one_store_frees_no_other() {
    let step_after_the_hold = 4;
    let (from, to) = cut_short([true; 3], step_after_the_hold);
    let namesake = CountingStore::default();
    hand_over(&from, &namesake, "new").unwrap();
    hand_over(&from, &to, "another name").unwrap();
    assert_eq!([free(&from), free(&namesake), free(&to)], [[false; 3]; 3]);
}
