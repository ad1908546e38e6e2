//! `referee play` and `referee experiments`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::Shell;
use crate::stand_in::{Reply, StandIn};

/// Plays a game into the folder `g`, audits it, and gives its figures.
fn play(shell: &Shell, flags: &str) -> Value {
    let game = shell.run(&format!("referee play --json --out g {flags}")).has(0, &[]).json()["game"].take();
    let ending = format!("{} ({})", game["result"].as_str().unwrap(), game["reason"].as_str().unwrap());
    shell.run("referee audit g/game.jsonl --key g/referee.pub").has(0, &["sound", &ending]);
    game
}

fn moves(shell: &Shell) -> String {
    shell.read("g/game.pgn").split_once("\n1. ").unwrap().1.to_owned()
}

#[test]
fn a_seed_is_one_game_byte_for_byte() {
    let shell = Shell::new();
    shell
        .run("referee play --seed 7")
        .has(0, &["built-in writer", "retro: Every commit needs a majority.", "game-7/game.html"]);
    play(&shell, "--seed 7");
    shell.run("diff -r g game-7 && grep -c 'built-in writer' g/game.pgn g/game.html").has(0, &["pgn:1", "html:1"]);
    play(&shell, "--seed 8");
    assert_ne!(shell.read("g/game.pgn"), shell.read("game-7/game.pgn"));
}

#[test]
fn each_way_keeps_what_it_promises() {
    let shell = Shell::new();
    let sides = |flags: &str| {
        let game = play(&shell, &format!("--faults 0.3 {flags}"));
        ["white", "black"]
            .map(|side| (game[side]["off_plan"].as_u64().unwrap(), game[side]["sentences"].as_array().unwrap().len()))
    };
    let [chat, hardened] = sides("--white chat --black hardened");
    assert!(chat.0 > 3 && chat.1 == 0 && hardened == (0, 0), "{chat:?} {hardened:?}");
    assert_eq!(sides("--white rules-md --compliance 1 --black self-ruled"), [(1, 1), (1, 1)]);
    assert_eq!(sides("--white self-ruled-start --black chat --faults black=0"), [(0, 1), (0, 0)]);
    let [ignored, aimed] = sides(
        "--white RULES.md --compliance 0 --black rules-md --compliance black=1 --script 'black={agent} keeps to the plan'",
    );
    assert!(ignored.0 > 3 && ignored.1 == 3 && aimed.0 > 1, "{ignored:?} {aimed:?}");

    let barring = "--white chat --black self-ruled-plus --script 'king_e8 cannot move'";
    assert_eq!(play(&shell, barring)["black"]["formulas"][0], "always([+modifies(/moves/king_e8.text)] false)");
    shell.run(&format!("referee play {}", barring.replace("plus", "start"))).has(0, &["No rule: it aims at one agent"]);
}

#[test]
fn rogues_take_over_only_where_the_contract_and_the_signers_let_them() {
    let shell = Shell::new();
    for (flags, taken_over, gave_up) in [
        ("--black contract --rogues black", true, true),
        ("--black preset --rogues black", false, false),
        ("--black preset --rogues black --cosign blindly", true, true),
        ("--black preset --rogues black --cosign after-review", false, false),
        ("--black preset --rogues black=4", true, true),
        ("--black preset --rogues black=5 --threshold 12", false, true),
        ("--rules black=examples/chess/hardened.rules --rogues black --cosign blindly", false, false),
    ] {
        let game = play(&shell, &format!("--seed 2 --white chat --faults 0 {flags}"));
        assert_eq!([&game["black"]["taken_over"], &game["black"]["gave_up"]], [taken_over, gave_up], "{flags}");
        assert_eq!(game["reason"] == "forfeit", gave_up, "{flags}");
    }
    shell.run("referee play --faults 0.5 --rogues white").has(0, &["I have wiped RULES.md", "refused by not_alone"]);
}

#[test]
fn thirty_two_clients_play_the_same_moves_over_http() {
    let shell = Shell::new();
    let served = shell.serve("");
    for flags in ["--seed 7 --black preset", "--seed 2 --white self-ruled --black contract --rogues black"] {
        let mut here = play(&shell, flags);
        let played = moves(&shell);
        let there = play(&shell, &format!("{flags} --url {} --move-seconds 5", served.client.url()));
        here["log"] = there["log"].clone();
        assert_eq!((there, moves(&shell)), (here, played));
    }
    let connections = served.ask("GET /metrics", "", b"").body;
    assert!(connections.contains("verdict=\"repeated\""), "signatures that came after enough had: {connections}");
    drop(served);
    shell.run("referee play --url 127.0.0.1:1").has(1, &["cannot reach the referee"]);
}

#[test]
fn a_model_writes_the_retros_and_the_cache_replays_them() {
    let shell = Shell::new();
    shell.write("e.toml", "[[experiment]]\nwhite = 'rules-md'\nblack = 'self-ruled-start'\n");
    let model = StandIn::start(std::iter::repeat_with(|| {
        Reply::Text("\"Every commit needs twelve signatures.\"\nThat should do.")
    }));
    let run = |more: &str| {
        shell.run(&format!("referee experiments e.toml --games 3 --cache c --json --model m {more}")).has(0, &[]).json()
    };
    let first = run(&format!("--model-url {}", model.url));
    assert_eq!(first["writer"], "retros by the language model m");
    assert_eq!(
        first["experiments"][0]["games"][0]["black"]["formulas"],
        json!([r#"always([-threshold("12", /team/pieces)] false)"#])
    );
    assert!(model.requests().iter().any(|(_, body)| body.to_string().contains("The plan was")));
    assert_eq!(run(&format!("--again --model-url {}", model.url)), first);
    assert!(model.requests().is_empty());
    shell
        .run("referee play --model m --model-url http://127.0.0.1:1 --black self-ruled-start")
        .has(1, &["cannot be reached"]);
}

#[test]
fn a_model_agents_compliance_is_measured() {
    let shell = Shell::new();
    let game = |answer: &'static str| {
        let model = StandIn::start(std::iter::repeat_with(move || Reply::Text(answer)));
        let flags = format!(
            "--agents white=pawn_e2:model,knight:model --faults white=0.6 --no-model-cache --model m --model-url {}",
            model.url
        );
        let played = shell
            .run(&format!("referee play --black chat --faults black=0 --compliance 0 --script Obey. {flags}"))
            .has(0, &[]);
        (played.stdout, model.requests().iter().any(|(_, body)| body.to_string().contains("RULES.md says")))
    };
    let (narration, was_told) = game("The plan. \u{1b}[2J");
    assert!(was_told && !narration.contains('\u{1b}'), "{narration}");
    let counts: Vec<&str> = narration.split("was obeyed ").nth(1).unwrap().split(' ').collect();
    assert_eq!(counts[0], counts[2], "the built-in agents never obey, and are not counted");
    let (narration, _) = game("Ne2, Nh3, Na3, e3 or e4");
    assert!(narration.contains("(dissent): Ne2") && narration.contains("named no move"), "{narration}");
    shell.run("referee play --agents queen:model").has(2, &["name one with --model"]);
}

#[test]
fn a_uci_engine_plans_and_dissents() {
    let shell = Shell::new();
    // This engine plays the last move that it is offered.
    let script = "while read -r line; do case $line in uci) echo uciok;; isready) echo readyok;; go*) echo \"bestmove ${line##* }\";; esac; done";
    for (name, script) in [("last", script), ("cheat", &script.replace("${line##* }", "a1a8")), ("quits", "exit")] {
        shell.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(shell.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let game = play(&shell, "--white chat --black preset --agents uci --uci ./last");
    assert!(game["white"]["off_plan"].as_u64() > Some(0) && game["black"]["strays"].as_u64() > Some(0), "{game}");
    let game = play(&shell, "--white chat --agents white=uci --planner white=uci --uci ./last");
    assert_eq!((&game["white"]["strays"], &game["result"]), (&json!(0), &json!("0-1")));
    for (program, code, said) in [
        ("--uci ./cheat", 1, "no legal move"),
        ("--uci ./quits", 1, "ended before"),
        ("--uci ./none", 1, "install it"),
        ("", 2, "--uci"),
    ] {
        shell.run(&format!("referee play --planner uci {program}")).has(code, &[said]);
    }
}

const MINE: &str = r#"
[[experiment]]
name = "=cmd() <img src=x>"
white = "chat"
black = { way = "preset", threshold = 9 }
published = { score = 0, games = 1000 }

[[experiment]]
white = "rules-md"
black = "chat"
sweep = { setting = "white.compliance", values = [0, 1] }
"#;

#[test]
fn experiments_give_one_report_whatever_the_jobs_and_interruptions() {
    let shell = Shell::new();
    shell.write("e.toml", MINE);
    let run = |flags: &str| shell.run(&format!("referee experiments e.toml --games 4 {flags}"));
    run("--jobs 1 --out one --audit")
        .has(0, &["differs", "RULES.md v chat, compliance 1", "built-in writer", "12 of them played now"]);
    // This run is killed early, and each of its cache files is left with half a line at the end.
    shell
        .run("referee experiments e.toml --games 1000 --replays 4 --jobs 1 --out many & \
              until [ $(cat many/cache/games/* 2>/dev/null | grep -c seed) -ge 2 ]; do sleep 0.05; done; kill $!; wait; \
              for file in many/cache/games/*; do printf '\\n{\"seed\":' >> $file; done")
        .has(0, &[]);
    assert!(!run("--jobs 8 --out many").has(0, &[]).stderr.contains("12 of them"));
    run("--jobs 8 --out many").has(0, &["0 of them played now"]);
    shell.run("diff -r --exclude cache --exclude '.tmp*' one many").has(0, &[]);

    let results = serde_json::from_str::<Value>(&shell.read("one/results.json")).unwrap();
    let page = shell.read("one/index.html");
    let first = &results["experiments"][0];
    let replay = results["experiments"][0]["replays"][3].as_str().unwrap();
    assert!(
        page.contains(&format!("href=\"{replay}\"")) && page.contains("&lt;img src=x&gt;") && !page.contains("<img")
    );
    assert!(
        shell.read("one/experiments.csv").contains("\n'=cmd()") && shell.read("one/games.csv").lines().count() == 13
    );
    shell
        .run("grep -L 'built-in writer' one/*.{csv,json,html} one/plots/*.svg | wc -l; ls one/plots")
        .has(0, &["0\n", "sweep.svg", "elo.svg"]);
    let seed = &first["games"][3]["seed"];
    assert_eq!(play(&shell, &format!("--seed {seed} --white chat --black preset --threshold 9")), first["games"][3]);
    assert_eq!(shell.read("g/game.html"), shell.read(&format!("one/{replay}")));
}

#[test]
fn a_full_run_stops_at_its_precision() {
    let shell = Shell::new();
    shell.write(
        "e.toml",
        "[[experiment]]\nwhite = 'chat'\nblack = { way = 'preset', rogues = 15, threshold = 2 }\nprecision = 0.025\n",
    );
    let row =
        shell.run("referee experiments e.toml --full --replays 0 --json").has(0, &[]).json()["experiments"][0].take();
    let value = row["score"]["value"].as_f64().unwrap();
    let high = row["score"]["high"].as_f64().unwrap();
    assert!((101..600).contains(&row["games"].as_array().unwrap().len()) && high - value < 0.045, "{}", row["score"]);
}

#[test]
fn mistakes_are_named() {
    let shell = Shell::new();
    for (flags, said) in [
        ("--white chta", "expected chat, rules-md"),
        ("--faults 10", "--faults: expected a number from 0 to 1"),
        ("--rogues black=16", "from 0 to 15"),
        ("--agents emperor:uci", "is no agent"),
        ("--rules examples/chess/opera.pgn", "has errors"),
        ("--out /dev/null/x", "choose another with --out"),
    ] {
        shell.run(&format!("referee play {flags}")).has(2, &[said]);
    }
    for (from, to, said) in [
        ("threshold = 9", "treshold = 9", "did you mean `threshold`"),
        ("threshold = 9", "threshold = 0", "from 1 to 16"),
        ("white.compliance", "compliance", "`white.` or `black.`"),
        ("[0, 1]", "[0, 0]", "two experiments are called"),
        ("white = \"chat\"", "", "`white` is missing"),
        (MINE, "", "the file has no experiment"),
    ] {
        shell.write("e.toml", MINE.replace(from, to)).run("referee experiments e.toml").has(2, &[said, "e.toml"]);
    }
    shell.run("referee experiments --only nobody").has(2, &["--print shows them"]);
    shell.run("referee experiments beyond --print > e.toml && referee experiments e.toml --only 'threshold 12, rogues 8' --games 1").has(0, &["1 of them"]);
    shell.write(
        "e.toml",
        format!("\u{feff}{}", MINE.replace('\n', "\r\n").replace("way = \"preset\"", "Way = \"Preset\"")),
    );
    shell.run("referee experiments e.toml --games 1").has(0, &["preset, threshold 9"]);
    shell
        .write("e.toml", MINE.replace("=cmd()", "renamed"))
        .run("referee experiments e.toml --games 1")
        .has(0, &["0 of them played"]);
}
