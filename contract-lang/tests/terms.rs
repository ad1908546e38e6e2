//! Terms, tallies and time: how they are read, their limits, and the words of their refusals.
#![allow(clippy::unwrap_used, clippy::panic)]

use contract_lang::{Action, Change, Contract, Denial, Rule, RuleFile, Signers, Source, Version, limits, syntax};
use serde_json::{Value, json};

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;

fn key_of(name: &str) -> String {
    name.repeat(64)
}

fn post(path: &str, value: impl Into<Value>) -> Action {
    Action::post(path, value).unwrap()
}

fn pay(amount: i64) -> Vec<Action> {
    vec![Action::named("PAY"), post("/pay/amount.num", amount)]
}

/// A contract of version 2 with the agents `a` and `b`, and these rules.
fn founded(formulas: &[&str], state: Vec<Action>) -> Contract {
    let mut actions = vec![post("/agents/a.id", key_of("a")), post("/agents/b.id", key_of("b"))];
    actions.extend(state);
    actions.extend(formulas.iter().enumerate().map(|(index, formula)| Action::rule(format!("r{index}"), *formula)));
    let mut contract = Contract::new(Version::Two);
    commit(&mut contract, actions, 0).unwrap();
    contract
}

/// Has `a` commit `actions` at `time`.
fn commit(contract: &mut Contract, actions: Vec<Action>, time: u64) -> Result<(), Denial> {
    let change = Change::new(actions).unwrap();
    let rules_after = contract.judge_at(&change, &Signers::from([key_of("a")]), time)?;
    contract.apply(&change, rules_after);
    Ok(())
}

fn why(verdict: Result<(), Denial>) -> String {
    match verdict {
        Err(Denial::Refused(mut refusals)) => refusals.remove(0).why,
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_atom_has_one_spelling_and_knows_its_version() {
    let hash = "aB".repeat(32);
    for (written, canonical, version) in [
        ("num_lte( posted (/a.num) , \"5\")", "+num_lte(posted(/a.num), 5)", 2),
        ("num_lte(sum([] /a.num,24h), /b.num)", "+num_lte(sum(/a.num, 24h), /b.num)", 2),
        ("num_eq(count([PAY -modifies(/a)]), count([], 1s))", "+num_eq(count([+PAY -modifies(/a)]), count([], 1s))", 2),
        ("num_gt(/a.num, sum([+sets(/b/$k.num, 1)] /a.num))", "+num_gt(/a.num, sum([+sets(/b/$k.num, 1)] /a.num))", 2),
        ("amount_in_range(/a.num, 1, /b.num)", "+amount_in_range(/a.num, 1, /b.num)", 2),
        ("post_to(/a.bool, \"true\")", "+sets(/a.bool, true)", 2),
        ("sets(/a.date, \"2026-01-31\")", "+sets(/a.date, \"2026-01-31\")", 2),
        (&format!("text_eq(/a.hash, \"{hash}\")"), &format!("+text_eq(/a.hash, \"{hash}\")"), 2),
        ("text_contains(/a.text, /b.text)", "+text_contains(/a.text, /b.text)", 2),
        ("-bool_false(posted(/a.bool))", "-bool_false(posted(/a.bool))", 2),
        ("has_property(posted(/a.json), \"b.c\")", "+has_property(posted(/a.json), \"b.c\")", 2),
        ("modifies_only(/,/a/$k.id)", "+modifies_only(/, /a/$k.id)", 2),
        ("after(“2026-01-31”) | before(posted(/a.date))", "+after(\"2026-01-31\") | +before(posted(/a.date))", 2),
        ("false & sets_from(/a.id, /b.id)", "false & +sets_from(/a.id, /b.id)", 2),
        (
            "amount_in_range(/a.num, 1, \"2\") & num_gt(/a.num, /b.num)",
            "+amount_in_range(/a.num, 1, 2) & +num_gt(/a.num, /b.num)",
            1,
        ),
        (
            "text_eq(/a.text, \"/b.text\") & bool_true(/a.bool)",
            "+text_eq(/a.text, \"/b.text\") & +bool_true(/a.bool)",
            1,
        ),
    ] {
        let rule = Rule::new("r", written).unwrap_or_else(|error| panic!("{written}: {error}"));
        assert_eq!(rule.tree().to_string(), canonical);
        assert_eq!(rule.formula().to_string(), canonical);
        assert_eq!(Rule::new("r", canonical).unwrap().tree().to_string(), canonical);
        assert_eq!(rule.version().number(), version, "{written}");
    }
}

#[test]
fn a_file_may_have_capitals_and_a_commit_may_not() {
    let written = "Num_Lte(SUM([+sets(/a.bool, True)] /a.num, 24H), Posted(/b.num))";
    let formatted = syntax::format(&Source::new("f", &format!("r: {written}"))).unwrap();
    assert_eq!(formatted, "r: +num_lte(sum([+sets(/a.bool, true)] /a.num, 24h), posted(/b.num))\n");
    for text in ["num_lte(SUM(/a.num), 1)", "num_lte(sum(/a.num, 24H), 1)", "sets(/a.bool, True)"] {
        assert!(Rule::new("r", text).is_err(), "{text}");
    }
    // Its author may mean a month, and would get a minute.
    assert!(RuleFile::parse(&Source::new("f", "r: num_lte(sum(/a.num, 1M), 1)")).is_err());
}

#[test]
fn errors_point_at_the_fault_and_give_the_fix() {
    for (text, underlined, help) in [
        ("num_gt(1, /a.num)", "1", "num_gt(/amount.num, 5)"),
        ("text_eq(\"a\", /a.text)", "\"a\"", "text_eq("),
        ("text_eq(/a.text, /b.id)", "/b.id", "`/b.text`"),
        ("text_eq(/a.id, \"ann\")", "\"ann\"", "text_eq("),
        ("text_contains(/a.hash, /b.hash)", "/a.hash", "`/a.text`"),
        ("text_eq(count([]), \"1\")", "count([])", "text_eq("),
        ("num_gt(posted(/a), 1)", "posted(/a)", "`/a.num`"),
        ("num_gt(psoted(/a.num), 1)", "psoted", "`posted`"),
        ("num_gt(sum(/a.text), 1)", "/a.text", "`/a.num`"),
        ("num_gt(sum([+PAY], /a.num), 1)", ",", "no comma"),
        ("num_gt(count(), 1)", ")", "`[]`"),
        ("num_gt(count([], 0s), 1)", "0s", "`24h`"),
        ("num_gt(count([], 367d), 1)", "367d", "`24h`"),
        ("num_gt(count([], \"1h\"), 1)", "\"1h\"", "`24h`"),
        ("num_gt(count([+num_gt(count([]), 1)]), 1)", "count", "outside any label"),
        ("num_gt(count([-signed_by(/a/$k.id)]), 1)", "num_gt(count([-signed_by(/a/$k.id)]), 1)", "summed path"),
        ("num_gt(count([+all_signed(/a/$k)]), 1)", "num_gt(count([+all_signed(/a/$k)]), 1)", "summed path"),
        ("num_gt(sum([+modifies(/$a)] /$b.num), 1)", "num_gt(sum([+modifies(/$a)] /$b.num), 1)", "`$a`"),
        ("sum(/a.num)", "sum", "compare it"),
        ("signed_by(posted(/a.id))", "posted(/a.id)", "signed_by("),
        ("sets(/a.json, \"1\")", "/a.json", "`/a.text`"),
        ("sets(/a.date, \"2026-02-30\")", "\"2026-02-30\"", "sets("),
        ("sets_from(/a.num, /b.text)", "/b.text", "`/b.num`"),
        ("modifies_only()", "modifies_only()", "modifies_only("),
        ("before(/a.num)", "/a.num", "`/a.datetime`"),
        ("before(2026-01-31)", "2026-01-31", "before("),
        ("after(\"noon\")", "\"noon\"", "after("),
        ("always([+SHIP] implies signed_by(/a.id))", "implies", "`[+SHIP -signed_by(/a.id)] false`"),
        ("[+SHIP] -> A & -B", "->", "`[+SHIP -A] false & [+SHIP +B] false`"),
        ("[+SHIP] -> A | B", "->", "`+A -> φ`"),
        ("gfp(X, GO & [] X)", "gfp", "`always(φ)` for `gfp(X, φ & [] X)`"),
    ] {
        let error = Rule::new("r", text).unwrap_err();
        assert_eq!(&text[error.span.start..error.span.end], underlined, "{text}: {error}");
        assert!(error.help.as_ref().unwrap().contains(help), "{text}: {error}");
    }
}

#[test]
fn the_limits_of_a_rule_are_exact() {
    let cases: [(usize, &dyn Fn(usize) -> String); 4] = [
        (limits::TALLIES, &|n| vec!["num_gt(count([]), 1)"; n].join(" | ")),
        (limits::MODIFIES_ONLY_PATHS, &|n| format!("modifies_only({})", vec!["/a"; n].join(", "))),
        (366, &|n| format!("num_gt(count([], {n}d), 1)")),
        (366 * 86_400, &|n| format!("num_gt(count([], {n}s), 1)")),
    ];
    for (most, make) in cases {
        assert!(Rule::new("r", &make(most)).is_ok(), "{}", make(most));
        assert!(Rule::new("r", &make(most + 1)).is_err(), "{}", make(most + 1));
    }
    let deep = format!("r: {}", "num_gt(count([+".repeat(50_000));
    assert_eq!(RuleFile::parse(&Source::new("f", &deep)).unwrap_err()[0].code, "tally");
}

#[test]
fn each_version_holds_only_what_it_can() {
    let long_path = |bytes: usize| format!("/{}.num", "p".repeat(bytes - 5));
    let in_label = format!("num_gt(count([+modifies({})]), 1)", long_path(1025));
    for (action, in_one, in_two) in [
        (Action::rule("r", "always(+before(/due.date))"), Some("version 2"), None),
        (post(&long_path(1024), 1), None, None),
        (post(&long_path(1025), 1), None, Some("the most is 1024")),
        (Action::rule("r", format!("modifies({})", long_path(1025))), None, Some("the most is 1024")),
        (Action::rule("r", in_label), Some("version 2"), Some("the most is 1024")),
    ] {
        for (version, fault) in [(Version::One, in_one), (Version::Two, in_two)] {
            match (commit(&mut Contract::new(version), vec![action.clone()], 0), fault) {
                (Ok(()), None) => {}
                (Err(Denial::Malformed(message)), Some(fault)) => assert!(message.contains(fault), "{message}"),
                (verdict, _) => panic!("{action} in version {version}: {verdict:?}"),
            }
        }
    }
}

#[test]
fn a_total_is_exact_far_past_any_one_number() {
    let mut contract = founded(&["always([+CHECK -num_eq(sum(/pay/amount.num), 1)] false)"], Vec::new());
    for amount in [limits::MAX_INTEGER, -limits::MAX_INTEGER] {
        for _ in 0..2000 {
            commit(&mut contract, pay(amount), 0).unwrap();
        }
        contract = serde_json::from_str(&serde_json::to_string(&contract).unwrap()).unwrap();
    }
    assert!(commit(&mut contract, vec![Action::named("CHECK")], 0).is_err());
    commit(&mut contract, vec![Action::named("CHECK"), post("/pay/amount.num", 1)], 0).unwrap();
}

#[test]
fn remembered_items_are_bounded_and_a_key_can_still_be_removed() {
    // Sixteen places for one tally make sixteen items of each commit and name.
    let per_name = vec!["num_gte(count([+modifies(/n/$k.num)], 1h), 0)"; 16].join(" & ");
    let mut contract =
        founded(&[&format!("always({per_name})"), "always(num_gte(count([+DELETE], 9h), 0))"], Vec::new());
    let touch = |names: usize| (0..names).map(|name| post(&format!("/n/x{name}.num"), 1)).collect::<Vec<_>>();
    for second in 0..limits::ITEMS / 16 / 256 {
        commit(&mut contract, touch(256), 1000 * second as u64).unwrap();
    }
    let full = Err(Denial::TooLarge { what: "items for its rules to remember", limit: limits::ITEMS });
    assert_eq!(commit(&mut contract, touch(1), HOUR - 1), full);
    let remove_key = Action::delete("/agents/b.id").unwrap();
    assert_eq!(commit(&mut contract, vec![remove_key.clone(), Action::named("AND_MORE")], HOUR - 1), full);
    commit(&mut contract, vec![remove_key], HOUR - 1).unwrap();
    // The count is now past the limit, and a commit that does not raise it is still taken.
    commit(&mut contract, vec![Action::named("NOTE")], HOUR - 1).unwrap();
    assert_eq!(commit(&mut contract, touch(256), HOUR), full);
    commit(&mut contract, touch(255), HOUR).unwrap();
}

#[test]
fn a_rule_that_is_repealed_has_ended() {
    let rules = ["-PAY until +REPEAL", "[+modifies(/x/$k.num)] always(-GO)", "always(-STOP)"];
    let mut contract = founded(&rules, Vec::new());
    commit(&mut contract, vec![post("/x/a.num", 1)], 0).unwrap();
    assert_eq!(contract.ended_rules().count(), 0);
    commit(&mut contract, vec![Action::named("REPEAL")], 0).unwrap();
    assert_eq!(contract.ended_rules().map(|rule| rule.name()).collect::<Vec<_>>(), ["r0"]);
}

#[test]
fn a_refusal_over_a_budget_says_when_there_is_room() {
    let mut contract = founded(&["always(+num_lte(sum([+PAY] /pay/amount.num, 24h), 500))"], Vec::new());
    commit(&mut contract, pay(120), 14 * HOUR + 5 * MINUTE).unwrap();
    commit(&mut contract, pay(380), 20 * HOUR).unwrap();
    let next_morning = 33 * HOUR;
    let cause = "it would bring the total of /pay/amount.num in the last 24 hours to";
    for (amount, rest) in [
        (120, "620, over 500; 120 comes free at 14:05 UTC"),
        (121, "621, over 500; 500 comes free at 20:00 UTC"),
        (501, "1001, over 500; waiting would not make room"),
    ] {
        assert_eq!(why(commit(&mut contract, pay(amount), next_morning)), format!("{cause} {rest}"));
    }
    assert!(commit(&mut contract, pay(120), 38 * HOUR + 5 * MINUTE - 1).is_err());
    commit(&mut contract, pay(120), 38 * HOUR + 5 * MINUTE).unwrap();
}

#[test]
fn refusals_give_the_figures() {
    for (formula, expected) in [
        ("num_lte(posted(/pay/amount.num), /cap.num)", "the posted /pay/amount.num (7) is not at most /cap.num (5)"),
        ("num_gt(posted(/fee.num), 0)", "it posts nothing at /fee.num"),
        ("num_lt(posted(/pay/amount.num), /none.num)", "/none.num is not set"),
        ("num_gte(count([+APPROVE], 1h), 1)", "the number of commits with [+APPROVE] in the last hour is 0, under 1"),
        (
            "num_lt(sum([+signed_by(/agents/$k.id)] /pay/amount.num), 7)",
            "it would bring the total of /pay/amount.num for a so far to 7, which is exactly 7",
        ),
        (
            "sets_from(/sha.text, /green.text)",
            "the posted /sha.text (\"b\\u001b\") is not the same as /green.text (\"a\")",
        ),
        ("modifies_only(/pay, /notes)", "it modifies /sha.text, outside /pay and /notes"),
        ("before(\"1970-01-01T00:30:00Z\")", "its time (1970-01-01T01:00:00Z) is not before \"1970-01-01T00:30:00Z\""),
        ("after(/due.date)", "its time (1970-01-01T01:00:00Z) is before /due.date (\"1970-01-02\")"),
    ] {
        let state = vec![post("/cap.num", 5), post("/green.text", "a"), post("/due.date", "1970-01-02")];
        let mut contract = founded(&[formula], state);
        let actions = [pay(7), vec![post("/sha.text", json!("b\x1b"))]].concat();
        assert_eq!(why(commit(&mut contract, actions, HOUR)), expected);
    }
}

#[test]
fn rules_are_explained_in_english() {
    for (formula, english) in [
        (
            "always(+num_lte(sum([+PAY -any_signed(/people)] /pay/amount.num, 24h), 500))",
            "For every commit, it is refused unless the total posted at /pay/amount.num in the last 24 hours (a commit \
             counts, this one too, if it has the action PAY and no key under /people signed) is at most 500.",
        ),
        (
            "always([+PAY -num_lte(posted(/pay/amount.num), 100)] false)",
            "A commit is refused if it has the action PAY and the posted /pay/amount.num is not at most 100.",
        ),
        (
            "always([+num_lt(posted(/bid.num), /bid.num)] false)",
            "A commit is refused if the posted /bid.num is below /bid.num (taking /bid.num as it was before this commit).",
        ),
        (
            "always([+PAY +after(/due.date)] false)",
            "A commit is refused if it has the action PAY and it is made at or after /due.date.",
        ),
    ] {
        assert_eq!(Rule::new("r", formula).unwrap().english(), english);
    }
}
