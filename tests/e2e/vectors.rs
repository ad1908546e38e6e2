//! The test vectors of the specification, and what earlier releases stored.

use std::collections::BTreeSet;

use contract_lang::{Action, Change, Contract, Denial, Version};
use ledger::tree::Frontier;
use ledger::{Charter, Checkpoint, Envelope, LogId, Notary, Receipt, RegisterEntry, SecretKey, Statement, Verifier};
use serde_json::{Value, json};

use crate::harness::{Shell, root};

fn cases(file: &str, group: &str) -> Vec<Value> {
    let mut all: Value =
        serde_json::from_slice(&std::fs::read(root().join("spec/vectors").join(file)).unwrap()).unwrap();
    let cases: Vec<Value> = serde_json::from_value(all[group].take()).unwrap();
    assert!(!cases.is_empty());
    cases
}

fn text<'a>(case: &'a Value, member: &str) -> &'a str {
    case[member].as_str().unwrap()
}

fn key(case: &Value) -> SecretKey {
    SecretKey::from_seed(hex::decode(text(case, "seed")).unwrap().try_into().unwrap())
}

fn envelope(case: &Value) -> Result<Envelope, ledger::Rejection> {
    Envelope::parse(text(case, "body").as_bytes())
}

#[test]
fn commits() {
    for (file, version) in [("commits.json", Version::One), ("commits-v2.json", Version::Two)] {
        for case in cases(file, "valid") {
            let envelope = envelope(&case).unwrap();
            assert_eq!(
                (envelope.commit.signed_bytes(), json!(envelope.commit.id())),
                (text(&case, "signed").as_bytes(), case["id"].clone())
            );
            assert_eq!(envelope.commit.signed_by([&key(&case)]).signatures, envelope.signatures);
            envelope.commit.check_version(version).unwrap();
            assert_eq!(envelope.commit.check_version(Version::One).is_ok(), version == Version::One);
        }
        for case in cases(file, "invalid") {
            let checked = envelope(&case).and_then(|envelope| {
                envelope.commit.check_version(version)?;
                Verifier::default().verify(envelope)
            });
            assert_eq!(checked.unwrap_err().code(), case["code"], "{}", case["name"]);
        }
    }
}

#[test]
fn declines() {
    for case in cases("commits-v2.json", "declines") {
        let envelope = envelope(&case).unwrap();
        assert_eq!(envelope.commit.decline_bytes(), text(&case, "signed").as_bytes());
        assert_eq!(envelope.commit.declined_by(&key(&case)).signatures, envelope.signatures);
        Verifier::default().verify_decline(envelope).unwrap();
    }
}

#[test]
fn receipts() {
    for case in cases("receipts.json", "cases") {
        let receipt = Receipt::parse(text(&case, "receipt")).unwrap();
        let leaf = Frontier::default().completed_by(text(&case, "entry").as_bytes())[0];
        let proved = Checkpoint::open(&receipt.note, &text(&case, "key").parse().unwrap())
            .and_then(|checkpoint| receipt.proves(&checkpoint, leaf));
        assert_eq!(proved.is_ok(), case["valid"], "{}", case["name"]);
    }
}

#[test]
fn signatures() {
    let verifier = Verifier::default();
    for case in cases("signatures.json", "cases") {
        let key = text(&case, "key").parse().unwrap();
        let signature = text(&case, "signature").parse().unwrap();
        assert_eq!(
            verifier.is_valid(&key, text(&case, "message").as_bytes(), &signature),
            case["valid"],
            "{}",
            case["name"]
        );
    }
}

#[test]
fn log_ids_and_checkpoints() {
    for case in cases("trees.json", "cases") {
        let notary = Notary::new(key(&case), Some(text(&case, "origin").parse().unwrap()));
        let log = Charter::parse(case["charter"].to_string().as_bytes()).unwrap().log_id(notary.origin());
        let mut tree = Frontier::default();
        case["leaves"]
            .as_array()
            .unwrap()
            .iter()
            .for_each(|leaf| tree.push(&tree.completed_by(leaf.as_str().unwrap().as_bytes())));
        assert_eq!(
            json!([log, notary.verifier_key(&log), notary.sign(log, tree.size(), tree.root())]),
            json!([case["log"], case["vkey"], case["checkpoint"]])
        );
    }
}

fn run_history(case: &Value, version: Version) {
    let mut contract = Contract::new(version);
    for step in case["commits"].as_array().unwrap() {
        let change = Change::new(serde_json::from_value::<Vec<Action>>(step["actions"].clone()).unwrap()).unwrap();
        contract.wait_until(step["time"].as_u64().unwrap_or(0));
        let refusing: Vec<String> =
            match contract.commit(&change, &serde_json::from_value(step["signers"].clone()).unwrap()) {
                Err(Denial::Refused(refusals)) => refusals.into_iter().map(|refusal| refusal.name).collect(),
                other => other.map(|()| Vec::new()).unwrap(),
            };
        assert_eq!(json!(BTreeSet::from_iter(refusing)), step["refused_by"], "{}: {step}", case["name"]);
    }
}

#[test]
fn rules() {
    for (file, version) in [("rules.json", Version::One), ("rules-v2.json", Version::Two)] {
        for case in cases(file, "histories") {
            run_history(&case, version);
        }
        for formula in cases(file, "not_rules") {
            let change = Change::new(vec![Action::rule("r", formula.as_str().unwrap())]);
            assert!(change.and_then(|change| change.check_version(version)).is_err(), "{formula}");
        }
    }
}

#[test]
fn register() {
    for case in cases("register.json", "registers") {
        let notary = Notary::new(key(&case), Some(text(&case, "origin").parse().unwrap()));
        let mut tree = Frontier::default();
        for entry in case["entries"].as_array().unwrap() {
            let entry = RegisterEntry::parse(entry.as_str().unwrap().as_bytes()).unwrap();
            tree.push(&tree.completed_by(&entry.to_bytes()));
        }
        assert_eq!(notary.verifier_key(&LogId::REGISTER), text(&case, "vkey"));
        assert_eq!(notary.sign(LogId::REGISTER, tree.size(), tree.root()), text(&case, "checkpoint"));
    }
    for case in cases("register.json", "not_entries") {
        assert_eq!(RegisterEntry::parse(text(&case, "entry").as_bytes()), None, "{}", case["why"]);
    }
    for case in cases("register.json", "registrations") {
        let statement = Statement::open(text(&case, "receipt"), &text(&case, "key").parse().unwrap()).ok();
        let found = statement.map(|statement| statement.checkpoint);
        let found = found.map(|found| json!({"log": found.log, "size": found.size, "root": found.root.to_string()}));
        assert_eq!(json!(found), case["states"], "{}", case["why"]);
    }
}

#[test]
fn exports() {
    for case in cases("exports.json", "cases") {
        let file = root().join("spec/vectors").join(text(&case, "file"));
        let report =
            Shell::new().run(&format!("referee audit '{}' --key {} --json", file.display(), text(&case, "key"))).json();
        let found = json!([report["sound"], report["entry"], report["logs"][0]["game"]["result"]]);
        assert_eq!(found, json!([case["sound"], case["first_bad_entry"], case["result"]]), "{}", case["file"]);
    }
}

#[test]
fn a_data_folder_of_version_1_opens_whole() {
    let shell = Shell::new();
    shell.run(&format!("tar -xzf '{}'", root().join("tests/fixtures/folder-v1.tar.gz").display())).has(0, &[]);
    let served = shell.serve("");
    let log = served.client.logs(0).unwrap().logs[0].log;
    shell.run(&format!("contract export --url {} --log {log} | cmp - export.jsonl", served.client.url())).has(0, &[]);
    assert!(!shell.read("referee.log").contains("WARN"));
}
