//! A log that is opened from a snapshot judges exactly as one that is replayed from its start.

use std::collections::BTreeSet;

use contract_lang::Action;
use fastrand::Rng;
use ledger::{Commit, Declining, Log, NoGame, Pending, Verdict};

use crate::club::{Club, declined, note, pay, removal, replayed, seat, signed};

const MINUTE: u64 = 60_000;
const NAMES: [&str; 4] = ["ann", "bob", "cy", "dee"];
const RULES: [(&str, &str); 5] = [
    ("hourly", "always([+PAY -num_lte(sum([+PAY] /pay/amount.num, 1h), 20)] false)"),
    ("each", "always([+PAY -num_lte(count([+PAY +signed_by(/team/$k.id)], 20m), 2)] false)"),
    ("desks", "always([+modifies(/desk/$k.num) -num_gte(sum(/desk/$k.num), 0)] false)"),
    ("due", "always([+modifies(/desk/$k.num) +before(/due/$k.datetime)] false)"),
    ("rested", "always([+PAY +num_gte(count([+NOTE], 5m), 2)] false)"),
];

/// A commit or a decline that is sent at some time.
struct Step {
    commit: Commit,
    signers: String,
    is_decline: bool,
    time: u64,
}

/// Random steps, many of which return to an earlier commit.
struct Steps {
    rng: Rng,
    time: u64,
    drafted: Vec<Commit>,
}

impl Steps {
    fn actions(&mut self) -> Vec<Action> {
        let name = self.rng.choice(NAMES).unwrap();
        match self.rng.u8(..10) {
            0..=3 => pay(self.rng.i64(-2..9)),
            4 | 5 => vec![Action::post(format!("/desk/{name}.num"), self.rng.i64(-4..5)).unwrap()],
            6 => {
                // The club's clock starts at 08:00 of this day.
                let due = format!("2027-01-{}T{:02}:00:00Z", self.rng.u8(15..17), self.rng.u8(..24));
                vec![Action::post(format!("/due/{name}.datetime"), due).unwrap()]
            }
            7 if self.rng.bool() => vec![seat("dee")],
            7 => removal("dee"),
            _ => note(),
        }
    }

    fn draft(&mut self, log: &Log<NoGame>) -> Commit {
        let expires = self.time + self.rng.u64(1..90) * MINUTE;
        let head = log.account("main").unwrap().head();
        let actions = self.actions();
        match self.rng.u8(..6) {
            0 => Commit::new(log.id(), "main", head, actions),
            1 => Commit::new(log.id(), "main", head, actions).and_then(|commit| commit.with_expiry(expires)),
            _ => Commit::floating(log.id(), "main", expires, actions),
        }
        .unwrap()
    }

    fn next(&mut self, log: &Log<NoGame>) -> Step {
        // The clock sometimes goes back.
        self.time = self.time + self.rng.u64(..6) * MINUTE - MINUTE;
        let commit = if self.drafted.is_empty() || self.rng.bool() {
            let commit = self.draft(log);
            self.drafted.push(commit.clone());
            commit
        } else {
            self.drafted[self.rng.usize(self.drafted.len().saturating_sub(8)..self.drafted.len())].clone()
        };
        let is_decline = self.rng.u8(..4) == 0;
        let count = if is_decline { 1 } else { self.rng.usize(1..4) };
        Step { commit, signers: self.rng.choose_multiple(NAMES, count).join(" "), is_decline, time: self.time }
    }
}

/// All that can be seen of a verdict.
#[derive(Debug, PartialEq, Eq)]
struct Seen {
    code: &'static str,
    detail: String,
    entry: Option<String>,
}

fn take(log: &mut Log<NoGame>, step: &Step) -> Seen {
    let enter = |log: &mut Log<NoGame>, pending: Pending<NoGame>| String::from_utf8(log.apply(pending).1.entry).ok();
    if step.is_decline {
        return match log.judge_decline(&declined(&step.commit, &step.signers), step.time) {
            Ok(Declining::Logged(pending)) => {
                Seen { code: "declined", detail: String::new(), entry: enter(log, *pending) }
            }
            Ok(Declining::Repeated(index)) => Seen { code: "repeated", detail: index.to_string(), entry: None },
            Ok(_) => panic!("a decline has an outcome that this test does not know"),
            Err(refusal) => Seen { code: refusal.code(), detail: refusal.to_string(), entry: None },
        };
    }
    match log.judge(&signed(&step.commit, &step.signers), step.time) {
        Verdict::Accepted(pending) => Seen { code: "accepted", detail: String::new(), entry: enter(log, pending) },
        Verdict::Logged(refusal, pending) => {
            Seen { code: refusal.code(), detail: refusal.to_string(), entry: enter(log, pending) }
        }
        Verdict::Dropped(refusal) => Seen { code: refusal.code(), detail: refusal.to_string(), entry: None },
    }
}

#[test]
fn a_snapshot_changes_no_verdict() {
    let mut codes = BTreeSet::new();
    let mut refusing_rules = BTreeSet::new();
    for seed in 0..6 {
        let mut club = Club::new();
        club.commit(RULES.map(|(name, formula)| Action::rule(name, formula)).to_vec(), "ann bob");
        let mut steps = Steps { rng: Rng::with_seed(seed), time: club.now, drafted: Vec::new() };
        while club.store.snapshot(&club.log().id()).unwrap().is_none() || steps.rng.u8(..8) > 0 {
            let step = steps.next(club.log());
            club.now = step.time;
            if step.is_decline {
                club.decline(&step.commit, &step.signers);
            } else {
                club.send(&step.commit, &step.signers);
            }
        }

        let mut from_start = replayed(club.log().id(), &club.entries()).unwrap();
        let mut from_snapshots = club.reopened().log().clone();
        for number in 0..200 {
            let step = steps.next(&from_start);
            let seen = take(&mut from_start, &step);
            assert_eq!(take(&mut from_snapshots, &step), seen, "seed {seed}, step {number}");
            if steps.rng.u8(..4) == 0 {
                from_snapshots = serde_json::from_slice(&serde_json::to_vec(&from_snapshots).unwrap()).unwrap();
            }
            codes.insert(seen.code);
            if seen.code == "rule_refused" {
                refusing_rules
                    .extend(RULES.map(|(name, _)| name).into_iter().filter(|name| seen.detail.contains(name)));
            }
        }
    }
    for code in ["accepted", "already_accepted", "declined", "expired", "repeated", "stale_parent", "withdrawn"] {
        assert!(codes.contains(code), "no step gave {code}");
    }
    assert_eq!(refusing_rules.len(), RULES.len(), "only {refusing_rules:?} refused");
}
