//! Tampering with an export, and referees that sign lies.

use contract_lang::{Action, RuleFile, Source};
use ledger::tree::Frontier;
use ledger::{Body, Checkpoint, Entry, EntryError, Fault, Notary, SecretKey};
use referee::audit::{Expectations, Expected, Report};
use referee::chess::{Options, preset_rules};
use serde_json::json;
use shakmaty::Color::{Black, White};

use crate::table::{Table, audit, export_of};

const RULES: &str = include_str!("../../../examples/chess/team.rules");

/// Entries: 0 the charter, 1 and 2 the rosters, 3 e4, 4 a refused lone a5, 5 e5, 6 Nf3.
fn played() -> Table {
    let table = Table::with(&Options { move_seconds: Some(60), ..Options::default() });
    let (lone, keys) = table.play("e4").draft_move("a5");
    table.send(&lone, [keys[0]]).unwrap_err();
    table.play("e5 Nf3");
    table
}

fn fault(table: &Table, export: &[u8], expectations: &Expectations) -> Fault {
    audit(export, table.referee.notary(), expectations).unwrap_err()
}

#[track_caller]
fn assert_fault(fault: &Fault, entry: Option<u64>, cause: &str) {
    assert!(fault.entry == entry && fault.why.contains(cause), "{fault}");
}

/// The export of a referee that signs whatever tree it is given.
fn signed(table: &Table, entries: &[String]) -> (Vec<u8>, String) {
    let mut tree = Frontier::default();
    entries.iter().for_each(|entry| tree.push(&tree.completed_by(entry.as_bytes())));
    let note = table.referee.notary().sign(table.log, tree.size(), tree.root());
    (export_of(entries, &note), note)
}

#[test]
fn tampering_is_caught_at_its_entry() {
    let table = played();
    let tampered = |change: &dyn Fn(&mut Vec<String>)| {
        let mut entries = table.entries();
        change(&mut entries);
        fault(&table, &export_of(&entries, &table.note()), &Expectations::default())
    };
    assert_fault(&tampered(&|entries| entries[0] = entries[0].replace("table", "cable")), Some(0), "charter");
    assert_fault(&tampered(&|entries| entries[4] = entries[4].replace("a7a5", "a7a6")), Some(4), "signature");
    assert_fault(&tampered(&|entries| entries[5] = entries[5].replace("\"e5\"", "\"e6\"")), Some(5), "`ruling`");
    assert_fault(
        &tampered(&|entries| entries[5] = entries[5].replace("\"kind\":", "\"kind\": ")),
        Some(5),
        "canonical",
    );
    assert_fault(
        &tampered(&|entries| {
            entries.remove(4);
        }),
        Some(4),
        "dropped",
    );
    assert_fault(
        &tampered(&|entries| {
            entries.pop();
        }),
        Some(6),
        "missing",
    );
    assert_fault(&tampered(&|entries| entries.swap(1, 2)), Some(1), "swapped");
    assert_fault(&tampered(&|entries| entries.insert(4, entries[3].clone())), Some(4), "added");
    assert_fault(&tampered(&|entries| entries.push(entries[6].clone())), Some(7), "added");
    assert_fault(
        &tampered(&|entries| entries[6] = entries[6].replace("000}", "001}")),
        None,
        "not those that the checkpoint signs",
    );

    let export = export_of(&table.entries(), &table.note());
    let nothing = Expectations::default();
    let within_entry_5 = table.entries()[..5].concat().len() + 100;
    assert_fault(&fault(&table, &export[..within_entry_5], &nothing), Some(5), "cut off");
    assert_fault(&fault(&table, &export[..export.len() - 9], &nothing), Some(7), "cut off");
    assert_fault(&fault(&table, b"", &nothing), Some(0), "not an export");
    assert_fault(
        &fault(&table, &[&export, table.entries()[6].as_bytes()].concat(), &nothing),
        Some(7),
        "after the checkpoint",
    );
    assert_fault(
        &audit(&export, &Notary::new(SecretKey::insecure("other"), None), &nothing).unwrap_err(),
        None,
        "not signed by the key",
    );
}

#[test]
fn no_changed_byte_passes() {
    let table = played();
    let export = export_of(&table.entries(), &table.note());
    for offset in (0..export.len()).step_by(53) {
        let mut changed = export.clone();
        changed[offset] ^= 1;
        let line = export[..offset].iter().filter(|byte| **byte == b'\n').count() as u64;
        let found = fault(&table, &changed, &Expectations::default());
        assert!(
            found.entry.is_none_or(|entry| entry == line) || found.why.contains("time"),
            "byte {offset} of entry {line}: {found}"
        );
    }
}

#[test]
fn an_export_reads_the_same_after_an_editor() {
    let table = played();
    let export = String::from_utf8(export_of(&table.entries(), &table.note())).unwrap();
    for saved in [format!("\u{feff}{}", export.replace('\n', " \r\n\r\n")), export.trim_end().replace('\n', "\r")] {
        assert_eq!(audit(saved.as_bytes(), table.referee.notary(), &Expectations::default()).unwrap().size, 7);
    }
}

#[test]
fn a_dishonest_referee_is_caught() {
    let table = played();
    let lie = |body: Body, ruling, delay: u64| {
        let time = table.last_entry()["time"].as_u64().unwrap() + delay;
        let entry = String::from_utf8(Entry { index: 7, time, body, ruling }.to_bytes()).unwrap();
        audit(
            &signed(&table, &[table.entries(), vec![entry]].concat()).0,
            table.referee.notary(),
            &Expectations::default(),
        )
        .map(|report| report.size)
    };
    let (commit, keys) = table.draft_move("Nc6");
    let agreed = commit.signed_by(keys.clone());
    let alone = commit.signed_by([keys[0]]);
    let ruling = table.referee.check(table.log, agreed.clone()).unwrap();
    let by = |rule: &str| EntryError { code: "rule_refused".into(), rules: vec![rule.into()] };
    let illegal = table.draft_raw(Black, "king_e8", "e8e6").signed_by(keys.clone());
    let stranger = commit.signed_by([&SecretKey::insecure("stranger")]);
    let forfeit = Some(json!({"result": "1-0", "reason": "forfeit"}));

    assert_eq!(lie(Body::Commit(agreed.clone()), ruling.clone(), 0), Ok(8));
    assert_eq!(lie(Body::Refusal(alone.clone(), by("team_moves")), None, 0), Ok(8));
    assert_eq!(lie(Body::Ruling, forfeit.clone(), 60_000), Ok(8));
    for (told, cause) in [
        (lie(Body::Commit(alone.clone()), ruling.clone(), 0), "should have been refused as rule_refused"),
        (lie(Body::Refusal(agreed.clone(), by("team_moves")), None, 0), "should have been accepted"),
        (lie(Body::Refusal(alone, by("owns_moves")), None, 0), "`error`"),
        (
            lie(Body::Refusal(stranger, EntryError { code: "not_a_member".into(), rules: Vec::new() }), None, 0),
            "may not be logged",
        ),
        (lie(Body::Commit(illegal), ruling.clone(), 0), "should have been refused as illegal_move"),
        (lie(Body::Commit(agreed.clone()), forfeit.clone(), 0), "`ruling`"),
        (lie(Body::Ruling, forfeit, 59_999), "nobody's time had run out"),
        (lie(Body::Commit(agreed), ruling, 60_000), "a forfeit should stand here"),
    ] {
        assert_fault(&told.unwrap_err(), Some(7), cause);
    }
}

#[test]
fn checkpoints_and_receipts_expose_a_rewritten_history() {
    let table = played();
    let key = table.referee.notary().public_key();
    let (commit, keys) = table.draft_move("Nc6");
    let receipt = table.send(&commit, keys).unwrap().receipt(table.referee.notary());
    let saved = Checkpoint::open(&receipt.note, &key).unwrap();
    let held_to = [
        Expectations { checkpoints: vec![saved.clone()], ..Expectations::default() },
        Expectations { receipts: vec![(receipt, saved, Some(commit.id()))], ..Expectations::default() },
    ];
    let honest = export_of(&table.play("Bb5").entries(), &table.note());
    let forked = played().play("d6 d4").entries();
    for (expectations, fork_entry) in held_to.iter().zip([None, Some(7)]) {
        assert_eq!(audit(&honest, table.referee.notary(), expectations).unwrap().confirmed.len(), 1);
        assert_fault(
            &fault(&table, &signed(&table, &table.entries()[..7]).0, expectations),
            Some(7),
            "signed for 8 entries",
        );
        assert_eq!(fault(&table, &signed(&table, &forked).0, expectations).entry, fork_entry);
    }
}

#[test]
fn expected_rules_and_keys_must_have_judged_every_move() {
    let rules = |text: &str| Expected::rules(None, "the file", &RuleFile::parse(&Source::new("f", text)).unwrap());
    let table = played();
    let roster = |contract: Option<&str>, side| {
        let keys = table.teams[side].keys.iter().map(|(agent, key)| (format!("/team/pieces/{agent}.id"), key.public()));
        Expected::roster(contract.map(str::to_owned), "the file", keys)
    };
    let check = |rules, rosters| {
        let expectations = Expectations { rules, rosters, log: Some(table.log), ..Expectations::default() };
        audit(&export_of(&table.entries(), &table.note()), table.referee.notary(), &expectations)
    };
    assert_eq!(
        check(vec![rules(&RULES.replace("\"4\"", "4"))], vec![roster(None, White), roster(None, Black)])
            .unwrap()
            .confirmed
            .len(),
        3
    );
    assert!(check(vec![], vec![roster(Some("white"), White)]).is_ok());
    assert_fault(&check(vec![rules(&RULES.replace('4', "9"))], vec![]).unwrap_err(), Some(1), "its team_moves is");
    assert_fault(&check(vec![], vec![roster(None, White)]).unwrap_err(), Some(2), "keys of `black`");
    assert_fault(&check(vec![], vec![roster(Some("whtie"), White)]).unwrap_err(), None, "no contract named `whtie`");

    for side in [White, Black] {
        table.send(&table.draft(side, vec![Action::rule("late", "always(+POST)")]), table.keys(side)).unwrap();
    }
    assert_fault(
        &check(vec![rules(&format!("{RULES}late: always(POST)"))], vec![]).unwrap_err(),
        Some(3),
        "it lacks late",
    );
    assert_fault(&check(vec![rules(RULES)], vec![]).unwrap_err(), Some(7), "it also has late");
}

/// The audit of a game in which both sides are expected to have the usual rules.
fn held_to_the_usual_rules(table: &Table) -> Result<Report, Fault> {
    let file = RuleFile::parse(&Source::new("f", RULES)).unwrap();
    let expectations =
        Expectations { rules: vec![Expected::rules(None, "the file", &file)], ..Expectations::default() };
    audit(&export_of(&table.entries(), &table.note()), table.referee.notary(), &expectations)
}

/// A game in which Black is founded, and White has its keys and no rule yet.
fn with_white_unguarded(options: &Options) -> Table {
    let table = Table::unfounded(options);
    let keys = table.draft(White, table.teams[White].roster().unwrap());
    table.send(&keys, [&table.teams[White].founder]).unwrap();
    table.found(Black);
    table
}

fn add_whites_rules(table: &Table) {
    table.send(&table.draft(White, preset_rules(4).into()), [table.keys(White)[0]]).unwrap();
}

#[test]
fn a_commit_that_is_no_move_is_held_to_the_rules_too() {
    let honest = with_white_unguarded(&Options::default());
    add_whites_rules(&honest);
    assert_eq!(held_to_the_usual_rules(honest.play("e4 e5")).unwrap().commits, 5);

    let table = with_white_unguarded(&Options::default());
    let note = table.draft(White, vec![Action::post("/notes/plan.text", "resign").unwrap()]);
    table.send(&note, [table.keys(White)[0]]).unwrap();
    add_whites_rules(&table);
    assert_fault(&held_to_the_usual_rules(table.play("e4 e5")).unwrap_err(), Some(3), "posts /notes/plan.text");
}

#[test]
fn an_illegal_move_that_counts_is_held_to_the_rules() {
    let audit_after_a_foul = |options: &Options| {
        let table = with_white_unguarded(options);
        table.send(&table.draft_raw(White, "king_e1", "e1e5"), [table.keys(White)[0]]).unwrap_err();
        add_whites_rules(&table);
        held_to_the_usual_rules(&table)
    };
    let counting = Options { max_illegal: Some(3), ..Options::default() };
    assert_fault(&audit_after_a_foul(&counting).unwrap_err(), Some(3), "has an illegal move counted");
    assert_eq!(audit_after_a_foul(&Options::default()).unwrap().refusals, 1);

    let founded = Table::with(&Options { max_illegal: Some(1), ..Options::default() });
    founded.send(&founded.draft_raw(White, "king_e1", "e1e5"), founded.keys(White)).unwrap_err();
    assert_eq!(held_to_the_usual_rules(&founded).unwrap().game.unwrap().result, "1/2-1/2");
}
