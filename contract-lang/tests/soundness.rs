//! No history that the real checker accepts contradicts anything that the analysis calls proved.
//!
//! `SEEDS=1000..9000 cargo test -p contract-lang --test soundness` tries other contracts, and more.
#![allow(clippy::unwrap_used, clippy::panic)]

mod adversary;
#[path = "adversary/attack.rs"]
mod attack;

use adversary::Dice;
use attack::Tally;
use contract_lang::Version;

/// Runs `attack` on `count` seeds, and demands that at least so many statements of each kind were attacked.
fn run(version: Version, count: u64, attack: fn(&mut Dice<'_>, &mut Tally), least: &[(&str, usize)]) {
    let given = std::env::var("SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = Tally::new();
    for seed in given.clone().unwrap_or(0..count) {
        let attacked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            attack(&mut Dice::new(seed, &[], version), &mut tally)
        }));
        assert!(attacked.is_ok(), "seed {seed}");
    }
    println!("{tally:?}");
    for (kind, least) in least.iter().filter(|_| given.is_none()) {
        assert!(tally.get(kind).is_some_and(|count| count >= least), "too few of \"{kind}\": {tally:?}");
    }
}

#[test]
fn no_history_contradicts_a_claim_a_row_or_a_finding() {
    let least = [
        ("proved claim", 30),
        ("refuted claim", 200),
        ("table row", 200),
        ("implied", 5),
        ("no-new-rule", 10),
        ("no-deadlock", 20),
        ("no-takeover", 10),
        ("no-veto", 10),
    ];
    run(Version::One, 80, attack::attack_check, &least);
}

#[test]
fn no_history_shows_a_difference_that_was_ruled_out() {
    run(Version::One, 300, attack::attack_diff, &[("no difference", 10)]);
}

#[test]
fn no_history_shows_harm_in_a_draft_that_was_found_harmless() {
    run(Version::One, 150, attack::attack_review, &[("harmless draft", 10), ("alarming draft", 30)]);
}

#[test]
fn in_version_2_no_history_contradicts_a_claim_a_row_or_a_finding() {
    let least = [
        ("proved claim", 20),
        ("proved claim with a condition", 100),
        ("refuted claim", 200),
        ("table row", 150),
        ("no-deadlock", 15),
        ("no-veto", 5),
    ];
    run(Version::Two, 60, attack::attack_check, &least);
}

#[test]
fn in_version_2_no_history_shows_a_difference_that_was_ruled_out() {
    run(Version::Two, 200, attack::attack_diff, &[("no difference", 10)]);
}

#[test]
fn in_version_2_no_history_shows_harm_in_a_draft_that_was_found_harmless() {
    run(Version::Two, 150, attack::attack_review, &[("harmless draft", 5), ("alarming draft", 15)]);
}
