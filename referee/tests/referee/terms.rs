//! Holding stand-alone contracts to the expected rules, keys and starting values.

use contract_lang::{Action, Path};
use ledger::{Checked, Fault, Verifier};
use referee::audit::{Auditor, Expectations, Expected, Report};

use crate::club::{Club, adding, board, roster, rules, seat};

const TWO: &str = "two: always(+threshold(2, /board))\n";
const NO_DELETE: &str = "keep: always(-DELETE)\n";

fn pay() -> Vec<Action> {
    vec![Action::named("PAY")]
}

fn limit(amount: u64) -> Vec<Action> {
    vec![Action::post("/limit.num", amount).unwrap()]
}

fn as_expected() -> Club {
    Club::founded([board("a b c"), adding(TWO)].concat())
}

fn by_both(club: &Club) -> Result<Report, Fault> {
    club.audit(vec![rules(None, TWO)], vec![roster(None, "a b c")])
}

fn by_rules(club: &Club) -> Result<Report, Fault> {
    club.audit(vec![rules(None, TWO)], vec![])
}

fn by_roster(club: &Club) -> Result<Report, Fault> {
    club.audit(vec![], vec![roster(None, "a b c")])
}

#[track_caller]
fn assert_fails(audited: Result<Report, Fault>, entry: Option<u64>, cause: &str) {
    let fault = audited.unwrap_err();
    assert!(fault.entry == entry && fault.why.contains(cause), "{fault}");
}

#[test]
fn set_up_may_come_in_one_commit_or_in_several() {
    let at_once = as_expected();
    let keys_first = Club::founded(board("a b c"));
    keys_first.commit(adding(TWO), "a");
    let rules_early = Club::founded([board("a b"), adding(TWO)].concat());
    rules_early.commit(board("c"), "a b");
    for club in [at_once, keys_first, rules_early] {
        club.commit(pay(), "a c").commit(limit(5), "b c").commit(board("a"), "a b");
        assert!(!club.send("main", [pay(), limit(9)].concat(), "a"));
        let confirmed = ["the rules of `main` are those of the file", "the keys of `main` are those of the roster"];
        assert_eq!(by_both(&club).unwrap().confirmed, confirmed);
        assert_eq!(by_rules(&club).unwrap().confirmed, confirmed[..1]);
    }
}

#[test]
fn nothing_else_may_happen_before_set_up_is_complete() {
    let late_rules = Club::founded(board("a b c"));
    late_rules.commit(pay(), "x").commit(adding(TWO), "a");
    assert_fails(by_both(&late_rules), Some(2), "takes the action PAY before the rules of the file are in force");
    assert_fails(by_rules(&late_rules), Some(2), "it lacks two");

    let late_key = Club::founded([board("a b"), adding(TWO)].concat());
    late_key.commit(pay(), "a b").commit(board("c"), "a b");
    assert_fails(by_both(&late_key), Some(2), "it lacks /board/c.id");
    assert_fails(by_roster(&late_key), Some(2), "it lacks /board/c.id");
}

#[test]
fn a_commit_that_sets_up_and_does_more_is_not_exempt() {
    let paid_at_once = Club::founded([board("a b c"), adding(TWO), pay()].concat());
    let with_a_value = Club::founded([board("a b c"), adding(TWO), limit(5)].concat());
    for audit in [by_both, by_rules, by_roster] {
        assert_fails(audit(&paid_at_once), Some(1), "takes the action PAY");
        assert_fails(audit(&with_a_value), Some(1), "posts /limit.num");
    }
}

#[test]
fn the_keys_may_never_differ_from_the_roster() {
    for (change, cause) in [
        (seat("/board/c.id", "x"), "its /board/c.id is"),
        (seat("/board/more/x.id", "x"), "it also has /board/more/x.id"),
        (seat("/guests/x.id", "x"), "it also has /guests/x.id"),
        (seat("/board/twin.id", "a"), "it also has /board/twin.id"),
        (Action::delete("/board/c.id").unwrap(), "it loses /board/c.id"),
    ] {
        let path = change.path().unwrap().to_string();
        let undo = if path == "/board/c.id" { seat(&path, "c") } else { Action::delete(path).unwrap() };
        let club = as_expected();
        club.commit(vec![change], "a b").commit(vec![undo], "a b");
        assert_fails(by_both(&club), Some(2), cause);
        assert_fails(by_roster(&club), Some(2), cause);
        assert_eq!(by_rules(&club).unwrap().commits, 3);
    }
}

#[test]
fn the_rules_may_never_differ_from_the_file() {
    let weaker = Club::founded([board("a b c"), adding(&TWO.replace('2', "1"))].concat());
    assert_fails(by_both(&weaker), Some(1), "its two is `always(+threshold(\"1\", /board))`");

    let respelled =
        Club::founded([board("a b c"), vec![Action::rule("two", "□ threshold( 2,/board ) // two")]].concat());
    assert_eq!(by_both(&respelled).unwrap().confirmed.len(), 2);

    let extended = as_expected();
    extended.commit(adding(NO_DELETE), "a b");
    assert_fails(by_both(&extended), Some(2), "it also has keep");
    assert_eq!(by_roster(&extended).unwrap().commits, 2);
}

#[test]
fn what_never_arrives_is_not_confirmed() {
    assert_fails(by_both(&Club::with_contracts(&["main"])), None, "it lacks two");
    assert_fails(by_both(&Club::founded(board("a b c"))), None, "it lacks two");
    assert_fails(by_both(&Club::founded([board("a b"), adding(TWO)].concat())), None, "it lacks /board/c.id");
}

#[test]
fn set_up_cannot_use_up_a_rule() {
    let wait = "wait: -PAY until +POST & -PAY";
    let audit = |club: &Club| club.audit(vec![rules(None, wait)], vec![roster(None, "a b c")]);
    let in_two_commits = || {
        let club = Club::founded([board("a b"), adding(wait)].concat());
        club.commit(board("c"), "founder");
        club
    };
    assert_fails(audit(in_two_commits().commit(pay(), "a")), Some(3), "refused by wait");
    assert_eq!(audit(in_two_commits().commit(limit(5), "a").commit(pay(), "a")).unwrap().commits, 4);
}

#[test]
fn with_one_flag_only_the_founder_chooses_the_rest_of_set_up() {
    let with_keys_by = |keys: Vec<Action>, signer: &str| {
        let club = Club::founded(board("a b c"));
        club.commit(keys, signer).commit(adding(TWO), "a");
        by_rules(&club)
    };
    assert_eq!(with_keys_by(board("x y"), "founder").unwrap().commits, 3);
    assert_fails(with_keys_by(board("x y"), "x"), Some(2), "posts the key /board/x.id without its founder's");
    assert_fails(with_keys_by(vec![seat("/board/c.id", "x")], "founder"), Some(2), "replaces the key /board/c.id");

    let with_a_rule_by = |signer: &str| {
        let club = Club::founded(board("a b"));
        club.commit(adding(NO_DELETE), signer).commit(board("c"), "a");
        by_roster(&club)
    };
    assert_eq!(with_a_rule_by("founder").unwrap().commits, 3);
    assert_fails(with_a_rule_by("x"), Some(2), "adds the rule keep without its founder's");
}

#[test]
fn expected_starting_values_are_part_of_set_up() {
    let capped = "capped: always([+PAY -num_lte(/limit.num, 5)] false)";
    let audit = |club: &Club| {
        let values = Expected::values(None, "the values", [(Path::new("/limit.num").unwrap(), 5.into())]);
        club.audit(vec![rules(None, capped)], vec![roster(None, "a b c"), values])
    };
    let founded_with = |values: Vec<Action>| Club::founded([board("a b c"), adding(capped), values].concat());
    assert_eq!(audit(founded_with(limit(5)).commit(pay(), "a").commit(limit(9), "a")).unwrap().confirmed.len(), 3);
    assert_fails(audit(&founded_with(limit(9))), Some(1), "its /limit.num is `9`");
    assert_fails(audit(&founded_with(vec![])), None, "it lacks /limit.num");
    let more = [limit(5), vec![Action::post("/approved.bool", true).unwrap()]].concat();
    assert_fails(audit(&founded_with(more)), Some(1), "posts /approved.bool");
}

#[test]
fn each_contract_is_held_to_its_own_files() {
    let club = Club::with_contracts(&["main", "side"]);
    club.commit([board("a b c"), adding(TWO)].concat(), "founder").commit(pay(), "a b");
    assert!(club.send("side", [board("x y"), pay()].concat(), "founder"));
    let main_only = club.audit(vec![rules(Some("main"), TWO)], vec![roster(Some("main"), "a b c")]);
    assert_eq!(main_only.unwrap().confirmed.len(), 2);
    assert_fails(club.audit(vec![], vec![roster(None, "a b c"), roster(None, "x y")]), Some(3), "`side` takes");
    assert_fails(as_expected().audit(vec![], vec![roster(None, "a b c"), roster(None, "x y")]), None, "no contract");
}

#[test]
fn a_contract_cannot_move_from_one_file_to_another() {
    let club = Club::with_contracts(&["main", "side"]);
    assert!(club.send("side", board("a b"), "founder"));
    let audit = || club.audit(vec![], vec![roster(None, "a b"), roster(None, "a b c")]);
    club.commit(board("a b"), "founder").commit(pay(), "a").commit(board("c"), "a");
    assert_fails(audit(), Some(4), "it also has /board/c.id");
}

#[test]
fn an_auditor_that_carries_on_after_a_breach_confirms_nothing() {
    let club = as_expected();
    club.commit(vec![seat("/board/c.id", "x")], "a b").commit(board("c"), "a b");
    let expectations = Expectations { rosters: vec![roster(None, "a b c")], ..Expectations::default() };
    let verifier = Verifier::default();
    let mut entries = club.lines().into_iter().map(|line| Checked::new(line.into_bytes(), &verifier));
    let origin = club.referee.notary().origin();
    let (mut auditor, ..) = Auditor::begin(origin, club.log, entries.next().unwrap(), &expectations).unwrap();
    let passed: Vec<bool> = entries.map(|entry| auditor.push(entry).is_ok()).collect();
    assert_eq!(passed, [true, false, false]);
    assert_fails(auditor.finish(), Some(2), "its /board/c.id is");
}
