//! Findings, reviews of drafts, English and layout.
#![allow(clippy::unwrap_used, clippy::panic)]

#[allow(dead_code)]
mod common;

use contract_lang::analysis::{Certainty, Goal, Options, Review, Settings, review};
use contract_lang::syntax::format;
use contract_lang::testfile::{TestFile, key_of};
use contract_lang::{Action, Change, Check, Contract, Pattern, Predicate, Rule, RuleFile, Severity, Signers, Source};

const CHESS: &str = include_str!("../../examples/chess/team.rules");
const TEAM: &str = include_str!("../../examples/chess/team.test.toml");
const CREW: &str = "[members]\n\"/crew\" = [\"a\", \"b\", \"c\", \"d\"]\n";
const LOCK: &str = "lock: always(-modifies(/crew) & -RULE)\n";

/// Checks `rules`, and that every scenario that it prints passes when it is pasted into the test file.
fn checked(rules: &str, tests: &str, options: &Options) -> Check {
    let run = |tests: &str| Check::run(Source::new("r", rules), Some(&Source::new("t", tests)), None, options);
    let check = run(tests);
    let pasted: String = check.evidence().iter().map(ToString::to_string).collect();
    let again = run(&format!("{tests}\n{pasted}"));
    assert_eq!(again.scenarios.len(), check.scenarios.len() + check.evidence().len(), "{:?}", again.diagnostics);
    assert!(again.scenarios.iter().all(|scenario| scenario.failure.is_none()), "{:?}", again.diagnostics);
    check
}

#[test]
fn the_chess_contract_is_understood() {
    let resign = Goal::Doing(Predicate::Action("RESIGN".into()));
    let check = checked(CHESS, TEAM, &Options { concerns: vec![(resign, "resignation".into())], ..Options::default() });
    let row = |goal: &str| {
        check.powers.iter().find(|power| power.goal == goal).map(|power| (&*power.takes, &*power.blocks)).unwrap()
    };
    assert_eq!(row("change /moves/$k.text of a member"), ("4, its owner among them", "its owner alone"));
    assert_eq!([row("commit at all"), row("RESIGN"), row("add a rule")], [("any 4", "any 13"); 3]);
    // The rules guard /team alone, so four can post a key elsewhere.
    assert_eq!([row("change /team").0, row("change the roster").0], ["nobody, ever", "any 4"]);
    let codes: Vec<_> =
        check.findings.iter().map(|finding| (finding.code, finding.message.starts_with("any 4"))).collect();
    assert_eq!(
        codes,
        [
            ("no-deadlock", false),
            ("no-takeover", false),
            ("takeover-by-rule", true),
            ("deadlock-by-rule", true),
            ("unguarded-keys", true)
        ]
    );
    assert!(check.powers.iter().all(|power| power.certainty == Certainty::Proved && power.witness.is_some()));
}

#[test]
fn each_kind_of_fault_is_found_and_shown() {
    for (rules, code, words) in [
        ("r: always([+GO] true)", "never-refuses", "(proved)"),
        ("r: always([+GO +num_gt(/n.num, 5) +num_lt(/n.num, 6)] false)", "never-refuses", "r can never"),
        (
            "r: always([+text_starts_with(/s.text, \"ab\") -text_contains(/s.text, \"b\")] false)",
            "never-refuses",
            "r can never",
        ),
        (
            "r: always(threshold(3, /crew))\ns: always([+GO -threshold(2, /crew)] false)",
            "implied",
            "s is implied by r (proved)",
        ),
        ("r: always([+GO -any_signed(/crwe)] false)", "no-member", "/crwe matches no member"),
        ("r: always([+GO -signed_by(/crew/$k/key.id)] false)", "no-member", "matches no member"),
        ("r: always([+modifies(/crews)] false)", "no-member", "/crews matches nothing"),
        ("r: always([+GO -threshold(5, /crew)] false)", "threshold-too-high", "only 4 keys"),
        ("r: always([+signed_by(/crew/a.id) -signed_by(/crew/b.id)] false)", "signature-off", "without a"),
        ("r: always([+signed_by(/crew/$k.id)] -signed_by(/crew/$k.id))", "signature-off", "leaving a signature off"),
        ("r: [] always(threshold(2, /crew))", "late-always", "next commit"),
        ("r: threshold(2, /crew)", "no-always", "stops binding"),
        ("r: always([+GO] FALSE)", "upper-case", "named action"),
        ("r: always([+ARM] next(next(false)))", "deadlock", "after 2 commits by a stranger"),
        (
            "r: always([+bool_true(/a.bool) +num_gt(/n.num, /m.num) +has_property(/j.json, \"x.y\")] false)",
            "deadlock",
            "after 1 commit",
        ),
        (
            "r: always(PAY -> signed_by(/crew/a.id) & signed_by(/crew/b.id))\ns: always(any_signed(/crew))",
            "replaceable-approvers",
            "takes 2 signatures today",
        ),
        (
            "r: always([+modifies(/n/$k.text) -signed_by(/crew/$k.id)] false)\ns: always(-modifies(/crew/a.id))",
            "replaceable-approvers",
            "a stranger can change the keys",
        ),
        ("r: always(false)", "refuses-all", "whoever signs"),
        ("r: always(+modifies(/memo/$k.text))", "refuses-all", "whoever signs"),
        ("r: always([+PAY +num_gt(/n.num, 100)] false)", "missing-value", "if /n.num is not set"),
        ("r: always([+PAY -threshold(2, /crew)] false)", "replaceable-approvers", "a stranger can change the keys"),
        (
            "r: always([+PAY -threshold(3, /crew)] false)\ns: always([+modifies(/crew) -threshold(2, /crew)] false)",
            "replaceable-approvers",
            "takes 3 signatures today, but 2",
        ),
        (
            "r: always([+PAY -threshold(2, /crew)] false)\ns: always(-modifies(/crew/$k.id))",
            "replaceable-approvers",
            "a stranger can change the keys",
        ),
        ("r: always(threshold(2, /crew))", "takeover", "2 (such as a and b) can make every commit need"),
        ("r: always(threshold(2, /crew))", "takeover", "2 (such as a and b) can lock the others out"),
        ("r: always(any_signed(/crew))", "takeover-by-rule", "any 1 can add a rule"),
    ] {
        let check = checked(rules, CREW, &Options::default());
        let finding = check.findings.iter().find(|finding| finding.code == code && finding.message.contains(words));
        let messages: Vec<_> = check.findings.iter().map(|finding| &finding.message).collect();
        assert_eq!(
            finding.map(|finding| finding.witness.is_some()),
            Some(code != "never-refuses"),
            "{rules}: {messages:#?}"
        );
    }
}

#[test]
fn traps_draw_a_warning_and_their_remedies_draw_none() {
    for (rules, expected) in [
        ("r: always([+modifies(/n.num) +num_gt(/n.num, 100)] false)", &["old-value"][..]),
        ("r: always(-post_to_path(/pay) | num_lte(/pay/n.num, 100))", &["old-value"]),
        ("r: always([+PAY +num_gt(/n.num, 100)] false)", &["missing-value"]),
        ("r: always(modifies(/x.num) | modifies(/y.num) -> num_gte(/x.num, 0) & num_lte(/x.num, 9))", &["old-value"]),
        ("r: always(PAY | REFUND -> !num_gt(/n.num, 100) & any_signed(/crew))", &["missing-value"]),
        ("r: always([+OPEN] always([+PAY +num_gt(/n.num, 100)] false))", &["missing-value"]),
        ("r: always([+OPEN] always([+PAY +num_gt(/n.num, 100)] false & [+PAY -state_exists(/n.num)] false))", &[]),
        ("r: always([+PAY -num_lte(/n.num, 100)] false)", &[]),
        ("r: always([+PAY +num_gt(/n.num, 100)] false & [+PAY -state_exists(/n.num)] false)", &[]),
        ("r: always([+PAY +bool_true(/frozen.bool)] false)", &[]),
        ("r: always([+PAY -threshold(2, /crew)] false)", &[]),
        ("r: always([+PAY -any_signed(/crew)] false)\ns: always([+PYA -any_signed(/crew)] false)", &["similar-action"]),
        ("r: always([+DELTE -any_signed(/crew)] false)", &["similar-action"]),
        ("r: always([+STEP1 -any_signed(/crew)] false)\ns: always([+STEP2 -any_signed(/crew)] false)", &[]),
    ] {
        let check = checked(&format!("{LOCK}{rules}"), CREW, &Options::default());
        let warnings = check.findings.iter().filter(|finding| finding.severity == Severity::Warning);
        assert_eq!(warnings.map(|finding| finding.code).collect::<Vec<_>>(), expected, "{rules}");
    }
}

#[test]
fn rules_that_refuse_everything_are_seen_without_a_roster() {
    for rules in ["r: always(false)", "r: always(+GO)\ns: always(-GO)"] {
        let check = Check::run(Source::new("r", rules), None, None, &Options::default());
        assert!(check.findings.iter().any(|finding| finding.code == "refuses-all"), "{rules}");
    }
}

#[test]
fn what_the_rules_forget_refutes_a_claim() {
    let members = "m: always(any_signed(/crew) & -RULE)\n";
    for (rules, claim) in [
        // One member posts keys of its own in a subfolder.
        ("r: always([+GO -threshold(3, /crew)] false & -modifies(/crew/$k.id))", "action = \"GO\"\nwithstands = 2"),
        ("r: always(-modifies(/crew))", "roster = true\nalways_needs = \"nobody\""),
        ("r: always(-modifies(/crew))", "action = \"DELETE\"\nalways_needs = \"nobody\""),
    ] {
        let check = checked(&format!("{members}{rules}"), &format!("{CREW}[[claim]]\n{claim}"), &Options::default());
        assert!(check.claims[0].witness.is_some(), "{rules}: {:?}", check.claims);
    }
}

#[test]
fn a_stopped_analysis_proves_nothing() {
    let settings = Settings::default();
    settings.stop.request();
    let check = Check::run_with(Source::new("r", CHESS), Some(&Source::new("t", TEAM)), None, &settings);
    assert!(check.claims.iter().all(|claim| claim.certainty == Some(Certainty::Unknown)) && !check.claims.is_empty());
    assert_eq!(check.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), ["not-analysed"]);
}

#[test]
fn a_comment_allows_one_warning_of_one_rule() {
    let rules = format!("{LOCK}// allow: no-always\nr: -GO\ns: -STOP");
    let check = checked(&rules, CREW, &Options::default());
    assert_eq!(check.findings.iter().filter_map(|finding| finding.rule.as_deref()).collect::<Vec<_>>(), ["s"]);
}

#[test]
fn what_is_only_not_found_is_never_called_proved() {
    let late = format!("{LOCK}r: always([+ARM] {}false{})", "next(".repeat(9), ")".repeat(9));
    let tests = format!("{CREW}[[claim]]\ndeadlock = false");
    let shallow = checked(&late, &tests, &Options { depth: Some(3), ..Options::default() });
    assert_eq!(shallow.claims[0].certainty, Some(Certainty::Bounded { commits: 3, newcomers: 2 }));
    assert!(
        shallow.findings.iter().any(|finding| finding.message.contains("searched 3 commits"))
            && shallow.count(Severity::Warning) > 0
    );
    assert!(
        checked(&late, &tests, &Options::default()).claims[0].failure.as_ref().unwrap().contains("after 9 commits")
    );
}

#[test]
fn untrue_claims_fail_with_the_truth() {
    let rules = "r: always([+GO -bool_true(/open.bool) -threshold(3, /crew)] false)\ns: always(threshold(2, /crew))";
    for (claim, truth) in [
        ("action = \"GO\"\nneeds = 2", "it takes any 3"),
        ("action = \"GO\"\nblocked_by = 1", "any 2 can block it"),
        ("action = \"GO\"\nalways_needs = 3", "after 1 commit"),
        ("post = \"/x.text\"\nwithstands = 2", "a and b can post"),
        ("rule = true\nneeds = \"nobody\"", "it takes any 2"),
        ("anything = true\nnever_blocked_by = 1", "can block it, after 1 commit"),
    ] {
        let check = checked(rules, &format!("{CREW}[[claim]]\n{claim}"), &Options::default());
        let failure = check.claims[0].failure.clone().unwrap_or_default();
        assert!(
            failure.contains(truth) && check.count(Severity::Error) == 1 && check.claims[0].witness.is_some(),
            "{claim}: {failure}"
        );
    }
}

fn reviewed(rules: &str, actions: Vec<Action>) -> Review {
    let state = TestFile::parse(&Source::new("t", TEAM)).unwrap().state;
    let contract = Contract::founded(state, RuleFile::parse(&Source::new("r", rules)).unwrap().rules());
    let moving = Goal::Doing(Predicate::Modifies(Pattern::new("/moves").unwrap()));
    review(
        &contract,
        &Change::new(actions).unwrap(),
        &Signers::new(),
        &Options { concerns: vec![(moving, "move".into())], ..Options::default() },
    )
}

#[test]
fn a_veto_is_seen_however_it_is_dressed() {
    let h7 = "signed_by(/team/pieces/pawn_h7.id)";
    let rule = |formula: String| vec![Action::rule("new", formula)];
    let guard = || Action::post("/guard.id", key_of("guard")).unwrap();
    let guarded = format!(
        "{CHESS}g: always([+bool_true(/on.bool) +state_exists(/guard.id) -signed_by(/guard.id)] false)\nl: always([+modifies(/guard.id) -all_signed(/team)] false)"
    );
    let open = "q: always(threshold(4, /team/pieces))";
    for (rules, actions, warning) in [
        (CHESS, rule(format!("always({h7})")), "after this, pawn_h7 alone can block every move"),
        (
            CHESS,
            rule(format!("always([+modifies(/moves/king_e8.text) -{h7}] false)")),
            "pawn_h7 alone can block every change to /moves/king_e8.text",
        ),
        (
            CHESS,
            rule(format!("{}always([+RESIGN -{h7}] false){}", "next(".repeat(40), ")".repeat(40))),
            "pawn_h7 alone can block every RESIGN, 40 commits later",
        ),
        (CHESS, rule(format!("always([+RESIGN -{h7}] false)")), "pawn_h7 alone can block every RESIGN"),
        (
            CHESS,
            rule(format!("next(always({h7}))")),
            "pawn_h7 alone can block every move and every other commit, 1 commit later",
        ),
        (
            CHESS,
            rule(format!("{}always({h7}){}", "next(".repeat(60), ")".repeat(60))),
            "pawn_h7 alone can block every move and every other commit, 60 commits later",
        ),
        (
            CHESS,
            rule(format!("always([+bool_true(/on.bool) +modifies(/moves) -{h7}] false)")),
            "pawn_h7 alone can block every move, 1 commit later",
        ),
        (
            CHESS,
            rule(format!("always([+text_ends_with(/a.text, \"z\") +num_gt(/n.num, 999)] [+GO] always({h7}))")),
            "pawn_h7 alone can block every move and every other commit, 3 commits later",
        ),
        (open, rule(format!("always([+bool_true(/on.bool) -{h7}] false)")), "pawn_h7 alone can block every move"),
        (
            CHESS,
            [vec![guard()], rule("always(signed_by(/guard.id))".into())].concat(),
            "guard alone can block every move",
        ),
        (
            CHESS,
            rule("always([+state_exists(/guard.id) -signed_by(/guard.id)] false)".into()),
            "a key posted at /guard.id alone can block every move",
        ),
        (open, rule(format!("always([+modifies(/team)] always({h7}))")), "pawn_h7 alone can block every move"),
        (&guarded, vec![guard()], "guard alone can block every move"),
        (
            CHESS,
            rule(format!("next(always({h7} | signed_by(/team/pieces/pawn_g7.id)))")),
            "pawn_g7 and pawn_h7 together can block every move",
        ),
        (CHESS, rule("always(threshold(16, /team/pieces))".into()), "and 14 others alone can block every move"),
        (
            CHESS,
            rule(format!("always([+modifies(/moves) +modifies(/turn) -{h7}] false)")),
            "pawn_h7 alone can block a commit that posts /moves/",
        ),
        (CHESS, rule("always([+GO +STOP] false)".into()), "has the action GO and has the action STOP is refused"),
        (CHESS, rule("always(threshold(2, /team/pieces))".into()), "new is implied by team_moves"),
        (
            open,
            ["w", "x", "y", "z"]
                .map(|name| Action::post(format!("/team/pieces/{name}.id"), key_of(name)).unwrap())
                .into(),
            "w, x, y and z can act without any of the present members",
        ),
        (CHESS, rule("always(-modifies(/moves))".into()), "every move is refused, whoever signs"),
        (
            CHESS,
            rule("always([+HALT] always(false))".into()),
            "1 commit later, that every move and every other commit is refused",
        ),
        (
            open,
            vec![Action::post("/team/pieces/king_e8.id", key_of("thief")).unwrap()],
            "/team/pieces/king_e8.id is replaced",
        ),
    ] {
        let review = reviewed(rules, actions.clone());
        let messages: Vec<_> = review.findings.iter().map(|finding| &finding.message).collect();
        let warned = review
            .findings
            .iter()
            .any(|finding| finding.severity == Severity::Warning && finding.message.contains(warning));
        assert!(warned, "{actions:?}: {:?} {messages:#?}", review.certainty);
    }
}

#[test]
fn a_draft_cannot_do_its_harm_through_what_was_there_before() {
    let post_key = |path: &str, name: &str| Action::post(path, key_of(name)).unwrap();
    let two = "two: always(threshold(2, /crew))\n";
    let parked = "[state]\n\"/guests/x.id\" = \"@x\"\n\"/guests/y.id\" = \"@y\"\n";
    for (rules, state, actions, code) in [
        ("", parked, vec![post_key("/crew/x.id", "x"), post_key("/crew/y.id", "y")], "new-quorum"),
        (
            "v: always([+PAY +post_to_path(/big) +bool_true(/strict.bool) -signed_by(/crew/a.id)] false)",
            "",
            vec![Action::post("/strict.bool", true).unwrap(), post_key("/guests/x.id", "x")],
            "veto",
        ),
        (
            "v: always([+modifies(/guests)] next(always(signed_by(/crew/a.id))))",
            "",
            vec![post_key("/guests/x.id", "x")],
            "veto-later",
        ),
        (
            "v: always([+FREEZE +signed_by(/chair.id)] always(signed_by(/chair.id)))",
            "",
            vec![post_key("/chair.id", "a")],
            "veto-later",
        ),
    ] {
        let state = TestFile::parse(&Source::new("t", &format!("{CREW}{state}"))).unwrap().state;
        let rules = RuleFile::parse(&Source::new("r", &format!("{two}{rules}"))).unwrap();
        let contract = Contract::founded(state, rules.rules());
        let review = review(&contract, &Change::new(actions).unwrap(), &Signers::new(), &Options::default());
        assert!(review.findings.iter().any(|finding| finding.code == code), "{code}: {review:#?}");
    }
}

#[test]
fn a_row_for_several_names_names_none_of_their_keys() {
    let rules = "r: always([+modifies(/notes/$k.text) -signed_by(/keys/$k.id)] false & -modifies(/keys))";
    let tests = "[state]\n\"/keys/buyer.id\" = \"@x\"\n\"/keys/seller.id\" = \"@y\"\n[[claim]]\ndeadlock = false";
    let check = checked(rules, tests, &Options::default());
    let row = check.powers.iter().find(|power| power.goal.ends_with("of buyer and seller")).unwrap();
    assert_eq!([&row.takes, &row.blocks], ["its owner alone"; 2]);
}

#[test]
fn a_hurried_check_does_not_run_a_costly_scenario() {
    let choice = ["always(-A) & always(-B) & always(-C)"; 4].join(" | ");
    let rules: String = (0..60).map(|number| format!("r{number}: always(signed_by(/$k.id) -> {choice})\n")).collect();
    let keys: String = (0..250).map(|number| format!("\"/k{number}.id\" = \"@a\"\n")).collect();
    let commit = "[[scenario.commit]]\naction = [\"GO\"]\nsigned = [\"a\"]\nexpect = \"accepted\"";
    let tests = Source::new("t", &format!("[state]\n{keys}[[scenario]]\nname = \"s\"\n{commit}"));
    let options = Options { hurried: true, ..Options::default() };
    let check = Check::run(Source::new("r", &rules), Some(&tests), None, &options);
    assert!(check.scenarios[0].failure.as_ref().unwrap().contains("the work ran out before commit 1"));
}

#[test]
fn a_higher_threshold_is_no_alarm() {
    assert!(!reviewed("", vec![Action::rule("four", "always(threshold(4, /team/pieces))")]).is_alarming());
    let review =
        reviewed(CHESS, vec![Action::rule("twelve", "always([+modifies(/moves) -threshold(12, /team/pieces)] false)")]);
    assert_eq!((review.is_alarming(), review.certainty), (false, Certainty::Proved), "{review:#?}");
    assert!(
        review
            .findings
            .iter()
            .any(|finding| finding.message.contains("any 12 to change /moves (before: any 4); any 5 can block it"))
    );
}

#[test]
fn rules_read_back_in_english() {
    for (formula, english) in [
        (
            "always([+modifies(/m/$k.text) -signed_by(/t/$k.id)] false)",
            "For every name $k: a commit is refused if it modifies /m/$k.text and /t/$k.id did not sign.",
        ),
        ("always(threshold(4, /t))", "For every commit, it is refused unless it has at least 4 signatures from /t."),
        (
            "always([+modifies(/n.num) +num_gt(/n.num, 100)] false)",
            "A commit is refused if it modifies /n.num and /n.num is above 100 before this commit.",
        ),
        ("-A until B", "For each commit before one where it has the action B, it is refused if it has the action A."),
        (
            "always([+A] always([+B] false))",
            "For every commit, if it has the action A, then any later commit is refused if it has the action B.",
        ),
        (
            "!(A | bool_true(/f.bool))",
            "For the next commit only, it is refused unless it lacks the action A and /f.bool is not true.",
        ),
    ] {
        assert_eq!(Rule::new("r", formula).unwrap().english(), english);
    }
}

#[test]
fn layout_keeps_comments_and_meaning() {
    let formatted = |text: &str| format(&Source::new("f", text)).unwrap();
    let messy = "\n\n  # head\n\n\n\na :□ [-threshold(4,/t)]false   // beside\n// over\nb: always(GO // inside  \n)\nrule c { formula { sets(/a.text,\"#\") } }\n\n// last";
    let tidy = "# head\n\na: always([-threshold(\"4\", /t)] false) // beside\n// over\nb: always(GO // inside\n)\nrule c {\n  formula {\n    +sets(/a.text, \"#\")\n  }\n}\n\n// last\n";
    assert_eq!(formatted(messy), tidy);
    for seed in 0..1500 {
        let formula = common::formula(&mut fastrand::Rng::with_seed(seed), common::EVERY_PREDICATE, 3);
        let once = formatted(&format!("// one\nr: {formula} # two"));
        assert!(once == formatted(&once) && once.starts_with("// one\n") && once.ends_with(" # two\n"), "{once}");
        assert!(!Rule::new("r", &formula).unwrap().english().contains("[+"), "{formula}");
    }
}
