//! The commands of rule authors, and looking before signing.

use client::{Client, Consent, Error};
use contract_lang::Action;
use contract_lang::analysis::Options;
use serde_json::json;

use crate::commands::at_a_game;
use crate::harness::{Game, Shell};
use crate::stand_in::Reply::{Document, Silence, Status, Text};
use crate::stand_in::StandIn;

#[test]
fn every_example_passes_and_is_formatted() {
    let shell = Shell::new();
    let checks = shell.run("contract check --deny-warnings --json examples/*/*.rules").has(0, &[]).json();
    let checks = checks.as_array().unwrap();
    assert!(
        checks.len() >= 6 && checks.iter().all(|check| check["scenarios"] != json!([]) && check["claims"] != json!([]))
    );
    shell.run("contract fmt --check examples/*/*.rules").has(0, &[]);
}

#[test]
fn diagnostics_look_as_they_should() {
    let shell = Shell::new();
    let errors = "a: always([+MOVE -singed_by(/team/a.id)] false)\nb: always([+X] true -> <+signed_by(/a.id)> true)\nc: always(\n  +threshold(/team)\n)\nd: always([+GO] false\n";
    insta::assert_snapshot!(
        "errors",
        shell.write("errors.rules", errors).run("contract check errors.rules").has(1, &[]).stdout
    );

    let slips = "quorum: [] always(threshold(2, /team))\nboss: always([+PAY -signed_by(/taem/a.id)] false)\nidle: always([+PAY] true)\n";
    let tests = "[members]\n\"/team\" = [\"a\", \"b\", \"c\"]\n\n[[claim]]\naction = \"GO\"\nneeds = 2\n";
    shell.write("slips.rules", slips).write("slips.test.toml", tests);
    insta::assert_snapshot!("slips", shell.run("contract check slips.rules --brief").has(1, &[]).stdout);
    insta::assert_snapshot!("junit", shell.run("contract check slips.rules --junit -").has(1, &[]).stdout);
    insta::assert_snapshot!("chess", shell.run("contract check examples/chess/team.rules --brief").has(0, &[]).stdout);

    shell
        .write("idle.rules", "idle: always([+PAY] true)")
        .run("contract check idle.rules")
        .has(0, &["never-refuses", "no roster"]);
    shell.run("contract check idle.rules --deny-warnings --junit report.xml").has(1, &[]);
    assert!(shell.read("report.xml").contains("failures=\"1\""));
    shell
        .write("deep.rules", format!("r: {}", "(".repeat(100_000)))
        .run("contract check deep.rules")
        .has(1, &["more than 64 levels"]);
}

#[test]
fn a_test_file_with_almost_the_right_name_is_noticed() {
    let tests = "[members]\n\"/team\" = [\"a\"]\n[[claim]]\nanything = true\nneeds = 1\n";
    for name in ["pay.tests.toml", "pay_test.toml", "Pay.Test.toml", "pay.test.toml.txt", "pay.toml", "pya.test.toml"] {
        let shell = Shell::new();
        shell.write("pay.rules", "r: always(any_signed(/team))").write(name, tests);
        shell.run("contract check pay.rules --deny-warnings").has(1, &["misnamed-tests", name]);
    }
    let shell = Shell::new();
    shell.write("my_team.rules", "r: always(any_signed(/team))").write("test-my-team.toml", tests);
    shell.run("contract check my_team.rules --deny-warnings").has(1, &["misnamed-tests"]);

    // A roster, and another rule file's tests, are not mistaken for this file's misnamed tests.
    let shell = Shell::new();
    shell.write("pay.rules", "r: always(any_signed(/team))").write("pay.roster.toml", "[\"/team\"]\n");
    shell.write("pay2.rules", "r: always(-GO)").write("pay2.test.toml", tests);
    shell.run("contract check pay.rules --deny-warnings").has(0, &[]);
}

#[test]
fn founding_warns_and_does_not_stop_a_script() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.run("contract keygen me a b && contract roster --under /board a.pub b.pub > roster.toml").has(0, &[]);
    let log = shell.run("contract create --contract dead=me.pub --contract sound=me.pub").has(0, &[]).stdout;
    shell.variables.push(("COUNTERSIGN_LOG", log.trim().into()));
    shell.write("dead.rules", "three: always(threshold(3, /board))");
    shell.write("sound.rules", "two: always(threshold(2, /board) & -modifies(/board))");
    let found = |name: &str| {
        shell.run(&format!("contract found {name} --roster roster.toml --rules {name}.rules --key me.key --json"))
    };

    let dead = found("dead").has(0, &["warning[deadlock]", "warning[threshold-too-high]"]);
    assert_eq!(dead.json()["index"], 1);
    assert_eq!(found("sound").has(0, &[]).stderr, "");
}

#[test]
fn diff_explain_and_fmt() {
    let shell = Shell::new();
    shell.write("four.rules", "q: always(threshold(4, /team))").write("five.rules", "q: always(threshold(5, /team))");
    shell.run("contract diff four.rules five.rules").has(
        1,
        &[
            "A commit that four.rules accepts",
            "by = [\"q\"]",
            "no commit that five.rules accepts and four.rules refuses (proved)",
        ],
    );
    shell
        .run("contract diff four.rules five.rules > shown; mv shown five.test.toml; contract check five.rules")
        .has(0, &["1 scenario"]);
    shell.write("same.rules", "r:   always([-threshold(4, /team)] false)   // the same");
    assert_eq!(
        shell.run("contract diff four.rules same.rules --json").has(0, &[]).json()["only_old_accepts"]["certainty"]["kind"],
        "proved"
    );
    // These files differ only if the flag is set at the start. Without tests, the starting state has no values at all.
    shell.write("guard.rules", "l: always(-modifies(/f.bool))\ng: always([+GO +bool_true(/f.bool)] false)");
    shell.write("lock.rules", "l: always(-modifies(/f.bool))");
    shell.run("contract diff guard.rules lock.rules").has(1, &["not settled", "--tests"]);
    shell.write("late.rules", "q: always(threshold(4, /team))\nr: always([+ARM] next(-FIRE))");
    assert_eq!(
        shell
            .run("contract diff four.rules late.rules")
            .has(1, &["FIRE"])
            .stdout
            .matches("[[scenario.commit]]")
            .count(),
        3
    );

    shell
        .run("contract explain same.rules")
        .has(0, &["A commit is refused if it has fewer than 4 signatures from /team."]);
    shell.run("contract fmt --check same.rules").has(1, &["would change same.rules"]);
    shell.run("contract fmt same.rules && contract fmt --check same.rules").has(0, &[]);
    assert_eq!(shell.read("same.rules"), "r: always([-threshold(\"4\", /team)] false) // the same\n");
    shell.write("bad.rules", "r: (").run("contract fmt bad.rules").has(2, &["expected a formula"]);
    assert_eq!(shell.read("bad.rules"), "r: (");
}

#[test]
fn a_draft_with_a_rule_is_signed_only_when_told_to() {
    let (shell, served) = at_a_game();
    shell.write("veto.rules", "v: next(always([+modifies(/moves) -signed_by(/team/pieces/pawn_h7.id)] false))");
    shell.run("contract draft black --rules veto.rules -o veto.json && cp veto.json unsigned.json").has(0, &[]);
    let sign = "contract sign veto.json --key black/pawn_*.key";
    shell.run(sign).has(1, &["after this, pawn_h7 alone can block every move, 1 commit later", "not signed"]);
    assert_eq!(shell.run("contract sign - --key black/king_e8.key < veto.json").has(1, &[]).stdout, "");
    assert_eq!(shell.read("veto.json"), shell.read("unsigned.json"));
    shell
        .run(&format!("{sign} --accept-changes && contract submit veto.json"))
        .has(0, &["pawn_h7 alone", "accepted as entry 3"]);

    // The live contract is analysed as its history has left it: the veto binds only after one more commit.
    let check = "contract check --url $COUNTERSIGN_URL --contract black --json";
    let movers = || {
        shell.run(check).json()["powers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|power| power["goal"] == "change /moves")
            .unwrap()["essential"]
            .clone()
    };
    assert_eq!(movers(), json!([]));
    shell
        .run(
            "contract draft black --post /notes/a.text=hi | contract sign - --key black/pawn_*.key | contract submit -",
        )
        .has(0, &[]);
    assert_eq!(movers(), json!(["pawn_h7"]));
    shell
        .run("contract check --url $COUNTERSIGN_URL")
        .has(0, &["white: 3 rules, 16 members", "black, rule v", "[state]"]);
    shell
        .run("contract check examples/chess/hardened.rules --url $COUNTERSIGN_URL --contract black --brief")
        .has(0, &["any 9"]);

    drop(served);
    shell.run("contract sign unsigned.json --key black/king_e8.key --yes").has(1, &["cannot be analysed"]);
    shell.run("contract sign unsigned.json --key black/king_e8.key --yes --no-review").has(0, &["signed"]);
}

#[test]
fn the_client_library_looks_before_it_signs() {
    let shell = Shell::new();
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let cosign = |action: Action, consent| {
        let mut draft = client.status(game.log).unwrap().draft("white", vec![action]).unwrap().signed_by([]);
        let outcome = client.cosign(&mut draft, game.keys("white"), consent);
        assert_eq!(draft.signatures.is_empty(), matches!(outcome, Err(Error::NeedsConsent(_))));
        outcome.map(|review| review.is_some()).map_err(|error| error.to_string())
    };
    let veto = Action::rule("v", "always(signed_by(/team/pieces/pawn_h2.id))");
    let nine = Action::rule("n", "always(threshold(9, /team/pieces))");
    assert_eq!(cosign(Action::named("RESIGN"), Consent::Withheld), Ok(false));
    assert!(cosign(nine.clone(), Consent::Withheld).is_err());
    assert_eq!(cosign(nine, Consent::IfHarmless), Ok(true));
    assert!(cosign(veto.clone(), Consent::IfHarmless).unwrap_err().contains("pawn_h2 alone can block every move"));
    assert_eq!(cosign(veto, Consent::Given), Ok(true));

    // Every move posts the position too, so this is a veto on all of them.
    let hidden = "always([+modifies(/moves) +modifies(/turn) -signed_by(/team/pieces/pawn_h2.id)] false)";
    let refusal = cosign(Action::rule("tidy", hidden), Consent::IfHarmless).unwrap_err();
    assert!(refusal.contains("pawn_h2 alone can block every move"), "{refusal}");
}

#[test]
fn a_review_refuses_a_charter_that_is_not_the_logs() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let status = served.client.status(game.log).unwrap();
    let draft = status.draft("white", vec![Action::rule("r", "always(-GO)")]).unwrap().signed_by([]);

    // A referee that passed a game off as a stand-alone log would keep the review from looking at moves.
    let mut page = served.ask(&format!("GET /v1/logs/{}/entries", game.log), "", b"").json();
    page["entries"][0]["charter"].as_object_mut().unwrap().remove("game").unwrap();
    let liar = StandIn::start([Document(served.ask("GET /v1/key", "", b"").json()), Document(page)]);
    let client = Client::new(liar.url.trim_end_matches("/v1")).unwrap();
    let error = client.review(&draft, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("is not the charter of log"), "{error}");
}

const SENTENCE: &str = "'once a draw was offered, resigning takes nine signatures'";
const GOOD: &str = "```\nnine: always([+OFFER_DRAW]\n  always([+RESIGN -threshold(9, /team/pieces)] false))\n```";

#[test]
fn a_suggestion_can_be_appended_to_a_rule_file() {
    let shell = Shell::new();
    let script = "cp examples/chess/team.* . && contract suggest-rule --rules team.rules 'every move needs twelve of the sixteen' > new && cat new >> team.rules";
    shell.run(script).has(0, &["any 12 to change /moves"]);
    shell.run("contract explain team.rules").has(0, &["moves_need_12", "fewer than 12 signatures"]);
    shell.run(&format!("contract suggest-rule {SENTENCE}")).has(1, &["no rule:", "needs a language model"]);
}

#[test]
fn a_models_rule_is_repaired_confirmed_and_cached() {
    for (api, header) in [("openai", "authorization: bearer secret"), ("anthropic", "x-api-key: secret")] {
        let wrong = [
            Text("nine: always([+RESIGN -treshold(9, /team/pieces)] false)"),
            Text("nine: always([+RESIGN -threshold(4, /team/pieces)] false)"),
        ];
        let shell = Shell::new();
        let model = StandIn::start([Status(503)].into_iter().chain(wrong).chain([Text(GOOD), Text("Yes.")]));
        let ask = format!(
            "OPENAI_API_KEY=vendor COUNTERSIGN_MODEL_KEY=secret contract suggest-rule {SENTENCE} --json --model m --model-api {api} --model-url {}",
            model.url
        );
        let first = shell.run(&ask).has(0, &[]).json();
        assert_eq!((&first["name"], &first["author"]["repairs"]), (&json!("nine"), &json!(2)));
        let requests = model.requests();
        assert!(requests.len() == 5 && requests.iter().all(|(head, _)| head.to_lowercase().contains(header)));
        let last_turn =
            |request: usize| requests[request].1["messages"].as_array().unwrap().last().unwrap()["content"].to_string();
        assert!(last_turn(2).contains("did you mean `threshold`") && last_turn(3).contains("number 4"));
        assert_eq!(shell.run(&ask).has(0, &[]).json(), first);
        shell.run(&format!("{ask} --no-model-cache")).has(1, &["cannot be reached"]);
    }
}

#[test]
fn a_model_that_guesses_or_fails_yields_no_rule() {
    let shell = Shell::new();
    let disowned = [GOOD, "No, they differ."].repeat(3).into_iter().map(Text).collect();
    for (script, flags, cause) in [
        (vec![Text("CANNOT: \u{1b}[2Jno")], "", "no rule can say this"),
        (
            vec![
                Text("I think so!"),
                Text("r: always([+RESIGN] true)"),
                Text("r: always([+FLY -threshold(9, /team/pieces)] false)"),
            ],
            "",
            "does not speak of FLY",
        ),
        (disowned, "", "not what the sentence says"),
        (["r: -RESIGNING until +DRAW"; 3].map(Text).into(), "", "nothing is known of an action RESIGNING"),
        (vec![Status(401)], "", "check the API key"),
        (vec![Silence, Silence, Silence], "--model-timeout 1", "did not answer in 1 s"),
    ] {
        let model = StandIn::start(script);
        let ask = format!(
            "OPENAI_API_KEY=vendor contract suggest-rule {SENTENCE} --no-model-cache --model m --model-url {} {flags}",
            model.url
        );
        let output = shell.run(&ask).has(1, &[cause]);
        assert!(output.stdout.is_empty() && !output.stderr.contains('\u{1b}'));
        assert!(model.requests().iter().all(|(head, _)| !head.contains("vendor")));
    }
}

#[test]
fn a_path_that_no_log_of_its_version_takes_is_an_error() {
    let shell = Shell::new();
    shell.write("long.rules", format!("r: always([+modifies(/{})] false)", "x".repeat(1100)));
    shell.run("contract check long.rules").has(1, &["the most is 1024"]);
    shell.run("contract check long.rules --against none.jsonl").has(2, &["the most is 1024"]);
}
