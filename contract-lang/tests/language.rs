//! What the parser reads and refuses, the limits, and the words of a refusal.
#![allow(clippy::unwrap_used, clippy::panic)]

use contract_lang::{Action, Change, Contract, Denial, Rule, RuleFile, Signers, Source, limits};

/// A key for a name that is one hex digit.
fn key_of(name: &str) -> String {
    name.repeat(64)
}

fn canonical(text: &str) -> String {
    Rule::new("r", text).unwrap().formula().to_string()
}

fn file(text: &str) -> Vec<String> {
    let parsed = RuleFile::parse(&Source::new("dir/my-team.rules", text)).unwrap();
    parsed.rules().iter().map(|rule| format!("{}: {}", rule.name(), rule.text())).collect()
}

#[test]
fn operators_bind_as_specified() {
    for (bracketed, bare) in [
        ("(((!A) and B) or C) until (D until E)", "!+A & +B | +C until +D until +E"),
        ("(A or B) implies (C -> (D until E))", "+A | +B -> +C -> +D until +E"),
        ("([A -B] C) & (□D) & ([] E)", "[+A -B] +C & always(+D) & next(+E)"),
        ("(A | B) & not (C & D)", "(+A | +B) & !(+C & +D)"),
        ("always(A) until B", "+A until +B"),
        ("until(always(A) & C, B)", "always(+A) & +C until +B"),
    ] {
        assert_eq!(canonical(bracketed), bare);
        assert_eq!(canonical(bare), bare);
    }
}

#[test]
fn files_read_in_every_form() {
    let expected = ["a: always([-threshold(\"4\", /team)] false)", "until: +GO"];
    for text in [
        "a: always([-threshold(4, /team)] false)\nuntil: GO",
        "\u{feff}# ours\r\n\r\na :\r\n  □ [-threshold(“4”,/team)] // why\r\n  false\r\nuntil: GO\r\n",
        "a: Always([–THRESHOLD(\"4\",\u{a0}/team)] False); until: GO",
        "rule a { formula { always([-threshold(4, /team)] false) } }\nrule until { formula { GO } }",
    ] {
        assert_eq!(file(text), expected, "{text}");
    }
    assert_eq!(file("export default rule { starting_at $PARENT formula { GO } }"), ["my_team: +GO"]);
}

#[test]
fn a_commit_is_read_exactly() {
    for text in ["Always(GO)", "–GO", "GO → STOP"] {
        assert!(Rule::new("r", text).is_err(), "{text}");
    }
}

#[test]
fn errors_point_at_the_fault_and_give_the_fix() {
    for (text, code, underlined, help) in [
        ("always(+singed_by(/a.id))", "unknown-predicate", "singed_by", "`signed_by`"),
        ("alwyas(GO)", "unknown-predicate", "alwyas", "`always`"),
        ("[+resign] false", "unknown-predicate", "resign", "`RESIGN`"),
        ("signed_by(/a.text)", "path-type", "/a.text", "`/a.id`"),
        ("signed_by(/team)", "path-type", "/team", "`any_signed`"),
        ("any_signed(/a.num)", "path-type", "/a.num", "`/a.id`"),
        ("modifies(/a.txt)", "path", "/a.txt", "`text`"),
        ("modifies(team)", "path", "team", "`/team`"),
        ("modifies(/a/pawn_$k)", "path", "/a/pawn_$k", "whole name"),
        ("threshold(/team)", "arguments", "threshold(/team)", "threshold(\"4\", /team)"),
        ("threshold(-1, /team)", "arguments", "-1", "threshold(\"4\", /team)"),
        ("num_gt(/a.num, 9007199254740992)", "arguments", "9007199254740992", "num_gt("),
        ("sets(/a.text, open)", "arguments", "open", "\"open\""),
        ("sets(/a.text, \"open)", "syntax", "\"open)", "same line"),
        ("always([+GO false)", "syntax", "false", "label"),
        ("GO STOP", "syntax", "STOP", "`&`"),
        ("GO)", "syntax", ")", "remove"),
        ("modifies(/$a) & modifies(/$b)", "variables", "modifies(/$b)", "`$a`"),
        ("!always(GO)", "negated-temporal", "always(GO)", "inside"),
        ("[+GO] true -> STOP", "negated-temporal", "[+GO] true", "`+X -> φ`"),
        ("always(◇GO)", "unenforceable", "◇GO", "until"),
        ("lfp(X, GO | <> X)", "unenforceable", "lfp", "until"),
        ("always([<+GO>] true)", "unenforceable", "[<+GO>] true", "`always([-GO] false)`"),
        (
            "always([+X] true -> <+signed_by(/a.id)> true)",
            "unenforceable",
            "<+signed_by(/a.id)> true",
            "`always([+X -signed_by(/a.id)] false)`",
        ),
    ] {
        let error = Rule::new("r", text).unwrap_err();
        assert_eq!((error.code, &text[error.span.start..error.span.end]), (code, underlined), "{text}: {error}");
        assert!(error.help.as_ref().unwrap().contains(help), "{text}: {error}");
    }
}

#[test]
fn a_file_reports_each_bad_rule() {
    let source = Source::new("f", "a: always(GO\nb: GO\n2c: GO\nb: STOP\nd: modifies(x)\n");
    let errors = RuleFile::parse(&source).unwrap_err();
    let places: Vec<_> = errors.iter().map(|error| (error.code, source.position(error.span).0)).collect();
    assert_eq!(places, [("syntax", 2), ("name", 3), ("name", 4), ("path", 5)]);
}

#[test]
fn limits_are_exact() {
    let accepted = |text: String| match Rule::new("r", &text) {
        Ok(_) => true,
        Err(error) => {
            assert_eq!(error.code, "limit", "{error}");
            false
        }
    };
    let cases: [(usize, &dyn Fn(usize) -> String); 7] = [
        (64, &|n| format!("{}GO{}", "(".repeat(n), ")".repeat(n))),
        (64, &|n| format!("{}GO{}", "next(".repeat(n), ")".repeat(n))),
        (64, &|n| format!("{}GO", "!".repeat(n))),
        (64, &|n| format!("{}GO", "A -> ".repeat(n))),
        (256, &|n| vec!["[A] B"; n].join(" & ")),
        (12, &|n| vec!["next(A)"; n].join(" | ")),
        (limits::RULE_BYTES, &|n| format!("GO{}", " ".repeat(n - 2))),
    ];
    for (most, make) in cases {
        assert!(accepted(make(most)) && !accepted(make(most + 1)), "{}", make(2));
    }
    assert!(accepted(vec!["GO"; 3000].join(" & ")));
    let errors = RuleFile::parse(&Source::new("f", &format!("r: {}GO", "(".repeat(100_000)))).unwrap_err();
    assert_eq!(errors[0].code, "limit");
}

#[test]
fn a_contract_stops_growing_at_its_limits() {
    let fill = |contract: &mut Contract, limit: usize, make: &dyn Fn(usize) -> Action| {
        for batch in 0..limit / 256 {
            let change = Change::new((0..256).map(|n| make(batch * 256 + n)).collect()).unwrap();
            contract.commit(&change, &Signers::new()).unwrap();
        }
        match contract.commit(&Change::new(vec![make(limit)]).unwrap(), &Signers::new()) {
            Err(Denial::TooLarge { what, .. }) => what,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(fill(&mut Contract::default(), limits::RULES, &|n| Action::rule(format!("r{n}"), "true")), "rules");

    let mut contract = Contract::default();
    let once = Action::rule("once", "always([+post_to_path(/$k.num)] always(-post_to_path(/$k.num)))");
    contract.commit(&Change::new(vec![once]).unwrap(), &Signers::new()).unwrap();
    assert_eq!(fill(&mut contract, limits::VALUES, &|n| Action::post(format!("/v{n}.num"), 1).unwrap()), "values");
    let swap = Change::new(vec![Action::delete("/v0.num").unwrap(), Action::post("/new.num", 1).unwrap()]).unwrap();
    assert!(
        matches!(contract.judge(&swap, &Signers::new()), Err(Denial::TooLarge { what, .. }) if what.starts_with("names"))
    );
}

#[test]
fn refusals_say_what_is_missing() {
    for (formula, why) in [
        ("always([-threshold(3, /team)] false)", "it has only 1 of the 3 signatures needed from /team"),
        (
            "always([+modifies(/moves/$k.text) -signed_by(/team/$k.id)] false)",
            "it modifies /moves/b.text, but the signature of /team/b.id is missing",
        ),
        ("always([+modifies(/moves)] false)", "it modifies /moves, which this rule forbids"),
        ("always(+all_signed(/team))", "all of /team must sign and b and c have not"),
        ("-GO until +READY", "it has the action GO, but it lacks the action READY"),
        ("always([+GO] true & num_lte(/n.num, 5))", "/n.num (9) is not at most 5"),
        (
            "always([+FIRST] -signed_by(/team/a.id))",
            "/team/a.id signed, which this rule forbids (because of an earlier commit)",
        ),
        ("next(always(false))", "this rule allows no further commit (because of an earlier commit)"),
    ] {
        let mut actions: Vec<_> =
            ["a", "b", "c"].map(|name| Action::post(format!("/team/{name}.id"), key_of(name)).unwrap()).into();
        actions.extend([Action::post("/n.num", 9).unwrap(), Action::rule("r", formula)]);
        let mut contract = Contract::default();
        contract.commit(&Change::new(actions).unwrap(), &Signers::new()).unwrap();
        if why.ends_with("earlier commit)") {
            contract.commit(&Change::new(vec![Action::named("FIRST")]).unwrap(), &Signers::new()).unwrap();
        }
        let change = Change::new(vec![Action::post("/moves/b.text", "x").unwrap(), Action::named("GO")]).unwrap();
        let Err(Denial::Refused(refusals)) = contract.judge(&change, &Signers::from([key_of("a")])) else {
            panic!("{formula}")
        };
        assert_eq!(refusals[0].why, why);
    }
}
