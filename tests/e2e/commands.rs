//! The `contract` command, and what both commands share.

use serde_json::json;

use crate::harness::{Served, Shell};

/// A shell that points at a referee and at a founded game, with the keys in `white/` and `black/`.
pub fn at_a_game() -> (Shell, Served) {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.run("contract keygen --team white white && contract keygen --team Black black").has(0, &[]);
    let log = shell.run("contract create --white white/founder.pub --black black/founder.pub").has(0, &[]).stdout;
    shell.variables.push(("COUNTERSIGN_LOG", log.trim().into()));
    for side in ["white", "black", "white"] {
        let found = format!(
            "contract found {side} --roster {side}/roster.toml --rules examples/chess/team.rules --key {side}/founder.key"
        );
        shell.run(&found).has(0, &["accepted as entry"]);
    }
    (shell, served)
}

#[test]
fn a_team_does_everything_from_a_shell() {
    let (shell, _served) = at_a_game();
    shell.run("contract draft --move e5").has(1, &["not legal", "Nf3"]);
    shell
        .run("contract draft --move e4 -o move.json && cp move.json copy.json && contract submit move.json")
        .has(2, &["contract sign"]);
    shell
        .run("contract sign move.json --key white/pawn_e2.key white/king_e1.key")
        .has(0, &["post /moves/pawn_e2.text = \"e2e4\"", "2 signatures"]);
    assert_eq!(
        shell.run("contract submit move.json --check --json").has(1, &[]).json()["rules"][0]["name"],
        "team_moves"
    );
    shell
        .run("contract sign copy.json --key white/rook_*.key && contract submit move.json copy.json --check")
        .has(0, &["would be accepted: 1. e4"]);
    shell.run("contract submit move.json").has(1, &["refused by team_moves: it has only 2 of the 4"]);
    shell.run("contract status").has(0, &["white to move", "proposed: pawn_e2 plays e2e4", "2 P P P P P P P P 2"]);
    shell
        .run("contract submit copy.json --receipt e4.proof && contract export --checkpoint -o early")
        .has(0, &["accepted as entry 4: 1. e4"]);

    shell.run("contract draft --action resign").has(2, &["`black` or `white`"]);
    shell.run("contract draft black --action resing").has(2, &["did you mean `RESIGN`"]);
    let resign = "contract draft black --action resign --post $'/notes/bye.text=\\e[2J' | contract sign - --key black/pawn_*.key | contract submit -";
    shell.run(resign).has(0, &["1-0 (resignation)"]);
    shell
        .run("contract log")
        .has(0, &["refused by team_moves", "signed by king_e1, pawn_e2, rook_a1 and rook_h1", "RESIGN"]);
    assert_eq!(shell.run("contract log --follow --json").stdout.lines().count(), 6);
    assert!(!shell.run("contract status black").has(0, &["/notes/bye.text"]).stdout.contains('\u{1b}'));
    shell.run("contract export --pgn").has(0, &["1. e4 1-0"]);

    let audit = "contract export -o log.jsonl && referee audit log.jsonl --key data/format.json --checkpoint early --receipt e4.proof \
                 --rules examples/chess/team.rules --roster white=white/roster.toml";
    shell
        .run(&format!("{audit} --roster black/roster.toml"))
        .has(0, &["extends the saved checkpoint", "holds commit", "result: 1-0"]);
    shell.run(&format!("{audit} --roster black=white/roster.toml")).has(1, &["entry 2", "keys of `black`"]);
    shell.run(&format!("{audit} --log {}", "0".repeat(64))).has(1, &["was expected"]);
    let utf16: Vec<u8> =
        format!("\u{feff}{}", shell.read("log.jsonl")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    shell.write("wide.jsonl", utf16).run("referee audit wide.jsonl --key data/format.json").has(0, &["sound"]);
    shell.run("referee audit log.jsonl").has(2, &["--key"]);
}

#[test]
fn signers_at_one_file_lose_no_signature_and_sign_no_altered_draft() {
    let (shell, _served) = at_a_game();
    shell.run("contract draft --move d4 -o move.json; for key in white/*_*.key; do contract sign move.json --key $key & done; wait").has(0, &["16 signatures"]);
    shell.write("altered.json", shell.read("move.json").replace("d2d4", "d2d3"));
    shell.run("contract sign altered.json --key white/king_e1.key").has(2, &["was changed after"]);
    shell.run("contract sign move.json --key white/king_e1.pub").has(2, &["no private key"]);
    shell.write("saved.json", format!("\u{feff}{}", shell.read("move.json").replace('\n', "\r\n")));
    shell.run("contract submit saved.json").has(0, &["1. d4"]);
}

#[test]
fn a_stand_alone_contract_works_from_a_shell() {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.write("all.rules", "unanimous: always(+all_signed(/board))");
    let script = "set -e; contract keygen ann bo; contract roster --under /board *.pub > roster.toml
        export COUNTERSIGN_LOG=$(contract create --contract club=ann.pub)
        contract found club --roster roster.toml --rules all.rules --post /fee.num=5 --key ann.key
        contract draft --post /fee.num=7 --action RAISE | contract sign - --key ann.key bo.key | contract submit -
        contract export -o club.jsonl
        contract status club --json > club.json";
    shell.run(script).has(0, &["accepted as entry 2"]);
    assert_eq!(shell.run("cat club.json").json()["state"]["/fee.num"], 7);
    shell.run("contract status").has(0, &["1 log", "3 entries, club"]);
    let audit = |flags: &str| shell.run(&format!("referee audit club.jsonl --key data/format.json {flags}"));
    let terms = "--rules all.rules --roster roster.toml";
    audit(terms).has(1, &["entry 1", "posts /fee.num", "--post"]);
    audit(&format!("{terms} --post /fee.num=5")).has(0, &["the starting values of `club` are those of --post"]);
    audit(&format!("{terms} --post club=/fee.num=5")).has(0, &["the keys of `club` are those of roster.toml"]);
    audit(&format!("{terms} --post /fee.num=7")).has(1, &["entry 1", "its /fee.num is `5`"]);
    audit("--post /fee.num=five").has(2, &["/fee.num takes"]);
    audit("--post /fee.num=5 --post /fee.num=7").has(2, &["twice"]);
    audit("--post /board/ann.id=ann.pub").has(2, &["--roster"]);
    shell.run("contract keygen ann").has(2, &["never overwritten"]);
    drop(served);
    shell.run("contract status").has(1, &["cannot reach the referee"]);
}

#[test]
fn check_runs_the_scenarios_beside_the_rules() {
    let shell = Shell::new();
    let rules = shell.read("examples/chess/team.rules");
    let tests = shell.read("examples/chess/team.test.toml");
    let check = |tests: &str| shell.write("t.rules", &rules).write("t.test.toml", tests).run("contract check t.rules");
    check(&tests).has(0, &["3 scenarios"]);
    check(&format!("\u{feff}{}", tests.replace('\n', "\r\n").replace("\"refused\"", "“Refused”")))
        .has(0, &["3 scenarios"]);
    check(&tests.replacen("\"refused\"\nby = [\"team_moves\"]", "\"accepted\"", 1))
        .has(1, &["should be accepted", "3 of the 4", "^^^^^^^^^^"]);
    check(&tests.replace("[\"owns_moves\"]", "[\"own_moves\"]")).has(1, &["did you mean `owns_moves`?"]);
    check(&tests.replace("signed =", "singed =")).has(1, &["did you mean `signed`?"]);
    check("[members]\n\"/team\" = [\"a\"]\n").has(1, &["runs nothing"]);
    check("[[scenario]]\nname = \"x\"\n").has(1, &["tests nothing"]);

    shell.write("bad.rules", "r: always(\n  [-treshold(4, /team)] false)\n");
    shell
        .run("contract check bad.rules")
        .has(1, &["bad.rules:2:5", "2 |   [-treshold(4, /team)] false)\n  |     ^^^^^^^^\n", "`threshold`"]);
    let diagnostic = shell.run("contract check bad.rules --json").has(1, &[]).json()["diagnostics"][0].take();
    assert_eq!((&diagnostic["code"], &diagnostic["line"]), (&json!("unknown-predicate"), &json!(2)));
    shell.run("contract check missing.rules").has(2, &["cannot read missing.rules"]);
}

#[test]
fn both_commands_have_help_completions_and_optional_colour() {
    let shell = Shell::new();
    for (command, subcommand) in [("contract", "keygen"), ("referee", "audit")] {
        shell.run(&format!("{command} --help")).has(0, &[subcommand]);
        shell.run(&format!("{command} nonsense")).has(2, &[]);
        shell.run(&format!("{command} completions zsh")).has(0, &[subcommand]);
        shell.run(&format!("{command} completions bash | bash -n")).has(0, &[]);
    }
    let coloured = |variables| {
        shell.run(&format!("{variables} contract check examples/chess/team.rules")).stdout.contains('\u{1b}')
    };
    assert_eq!(
        [coloured(""), coloured("CLICOLOR_FORCE=1"), coloured("CLICOLOR_FORCE=1 NO_COLOR=1")],
        [false, true, false]
    );
}
