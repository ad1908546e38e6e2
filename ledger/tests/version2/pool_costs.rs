//! How much of a pool is read, counted in rows.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use contract_lang::Version;

use crate::club::{Club, note, pay};
use crate::counting_store::CountingStore;

#[test]
fn a_commit_reads_no_more_rows_in_a_full_pool() {
    let store = Arc::new(CountingStore::default());
    let mut club = Club::founded(store.clone(), Version::Two);
    for amount in 0..2000 {
        club.send(&club.floating(pay(amount)), "ann");
    }
    // Each reads its own row, and bears its share of the tidyings.
    assert!(store.rows_read.swap(0, SeqCst) <= 2000 * 4);

    club.commit(note(), "cy");
    assert_eq!(club.send(&club.floating(pay(-1)), "ann bob"), "entered");
    assert_eq!(store.rows_read.load(SeqCst), 0);
    assert_eq!(club.send(&club.floating(pay(1999)), "bob"), "entered");
    assert_eq!(store.rows_read.load(SeqCst), 2);
    assert!((1024..=1536).contains(&club.stored_rows()));
}

#[test]
fn signatures_are_pooled_in_memory_if_the_store_has_no_place_for_them() {
    let store = CountingStore { has_no_floating_pools: true, ..CountingStore::default() };
    let mut club = Club::founded(Arc::new(store), Version::Two);
    let payment = club.floating(pay(1));
    club.send(&payment, "ann");
    club.commit(note(), "cy");
    assert_eq!(club.send(&payment, "bob"), "entered");
}
