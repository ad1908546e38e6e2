//! What the analysis says of amounts, totals and time.
#![allow(clippy::unwrap_used, clippy::panic)]

use contract_lang::analysis::{Certainty, Options, Review, Settings, review_floating, review_with};
use contract_lang::testfile::Suite;
use contract_lang::{Action, Change, Check, Contract, RuleFile, Severity, Signers, Source};

const MEMBERS: &str = "[members]\n\"/agents\" = [\"bot\", \"cog\"]\n\"/people\" = [\"ann\"]\n";
const LOCKED: &str = "locked: always(-modifies(/agents) & -modifies(/people) & -RULE)\n";
const POSITIVE: &str = "positive: always([+PAY -num_gt(posted(/n.num), 0)] false)\n";
const SMALL: &str = "small: always([+PAY -num_lte(posted(/n.num), 100)] false)\n";
const DAILY: &str = "daily: always([+PAY -num_lte(sum([+PAY] /n.num, 24h), 500)] false)\n";

/// Checks `rules` with one claim. Every scenario that comes of it must pass when it is pasted into the test file.
fn check(rules: &str, claim: &str) -> Check {
    let run = |tests: &str| {
        let tests = Source::new("t", &format!("{MEMBERS}{tests}"));
        Check::run(Source::new("r", &format!("{LOCKED}{rules}")), Some(&tests), None, &Options::default())
    };
    let checked = run(&format!("[[claim]]\n{claim}"));
    let pasted: String = checked.evidence().iter().map(ToString::to_string).collect();
    let scenarios = run(&pasted).scenarios;
    assert!(!scenarios.is_empty() && scenarios.iter().all(|one| one.failure.is_none()), "{scenarios:?}\n{pasted}");
    checked
}

/// "proved", "not settled", or the scenario against the claim.
fn outcome(rules: &str, claim: &str) -> String {
    let result = check(rules, claim).claims.remove(0);
    result.certainty.map_or_else(|| result.witness.unwrap().to_string(), |certainty| certainty.to_string())
}

fn never(rules: &str, label: &str) -> String {
    outcome(rules, &format!("when = '{label}'\nnever = true"))
}

fn warnings(rules: &str) -> Vec<&'static str> {
    let findings = check(rules, "rule = true\nnever = true").findings;
    findings.iter().filter(|finding| finding.severity == Severity::Warning).map(|finding| finding.code).collect()
}

#[test]
fn a_budget_is_proved_for_its_window_and_no_further() {
    let rules = [POSITIVE, SMALL, DAILY].concat();
    for within in ["sum([+PAY] /n.num, 24h), 500", "sum([+PAY +signed_by(/agents/$k.id)] /n.num, 90m), 500"] {
        assert_eq!(never(&rules, &format!("+num_gt({within})")), "proved", "{within}");
    }
    assert_eq!(never(&rules, "+num_gt(sum([+PAY] /n.num, 24h), 499)").matches("PAY\"]").count(), 5);
    assert!(never(&rules, "+num_gt(sum([+PAY] /n.num, 25h), 500)").contains("wait = \"1d\""));
    assert!(never(&rules, "+num_gt(sum(/n.num, 24h), 500)").contains("expect = \"accepted\""));
}

#[test]
fn a_negative_amount_that_leaves_the_window_lifts_a_total_over_its_limit() {
    assert_ne!(never(DAILY, "+num_gt(sum([+PAY] /n.num, 24h), 500)"), "proved");
    assert_ne!(never(DAILY, "+PAY +num_gt(sum([+PAY] /n.num, 1h), 500)"), "proved");
    assert_eq!(never(DAILY, "+PAY +num_gt(sum([+PAY] /n.num, 24h), 500)"), "proved");
}

#[test]
fn a_limit_in_the_state_is_followed() {
    let rules = [POSITIVE, "capped: always([+PAY -num_lte(sum([+PAY] /n.num, 1h), /cap.num)] false)\n"].concat();
    assert_eq!(never(&rules, "+PAY +num_gt(sum([+PAY] /n.num, 1h), /cap.num)"), "proved");
    assert!(never(&rules, "+num_gt(sum([+PAY] /n.num, 1h), /cap.num)").contains("/cap.num\" ="));
}

#[test]
fn ways_round_a_budget_are_shown() {
    assert_eq!(warnings(DAILY), ["negative-amount", "missing-amount"]);
    assert_eq!(warnings(&[SMALL, DAILY].concat()), ["negative-amount"]);
    assert_eq!(warnings(&[POSITIVE, DAILY].concat()), [""; 0]);
    assert_eq!(warnings("large: always([+PAY +num_gt(posted(/n.num), 100)] false)"), ["missing-amount"]);
    assert_eq!(warnings("solvent: always(+num_gte(sum(/n.num), 0))"), [""; 0]);

    let findings = check(DAILY, "rule = true\nnever = true").findings;
    let amounts = findings[0].witness.iter().flat_map(|shown| &shown.commits).flat_map(|(commit, _)| &commit.actions);
    let paid = amounts.filter_map(|action| if let Action::Post { value, .. } = action { value.as_i64() } else { None });
    assert!(paid.filter(|amount| *amount > 0).sum::<i64>() > 500, "{}", findings[0].witness.as_ref().unwrap());
}

#[test]
fn a_claim_about_the_next_commit_must_hold_after_a_wait_too() {
    let rules = "late: always([+GO -any_signed(/people) -after(\"2031-05-01\")] false)";
    assert!(outcome(rules, "action = 'GO'\nneeds = 1").contains("at = \"2031-05-01T00:00:00Z\""));
    assert!(!outcome(rules, "action = 'GO'\nneeds = 0").contains("at = "));
    assert_eq!(outcome(rules, "action = 'GO'\nwhen = '+before(\"2031-05-01\")'\nneeds = 1"), "proved");
    assert_eq!(outcome(rules, "action = 'GO'\nnever_blocked_by = 1"), "not settled");
    let powers = check(rules, "deadlock = false").powers;
    assert_eq!(powers.iter().find(|row| row.goal == "GO").unwrap().takes, "ann alone; after a wait, a stranger");
}

#[test]
fn time_alone_can_bring_a_deadlock_and_a_rate_limit_is_none() {
    assert!(outcome("ends: always(+before(\"2031-05-01\"))", "deadlock = false").contains("at = \"2031-05-01"));
    assert_eq!(outcome("slow: always(+num_lte(count([], 1h), 2))", "deadlock = false"), "proved");
    assert_eq!(outcome("few: always(+num_lte(count([]), 2))", "deadlock = false").matches("accepted\"\n").count(), 3);
    assert_ne!(outcome("both: always(+num_lte(count([], 1h), 2) & +before(/end.date))", "deadlock = false"), "proved");
}

#[test]
fn a_copy_is_exact_and_a_comparison_of_hashes_is_not() {
    let by_copy = "r: always([+GO -sets_from(/a.hash, /b.hash)] false)";
    let by_comparison = "r: always([+GO -text_eq(posted(/a.hash), /b.hash)] false)";
    assert_eq!(never(by_copy, "+GO -text_eq(posted(/a.hash), /b.hash)"), "proved");
    assert!(never(by_comparison, "+GO -sets_from(/a.hash, /b.hash)").contains(&"A".repeat(64)));
}

fn founded(rules: &str) -> Contract {
    let suite = Suite::parse(&Source::new("t", MEMBERS)).unwrap();
    suite.start(&RuleFile::parse(&Source::new("r", rules)).unwrap())
}

fn messages(review: &Review, code: &str) -> Vec<String> {
    review.findings.iter().filter(|finding| finding.code == code).map(|finding| finding.message.clone()).collect()
}

fn adding(formula: &str) -> Change {
    Change::new(vec![Action::rule("new", formula)]).unwrap()
}

#[test]
fn a_review_finds_a_veto_that_starts_or_ends_at_a_date() {
    let contract = founded("two: always(+threshold(2, /))");
    for (time, code) in [("before", "veto"), ("after", "veto-later")] {
        let draft = adding(&format!("always([+GO -signed_by(/people/ann.id) +{time}(\"2031-05-01\")] false)"));
        let review = review_with(&contract, &draft, &Signers::new(), &Settings::default());
        assert!(messages(&review, code)[0].contains("ann alone can block"), "{review:?}");
    }
}

#[test]
fn a_review_says_when_the_time_of_landing_matters() {
    let draft = adding("always(+any_signed(/))");
    let review = |rule: &str| {
        let contract = founded(&format!("one: always(+any_signed(/))\ntrap: {rule}"));
        review_with(&contract, &draft, &Signers::new(), &Settings::default())
    };
    let trapped = review("always([+RULE +after(\"2000-01-02\")] always(+signed_by(/people/ann.id)))");
    assert!(trapped.is_alarming() && messages(&trapped, "timing")[0].contains("trap"), "{trapped:?}");
    let unrelated = review("always([+GO +after(\"2000-01-02\")] always(-STOP))");
    assert!(messages(&unrelated, "timing").is_empty() && unrelated.certainty == Certainty::Proved, "{unrelated:?}");
}

#[test]
fn the_review_of_a_floating_draft_says_what_may_change() {
    let contract = founded(
        "keys: always(+modifies_only(/n.num, /cap.num))
         rules: always([+RULE -all_signed(/agents)] false)
         capped: always([+PAY -num_lte(sum([+PAY] /n.num), /cap.num)] false)",
    );
    let review = review_floating(&contract, &adding("always(-DELETE)"), &Signers::new(), &Settings::default());
    let expected = [
        "before it lands, other commits may add a rule (that takes bot and cog)",
        "before it lands, other commits may change /cap.num (that takes a stranger)",
        "before it lands, other commits may change what capped will demand",
    ];
    assert_eq!(messages(&review, "floats"), expected);
}
