//! Questions about an export, and receipts that stand alone.

use serde_json::{Value, json};

use crate::harness::{Served, Shell};

const KEY: &str = "--key data/format.json";

/// A treasury, and its export in `log.jsonl`. Entry 1 founds it, 2 and 4 are payments, 3 is a refused one, and 5 raises
/// the limit.
fn treasury() -> (Shell, Served) {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.run("contract keygen ann bo cy && contract roster --under /board *.pub > board.toml").has(0, &[]);
    let log = shell.run("contract create --contract main=ann.pub").has(0, &[]).stdout;
    shell.variables.push(("COUNTERSIGN_LOG", log.trim().into()));
    let script = r#"
        send() { keys=$1; shift; contract draft "$@" | contract sign - --key $keys | contract submit - --receipt last.txt; }
        contract found main --roster board.toml --rules examples/treasury/treasury.rules --post /limit.num=1000 --key ann.key
        send "ann.key bo.key" --action PAY --post /pay/amount.num=40 --post '/pay/to.text==HYPERLINK("x"),y'
        cp last.txt first.txt
        send "bo.key cy.key" --action PAY --post /pay/amount.num=500 --post /pay/to.text=shop
        send "ann.key cy.key" --action PAY --post /pay/amount.num=7 --post /pay/to.text=007
        send "ann.key bo.key cy.key" --post /limit.num=2000
        contract export -o log.jsonl"#;
    shell.run(script).has(0, &["accepted as entry 5"]);
    (shell, served)
}

fn lines(shell: &Shell, command: &str) -> Vec<Value> {
    let output = shell.run(&format!("{command} {KEY} --format jsonl")).has(0, &[]);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn entries_are_picked_by_each_condition_and_shown_with_values_and_times() {
    let (shell, served) = treasury();
    let all = lines(&shell, "contract log");
    drop(served);
    assert_eq!(all, lines(&shell, "contract log - < log.jsonl"));
    for (conditions, expected) in [
        ("--action pay".to_owned(), &[2, 3, 4][..]),
        ("--action PAY --verdict accepted".into(), &[2, 4]),
        ("--signer bo".into(), &[2, 3, 5]),
        ("--signer 'bo#1'".into(), &[2, 3, 5]),
        ("--signer 'bo#2'".into(), &[]),
        ("--signer /board/bo.id --verdict refused".into(), &[3]),
        ("--signer ann.pub".into(), &[1, 2, 4, 5]),
        ("--path /limit.num".into(), &[1, 5]),
        ("--path /pa".into(), &[]),
        ("--contract other".into(), &[]),
        ("--text SHOP".into(), &[3]),
        (format!("--since {} --until {}", all[3]["date"].as_str().unwrap(), all[5]["time"]), &[3, 4]),
    ] {
        let found: Vec<Value> = lines(&shell, &format!("contract log log.jsonl {conditions}"));
        assert_eq!(found.iter().map(|row| &row["index"]).collect::<Vec<_>>(), expected, "{conditions}");
    }
    assert_eq!(all[2]["signers"][1]["name"], "bo");
    let date = &all[2]["date"].as_str().unwrap()[..19];
    shell.run(&format!("contract log log.jsonl {KEY}")).has(0, &[date, "/pay/amount.num = 40", "signed by ann and bo"]);

    let table = shell.run(&format!("contract log log.jsonl {KEY} --verdict accepted --path /pay --format csv")).stdout;
    let endings: Vec<&str> = table.lines().skip(1).map(|line| line.split_once(",POST,").unwrap().1).collect();
    let formula = r#"/pay/to.text,text,"'=HYPERLINK(""x""),y""#;
    assert_eq!(endings, ["/pay/amount.num,num,40", formula, "/pay/amount.num,num,7", "/pay/to.text,text,'007"]);
}

#[test]
fn nothing_is_shown_of_a_log_that_is_not_sound() {
    let (shell, _served) = treasury();
    let export = shell.read("log.jsonl");
    // Only the root shows a changed time, and the root is checked last.
    let time = &export.lines().next().unwrap().split("\"time\":").nth(1).unwrap()[..13];
    shell.write("changed.jsonl", export.replacen(time, "1000000000000", 1));
    for question in [
        "log changed.jsonl --format csv",
        "status changed.jsonl --at 1",
        "why changed.jsonl 2",
        "receipt changed.jsonl 2",
    ] {
        assert_eq!(shell.run(&format!("contract {question} {KEY}")).has(1, &["not sound"]).stdout, "");
    }
    shell.run("contract log log.jsonl").has(2, &["--key"]);
    shell.run("contract status log.jsonl").has(2, &["--key"]);
    shell.run(&format!("contract status log.jsonl --at 6 {KEY}")).has(2, &["entries 0 to 5"]);
}

#[test]
fn the_state_at_an_entry_and_the_reasons_for_its_verdict() {
    let (shell, _served) = treasury();
    let limit_at = |entry| {
        let items = lines(&shell, &format!("contract status log.jsonl main --at {entry}"));
        items.into_iter().find(|item| item["name"] == "/limit.num").map(|item| item["value"].clone())
    };
    assert_eq!([0, 4, 5].map(limit_at), [None, Some(json!(1000)), Some(json!(2000))]);
    let shown = ["just after entry 2", "6 rules", "3 keys", "/board/cy.id", "/pay/amount.num = 40"];
    shell.run(&format!("contract status log.jsonl --at 2 {KEY}")).has(0, &shown);
    shell.run(&format!("contract status log.jsonl --format csv {KEY}")).has(0, &[",main,value,/pay/to.text,'007"]);

    let reasons =
        ["within_limit passes: the posted /pay/amount.num (40) is between 1 and /limit.num (1000)", "it adds no rule"];
    shell.run(&format!("contract why log.jsonl 2 {KEY}")).has(0, &reasons);
    let refusing: Vec<Value> =
        lines(&shell, "contract why 3").into_iter().filter(|rule| rule["passes"] == false).collect();
    assert!(matches!(&refusing[..], [only] if only["rule"] == "large_payments"), "{refusing:?}");
    shell.run(&format!("contract why log.jsonl 1 {KEY}")).has(0, &["first commit"]);
}

#[test]
fn a_report_in_json_has_the_entries_if_they_are_asked_for() {
    let (shell, served) = treasury();
    shell.run("contract create --contract other=bo.pub").has(0, &[]);
    let expected = json!(lines(&shell, "contract log log.jsonl"));
    assert!(served.terminate().success());
    for source in ["log.jsonl", "data"] {
        let report = shell.run(&format!("referee audit {source} {KEY} --json --entries always")).has(0, &[]).json();
        assert_eq!((&report["sound"], &report["logs"][0]["entries"]), (&json!(true), &expected));
    }
    let cut =
        shell.run(&format!("sed 4d log.jsonl | referee audit - {KEY} --json --entries always")).has(1, &[]).json();
    assert_eq!(cut["entries"].as_array().unwrap().len(), 3);
}

#[test]
fn a_receipt_stands_alone() {
    let (shell, served) = treasury();
    shell
        .run(&format!("contract receipt 3 -o refused.txt && contract receipt log.jsonl 3 {KEY} | cmp - refused.txt"))
        .has(0, &[]);
    shell.run("contract receipt 6").has(1, &["no entry with that index"]);
    drop(served);
    let verify = |file: &str| shell.run(&format!("referee audit --receipt {file} {KEY}"));
    let [ann, bo] = ["ann.pub", "bo.pub"].map(|file| shell.read(file).trim().to_owned());
    verify("first.txt").has(0, &["entry 2", "accepted", "/pay/amount.num = 40", &ann, &bo, "Only a full audit"]);
    verify("refused.txt").has(0, &["refused by large_payments"]);
    assert_eq!(verify("first.txt --json").json()["receipts"][0]["entry"]["actions"][1]["value"], 40);
    shell.run(&format!("referee audit log.jsonl --receipt first.txt {KEY}")).has(0, &["as the receipt says"]);

    let mut forged = ledger::ProvedEntry::parse(&shell.read("first.txt")).unwrap();
    forged.entry = String::from_utf8(forged.entry).unwrap().replace("\"value\":40", "\"value\":41").into();
    shell.write("forged.txt", forged.to_string());
    verify("forged.txt").has(1, &["proof does not lead"]);
    shell.write("bare.txt", forged.receipt.to_string());
    verify("bare.txt").has(2, &["does not hold its entry", "contract receipt"]);

    // Not even the referee can put words in a member's mouth.
    let notary = ledger::store::DataFolder::peek(&shell.path("data")).unwrap().notary().unwrap();
    let log = ledger::Checkpoint::unverified(&forged.receipt.note).unwrap().log;
    let mut tree = ledger::tree::Frontier::default();
    for entry in [Vec::new(), Vec::new(), forged.entry.clone()] {
        forged.receipt.proof = tree.edge().collect();
        ledger::store::Record::appended_to(&mut tree, entry);
    }
    forged.receipt.note = notary.sign(log, 3, tree.root());
    shell.write("forged.txt", forged.to_string());
    verify("forged.txt").has(1, &["is not valid for this commit"]);
}

#[test]
fn all_that_a_receipt_says_is_checked_beside_a_log_too() {
    let (shell, _served) = treasury();
    shell.run("contract export --all -o saved").has(0, &[]);
    let true_one = ledger::ProvedEntry::parse(&shell.read("first.txt")).unwrap();
    let bare = true_one.receipt.to_string();
    let [own_id, other_id] = [2, 4].map(|index| lines(&shell, "contract log log.jsonl")[index]["id"].clone());
    let mut other_entry = true_one.clone();
    other_entry.entry = String::from_utf8(other_entry.entry).unwrap().replace("\"value\":40", "\"value\":41").into();
    for (status, receipt) in [
        (0, true_one.to_string()),
        (0, json!({"id": own_id, "index": 2, "receipt": bare}).to_string()),
        (1, other_entry.to_string()),
        (1, bare.replace("index 2", "index 1")),
        (1, json!({"id": other_id, "receipt": bare}).to_string()),
        (1, json!({"index": 4, "receipt": bare}).to_string()),
    ] {
        shell.write("given.txt", receipt);
        for source in ["log.jsonl", "saved --all", "$COUNTERSIGN_URL --all"] {
            shell.run(&format!("referee audit {source} --receipt given.txt {KEY}")).has(status, &[]);
        }
    }
}
