//! What an audit confirms of a log of version 2.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use contract_lang::{Action, Version};
use ledger::{Checkpoint, Commit, SecretKey};
use referee::audit::Expectations;

use crate::club::{Club, adding, board, key, roster, rules};
use crate::table::{audit, export_of};

const HOUR: u64 = 3_600_000;
const HOURLY: &str = "hourly: always(+num_lte(sum([+PAY] /pay/amount.num, 1h), 10))\n";

fn pay(amount: i64) -> Vec<Action> {
    vec![Action::named("PAY"), Action::post("/pay/amount.num", amount).unwrap()]
}

/// A club that has had its first commit, and its clock.
fn founded(actions: Vec<Action>) -> (Club, Arc<AtomicU64>) {
    let clock = Arc::new(AtomicU64::new(referee::system_time()));
    let time = clock.clone();
    let mut club = Club::in_version(Version::Two, &["main"]);
    club.referee = club.referee.with_clock(Arc::new(move || time.load(Ordering::SeqCst)));
    club.commit(actions, "founder");
    (club, clock)
}

#[test]
fn the_expected_rules_run_on_the_times_of_the_entries() {
    let (club, clock) = founded([board("a b"), adding(HOURLY)].concat());
    club.commit(pay(10), "a");
    clock.fetch_add(2 * HOUR, Ordering::SeqCst);
    club.commit(pay(10), "a");
    assert_eq!(club.audit(vec![rules(None, HOURLY)], vec![roster(None, "a b")]).unwrap().confirmed.len(), 2);
}

#[test]
fn a_rule_that_differs_in_any_term_is_not_confirmed() {
    let (club, _) = founded(adding(HOURLY));
    for (written, other) in [("1h", "2h"), (", 1h", ""), ("10", "11"), ("+PAY", "-PAY"), ("amount", "fee")] {
        let fault = club.audit(vec![rules(None, &HOURLY.replace(written, other))], vec![]).unwrap_err();
        assert!(fault.why.contains("its hourly is"), "{fault}");
    }
    assert_eq!(club.audit(vec![rules(None, &HOURLY.replace("10", "\"10\""))], vec![]).unwrap().confirmed.len(), 1);
}

#[test]
fn set_up_cannot_fill_a_tally() {
    let wait = "wait: always([+PAY -num_gte(count([-PAY]), 1)] false)";
    let (club, _) = founded([board("a"), adding(wait)].concat());
    club.commit(board("b"), "founder").commit(pay(1), "a");
    let fault = club.audit(vec![rules(None, wait)], vec![roster(None, "a b")]).unwrap_err();
    assert!(fault.entry == Some(3) && fault.why.contains("refused by wait"), "{fault}");
}

#[test]
fn a_declined_commit_neither_breaks_nor_completes_the_terms() {
    let (club, clock) = founded(board("a b"));
    for actions in [board("c"), adding(HOURLY), pay(1)] {
        let commit = Commit::floating(club.log, "main", clock.load(Ordering::SeqCst) + HOUR, actions).unwrap();
        club.referee.decline(club.log, commit.declined_by(&SecretKey::insecure("a"))).unwrap();
    }
    let report = club.audit(vec![], vec![roster(None, "a b")]).unwrap();
    assert_eq!(report.commits, 1);
    assert!(!report.contracts["main"].signers.contains_key(&key("a")));
    assert!(club.audit(vec![], vec![roster(None, "a b c")]).unwrap_err().why.contains("it lacks /board/c.id"));
    assert!(club.audit(vec![rules(None, HOURLY)], vec![]).unwrap_err().why.contains("it lacks hourly"));
}

#[test]
fn the_receipt_of_a_decline_does_not_confirm_its_commit() {
    let (club, clock) = founded(board("a b"));
    let commit = Commit::floating(club.log, "main", clock.load(Ordering::SeqCst) + HOUR, pay(1)).unwrap();
    let notary = club.referee.notary();
    let receipt =
        club.referee.decline(club.log, commit.declined_by(&SecretKey::insecure("a"))).unwrap().receipt(notary);
    let checkpoint = Checkpoint::open(&receipt.note, &notary.public_key()).unwrap();
    let given_as_that_of = |accepted| {
        let receipts = vec![(receipt.clone(), checkpoint.clone(), accepted)];
        audit(&export_of(&club.lines(), &receipt.note), notary, &Expectations { receipts, ..Expectations::default() })
    };
    assert!(given_as_that_of(None).unwrap().confirmed[0].contains(&format!("a decline of commit {}", commit.id())));
    assert!(given_as_that_of(Some(commit.id())).unwrap_err().why.contains("it declines a commit"));
}
