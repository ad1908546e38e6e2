//! The audit's warnings of entries that are dated too late.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use ledger::{AddCheckpoint, Witness, WitnessKey};
use referee::audit::{Expectations, TimeCheck, TimeWarning, audit_export};

use crate::table::{Table, export_of};

/// The time of the first three entries of a [`Table`], in seconds.
const START: u64 = 1_800_000_000;
const HOUR: u64 = 3600;

/// The present checkpoint of `table`, cosigned at the time `seconds`. It is the same witness every time.
fn cosigned(table: &Table, seconds: u64) -> (WitnessKey, String) {
    let folder = tempfile::tempdir().unwrap();
    ledger::SecretKey::insecure("witness").save(&folder.path().join("witness.key")).unwrap();
    let notary = table.referee.notary();
    let trusted = BTreeMap::from([(notary.origin().clone(), notary.public_key())]);
    let witness = Witness::open(folder.path(), Some("witness.example".parse().unwrap()), trusted).unwrap();
    let request = AddCheckpoint { old: 0, proof: Vec::new(), note: table.note() };
    let line = witness.add_checkpoint(request.to_string().as_bytes(), seconds).unwrap();
    (witness.key().clone(), format!("{}{line}", request.note))
}

/// The warnings of an audit at the time `seconds`, which has been given `notes`.
fn warnings(table: &Table, seconds: u64, notes: &[(WitnessKey, String)]) -> Vec<TimeWarning> {
    let key = table.referee.notary().public_key();
    let mut times = TimeCheck::new(Arc::new(move || seconds * 1000));
    for (witness, note) in notes {
        times.add_checkpoint(note, &key, std::slice::from_ref(witness));
    }
    let export = Cursor::new(export_of(&table.entries(), &table.note()));
    audit_export(export, &key, &Expectations::default(), &mut |log, entry, _| drop(times.check(log.id(), entry)))
        .unwrap();
    times.warnings(table.log).to_vec()
}

fn play_after_an_hour(table: &Table, san: &str) {
    table.pass(HOUR * 1000);
    table.play(san);
}

#[test]
fn entries_after_the_auditors_clock_make_one_warning() {
    let table = Table::new();
    play_after_an_hour(&table, "e4");
    play_after_an_hour(&table, "e5");
    assert_eq!(warnings(&table, START + 2 * HOUR - 60, &[]), []);
    assert_eq!(warnings(&table, START + 2 * HOUR - 61, &[])[0].first_entry, 4);
    let [warning] = &warnings(&table, START, &[])[..] else { panic!("not one warning") };
    assert_eq!(
        warning.to_string(),
        "entry 3 is dated 2027-01-15T09:00:00Z, 60 minutes after the time by this machine's clock \
         (2027-01-15T08:00:00Z); 2 entries are ahead, by up to 2 hours"
    );
}

#[test]
fn a_cosignature_speaks_only_if_it_is_valid_and_only_of_what_it_covers() {
    let table = Table::new();
    let honest = cosigned(&table, START);
    play_after_an_hour(&table, "e4");
    let early = cosigned(&table, START + 600);
    play_after_an_hour(&table, "e5");
    let audited_at = START + 9 * HOUR;
    let latest = cosigned(&table, audited_at);
    assert_eq!(warnings(&table, audited_at, &[honest.clone(), latest.clone()]), []);

    let (witness, note) = early.clone();
    let stranger = WitnessKey { key: ledger::SecretKey::insecure("stranger").public(), ..witness };
    assert_eq!(warnings(&table, audited_at, &[(stranger, note)]), []);

    let [warning] = &warnings(&table, audited_at, &[latest, early, honest])[..] else { panic!("not one warning") };
    assert_eq!(
        warning.to_string(),
        "entry 3 is dated 2027-01-15T09:00:00Z, 50 minutes after witness.example cosigned it (2027-01-15T08:10:00Z)"
    );
}
