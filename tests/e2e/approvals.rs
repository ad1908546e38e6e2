//! Approvals that wait, expire and are taken back, from a shell.

use serde_json::Value;

use crate::commands::at_a_game;
use crate::harness::{Served, Shell, eventually};

const HOUR: u64 = 3_600_000;

/// A shell that points at the contract `main`, founded with an example's rules and the board ann, bo, cy and di.
fn at_a_board(example: &str, create_flags: &str) -> (Shell, Served) {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.run("contract keygen ann bo cy di && contract roster --under /board *.pub > roster.toml").has(0, &[]);
    let log = shell.run(&format!("contract create --contract main=ann.pub {create_flags}")).has(0, &[]).stdout;
    shell.variables.push(("COUNTERSIGN_LOG", log.trim().into()));
    shell.write("two.rules", "two: always(+threshold(2, /board))");
    let rules = if example.is_empty() { "two.rules".into() } else { format!("examples/{example}/{example}.rules") };
    shell
        .run(&format!("contract found main --roster roster.toml --rules {rules} --post /limit.num=1000 --key ann.key"))
        .has(0, &[]);
    (shell, served)
}

/// The script by which some members draft, sign and submit a commit.
fn commit(flags: &str, members: &str) -> String {
    let keys: Vec<String> = members.split(' ').map(|name| format!("{name}.key")).collect();
    format!("contract draft {flags} | contract sign - --yes --key {} | contract submit -", keys.join(" "))
}

fn pay(amount: u32) -> String {
    format!("--action PAY --post /pay/amount.num={amount}")
}

fn drafted(shell: &Shell, flags: &str) -> Value {
    shell.run(&format!("contract draft {flags}")).has(0, &[]).json()["commit"].take()
}

#[test]
fn many_approvals_are_open_at_once_and_members_who_draft_apart_pool() {
    let (shell, _served) = at_a_board("treasury", "");
    for amount in 1..=10 {
        shell.run(&commit(&pay(amount), "ann")).has(1, &["only 1 of the 2", "it can still be accepted until"]);
    }
    // Each accepted payment moves the head under those that are still open.
    for amount in 1..=10 {
        shell.run(&commit(&pay(amount), "bo")).has(0, &["accepted as entry"]);
    }
    assert_eq!(shell.run("contract status main --json").json()["proposals"], serde_json::json!([]));
    shell.run("contract export -o log.jsonl && referee audit log.jsonl --key data/format.json").has(0, &["sound"]);
}

#[test]
fn the_same_payment_can_be_made_again_unless_it_has_a_nonce() {
    let (shell, _served) = at_a_board("treasury", "");
    for _ in 0..3 {
        shell.run(&commit(&pay(5), "ann")).has(1, &["only 1 of the 2"]);
        assert!(shell.run(&commit(&pay(5), "bo")).has(0, &[]).stdout.starts_with("accepted"));
    }
    let until = shell.run("date --utc --date tomorrow +%FT%TZ").stdout;
    let invoice = format!("{} --nonce 'invoice 17' --expires {}", pay(5), until.trim());
    assert!(shell.run(&commit(&invoice, "ann bo")).has(0, &[]).stdout.starts_with("accepted"));
    shell.run(&commit(&invoice, "cy di")).has(0, &["already accepted"]);
}

#[test]
fn a_signature_can_be_taken_back_and_others_can_still_carry_the_commit() {
    let (shell, _served) = at_a_board("treasury", "");
    shell.run(&format!("contract draft {} -o pay.json", pay(500))).has(0, &["it floats"]);
    shell.run("contract sign pay.json --key ann.key bo.key").has(0, &["/pay/amount.num = 500", "on any head until"]);
    shell.run("cp pay.json kept.json; contract submit pay.json").has(1, &["large_payments"]);
    shell.run("contract decline pay.json --key ann.key").has(0, &["declined by", "PAY"]);
    shell.run("contract decline pay.json --key ann.key").has(0, &["already declined"]);
    shell.run("contract status").has(0, &["signed by bo; declined by ann"]);
    shell.run("contract sign kept.json --key cy.key && contract submit kept.json").has(1, &["withdrawn", "--nonce"]);
    shell.run("contract sign pay.json --key cy.key && contract submit pay.json").has(1, &["only 2 of the 3"]);
    shell.run("contract sign pay.json --key di.key && contract submit pay.json").has(0, &["accepted"]);
    shell.run("contract decline pay.json --key bo.key").has(1, &["already_accepted"]);
    shell.run("contract log").has(0, &["declined by ann", "signed by bo, cy and di"]);

    shell.run(&commit(&pay(7), "ann")).has(1, &[]);
    let id = shell.run("contract status main --json").json()["proposals"][0]["id"].take();
    let start = &id.as_str().unwrap()[..12];
    shell.run("contract status").has(0, &[start]);
    shell.run(&format!("contract keygen eve && contract decline {start} --key eve.key")).has(1, &["not_a_member"]);
    assert_eq!(shell.run(&format!("contract decline {start} --key ann.key --json")).has(0, &[]).json()["declined"], id);
    shell.run("contract decline 0000000000 --key ann.key").has(1, &["no open proposal"]);
}

#[test]
fn the_flags_and_the_actions_decide_how_long_a_draft_lasts() {
    let (shell, _served) = at_a_board("", "");
    let now = || shell.run("contract status --json").json()["time"].as_u64().unwrap();
    let before = now();
    let expires = drafted(&shell, "--action GO --expires 1H")["expires"].as_u64().unwrap();
    assert!(before + HOUR * 11 / 12 <= expires && expires <= now() + HOUR);

    let floats = |flags: &str| drafted(&shell, flags).get("parent").is_none();
    shell.write("more.rules", "more: always(-STOP)");
    for flags in ["--action GO", "--delete /board/di.id", "--rules more.rules --float"] {
        assert!(floats(flags), "{flags}");
    }
    for flags in ["--action GO --on-head", "--rules more.rules", "--post /board/e.id=ann.pub --expires 1h"] {
        assert!(!floats(flags), "{flags}");
    }
    for when in ["31d", "0s", "2001-01-01"] {
        shell.run(&format!("contract draft --action GO --expires {when}")).has(2, &["within the 30 days"]);
    }
    shell.run("contract draft --action GO --expires 1M").has(2, &["like `90m`"]);
    shell.run(&format!("contract draft --action GO --nonce {}", "n".repeat(129))).has(2, &["128 bytes"]);

    shell.run("contract draft --action GO --expires 1s | contract sign - --key ann.key > late.json").has(0, &[]);
    eventually(|| shell.run("contract submit late.json --check").stdout.contains("expired"));
}

#[test]
fn a_member_who_keeps_committing_cannot_void_its_own_removal() {
    let (shell, _served) = at_a_board("", "");
    shell.run("contract draft --delete /board/di.id -o out.json").has(0, &["it floats"]);
    shell.run("contract sign out.json --key ann.key").has(1, &["key-leaves", "before it lands", "not signed"]);
    shell.run("contract sign out.json --yes --key ann.key").has(0, &[]);
    shell.run(&commit("--action NOISE", "cy di")).has(0, &[]);
    shell.run("contract sign out.json --yes --key bo.key && contract submit out.json").has(0, &["accepted"]);
}

#[test]
fn a_note_does_not_erase_the_signatures_of_a_move() {
    let (shell, _served) = at_a_game();
    let e4 = |keys: &str| format!("contract draft --move e4 | contract sign - --key {keys} | contract submit -");
    shell.run(&e4("white/pawn_e2.key white/rook_*.key")).has(1, &["only 3 of the 4"]);
    let note =
        "contract draft white --post /notes/a.text=hi | contract sign - --key white/pawn_*.key | contract submit -";
    shell.run(note).has(0, &[]);
    shell.run(&e4("white/king_e1.key")).has(0, &["1. e4"]);
    assert!(drafted(&shell, "black --action RESIGN").get("parent").is_some());
    shell.run("contract draft black --action RESIGN --float").has(2, &["cannot float"]);
}

#[test]
fn a_log_of_version_1_is_found_again_and_drafted_for_as_before() {
    let (shell, _served) = at_a_board("", "--format 1 --nonce old");
    let version = |flags: &str| {
        let script = format!("contract status --json --log $(contract create --contract main=ann.pub {flags})");
        shell.run(&script).has(0, &[]).json()["version"].take()
    };
    assert_eq!([version("--nonce old"), version("--nonce old --format 2"), version("--nonce new")], [1, 2, 2]);
    shell.run("contract create --contract main=ann.pub --format 3").has(2, &["1 and 2"]);

    let members: Vec<String> = drafted(&shell, "--action GO").as_object().unwrap().keys().cloned().collect();
    assert_eq!(members, ["actions", "contract", "log", "parent"]);
    shell.run("contract draft --action GO --expires 1h").has(2, &["version 1"]);
    shell.run("contract draft --rules examples/treasury/treasury.rules").has(2, &["needs format version 2"]);
    shell.run("contract draft --action GO -o go.json && contract decline go.json --key ann.key").has(1, &["version"]);
}

#[test]
fn status_marks_the_rules_that_an_amendment_has_ended() {
    let (shell, _served) = at_a_board("amendment", "");
    shell.run(&commit(&pay(2000), "ann bo")).has(1, &["up_to_1000"]);
    assert!(!shell.run("contract status").has(0, &[]).stdout.contains("(ended)"));
    shell.write("new.rules", "three_to_pay: [+PAY -threshold(3, /board)] false until +REPEAL");
    shell.run(&commit("--action REPEAL --rules new.rules", "ann bo cy di")).has(0, &[]);
    shell.run("contract status").has(0, &["(ended) two_to_pay", "(ended) up_to_1000", "  three_to_pay"]);
    shell.run(&commit(&pay(2000), "ann bo cy")).has(0, &["accepted"]);
}

#[test]
fn new_rules_are_tried_on_a_real_history() {
    let (shell, _served) = at_a_board("", "--format 1");
    for amount in [300, 400, 150] {
        shell.run(&commit(&pay(amount), "ann bo")).has(0, &[]);
    }
    shell.run("contract export -o log.jsonl").has(0, &[]);
    let tried = |rule: &str, flags: &str| {
        shell.write("new.rules", rule).run(&format!("contract check new.rules --against log.jsonl {flags}"))
    };
    let daily = "daily: always(+num_lte(sum([+PAY] /pay/amount.num, 24h), 500))";
    tried(daily, "").has(1, &["= 400", "signed by ann and bo", "to 700, over 500", "refused 1 of the 3 commits"]);
    let report = tried(daily, "--json --contract main").has(1, &[]).json()["contracts"][0].take();
    assert_eq!(report["refused"][0]["index"], 3);
    assert_eq!(report["refused"][0]["rules"][0]["name"], "daily");
    tried("two: always(+num_lte(posted(/pay/amount.num), /limit.num))", "").has(0, &["refused none of the 3"]);
    tried(daily, "--contract mian").has(2, &["did you mean `main`"]);

    let export = shell.read("log.jsonl");
    shell.write("log.jsonl", format!("\u{feff}{}", export.replace('\n', "\r\n\r\n")));
    tried(daily, "").has(1, &["refused 1 of the 3"]);
    shell.write("log.jsonl", export.replace(":400", ":40"));
    tried(daily, "").has(2, &["not a sound export", "entry 3"]);
}
