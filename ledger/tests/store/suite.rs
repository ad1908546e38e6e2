//! What every store must do. The end-to-end tests run it on PostgreSQL too.

use ledger::store::{FloatingPools, Import, Imported, MemoryStore, Record, Store, StoreError};
use ledger::tree::Frontier;
use ledger::{CommitId, LogId};

pub const A: LogId = LogId([0xaa; 32]);
const B: LogId = LogId([0x0b; 32]);

pub fn records(log: LogId, count: u64) -> Vec<Record> {
    let mut tree = Frontier::default();
    let record = |index| {
        let entry = format!("{log} {index} {}", "x".repeat(300)).into_bytes();
        let hashes = tree.completed_by(&entry);
        tree.push(&hashes);
        Record { index, commit: (index % 2 == 1).then(|| CommitId(hashes[0].0)), hashes, entry }
    };
    (0..count).map(record).collect()
}

pub fn behaves_as_a_store(store: &dyn Store) {
    appends_and_reads(store);
    pools(store);
    floating_pools(store.floating_pools().unwrap());
    holds(store);
    imports(store);
    times(store);
}

fn times(store: &dyn Store) {
    let saved = || store.clock_record().map(|record| (record.trusted, record.refused)).unwrap();
    store.save_refused_time(9).unwrap();
    assert_eq!(saved(), (None, None));
    store.save_trusted_time(5).unwrap();
    store.save_refused_time(9).unwrap();
    assert_eq!(saved(), (Some(5), Some(9)));
    store.save_trusted_time(3).unwrap();
    assert_eq!(saved(), (Some(3), None));
}

fn appends_and_reads(store: &dyn Store) {
    let a = records(A, 40);
    let b = records(B, 2);
    assert_eq!(store.size(&A), Ok(0));
    assert_eq!(store.snapshot(&A), Ok(None));
    assert_eq!(store.append(&A, &a[1..2]), Err(StoreError::Conflict));
    store.append(&A, &a[..3]).unwrap();
    store.append(&B, &b).unwrap();
    assert_eq!(store.append(&A, &a[2..4]), Err(StoreError::Conflict));

    let outcomes =
        store.append_all(vec![(A, a[2..4].to_vec()), (A, a[3..5].to_vec()), (B, b.clone()), (A, a[5..6].to_vec())]);
    assert_eq!(outcomes, [Err(StoreError::Conflict), Ok(()), Err(StoreError::Conflict), Ok(())]);
    assert_eq!(store.append(&A, &[a[6].clone(), a[8].clone()]), Err(StoreError::Conflict));

    for record in a[6..].chunks(1) {
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| store.append(&A, record))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Ok(()) | Err(StoreError::Conflict))));
    }
    assert_eq!(store.size(&A), Ok(40));
    assert_eq!(store.read(&A, 0..40), Ok(a.clone()));
    assert!(store.read(&B, 1..3).is_err());
    assert_eq!(store.find(&A, &a[7].commit.unwrap()), Ok(Some(7)));
    assert_eq!(store.find(&A, &b[1].commit.unwrap()), Ok(None));

    let all = store.logs(0, 10).unwrap();
    assert_eq!(all.iter().map(|(_, log)| *log).collect::<Vec<_>>(), [A, B]);
    assert_eq!(store.logs(0, 1).unwrap(), all[..1]);
    let (number_of_b, _) = all[1];
    assert_eq!(store.logs(number_of_b, 10).unwrap(), all[1..]);
    store.save_snapshot(&A, b"old").unwrap();
    store.save_snapshot(&A, b"new").unwrap();
    assert_eq!(store.snapshot(&A), Ok(Some(b"new".to_vec())));
    store.save_summary(&A, b"old").unwrap();
    store.save_summary(&A, b"brief").unwrap();
    assert_eq!([A, B].map(|log| store.summary(&log).unwrap()), [Some(b"brief".to_vec()), None]);
}

fn pools(store: &dyn Store) {
    let name = "odd \0 name";
    let add = |byte: u8| loop {
        let old = store.pool(&A, name).unwrap();
        match store.swap_pool(&A, name, &old, &[&old[..], &[byte]].concat()) {
            Err(StoreError::Conflict) => {}
            done => return done.unwrap(),
        }
    };
    std::thread::scope(|scope| {
        for byte in 0..16 {
            scope.spawn(move || add(byte));
        }
    });
    let mut pool = store.pool(&A, name).unwrap();
    pool.sort_unstable();
    assert_eq!(pool, (0..16).collect::<Vec<u8>>());
    assert_eq!(store.pool(&B, name), Ok(Vec::new()));
    assert_eq!(store.pool(&A, "odd "), Ok(Vec::new()));
}

fn floating_pools(pools: &dyn FloatingPools) {
    let name = "odd \0 name";
    let lowest = CommitId([0; 32]);
    let highest = CommitId([0xff; 32]);
    let add = |byte: u8| loop {
        let old = pools.row(&A, name, &lowest).unwrap();
        match pools.swap_row(&A, name, &lowest, &old, &[&old[..], &[byte]].concat()) {
            Err(StoreError::Conflict) => {}
            done => return done.unwrap(),
        }
    };
    std::thread::scope(|scope| {
        for byte in 0..16 {
            scope.spawn(move || add(byte));
        }
    });
    let full = pools.row(&A, name, &lowest).unwrap();
    assert_eq!(full.len(), 16);

    assert_eq!(pools.swap_row(&A, name, &highest, b"never there", b"x"), Err(StoreError::Conflict));
    assert_eq!(pools.swap_row(&A, name, &highest, b"", b""), Ok(()));
    pools.swap_row(&A, name, &highest, b"", b"x").unwrap();
    let mut rows = pools.rows(&A, name).unwrap();
    rows.sort();
    assert_eq!(rows, [(lowest, full.clone()), (highest, b"x".to_vec())]);
    assert_eq!(pools.rows(&B, name), Ok(Vec::new()));
    assert_eq!(pools.rows(&A, "odd "), Ok(Vec::new()));

    assert_eq!(pools.swap_row(&A, name, &lowest, b"x", b""), Err(StoreError::Conflict));
    pools.swap_row(&A, name, &lowest, &full, b"").unwrap();
    assert_eq!(pools.rows(&A, name), Ok(vec![(highest, b"x".to_vec())]));
}

fn holds(store: &dyn Store) {
    let held = || [Some(&A), Some(&LogId([9; 32])), None].map(|log| store.is_held(log).unwrap());
    assert_eq!(held(), [false; 3]);
    store.hold().unwrap();
    store.release(Some(&A)).unwrap();
    assert_eq!(held(), [false, true, true]);
    store.hold_all_but(&[LogId([9; 32])]).unwrap();
    assert_eq!(held(), [true, false, true]);
    store.hold().unwrap();
    assert_eq!(held(), [true; 3]);
    store.release(None).unwrap();
    assert_eq!(held(), [false; 3]);
}

/// Imports `logs` into `store`, and gives the text of the error if that fails.
fn import(store: &dyn Store, logs: &[(LogId, Vec<Record>)]) -> Result<Imported, String> {
    let source = MemoryStore::default();
    for (log, records) in logs {
        source.append(log, records).unwrap();
    }
    let mut import = Import::new(store);
    import.push_all(&source, || ()).map_err(|error| error.to_string())?;
    import.finish().map_err(|error| error.to_string())
}

/// The store has 40 entries of `A` and 2 of `B` at the start.
fn imports(store: &dyn Store) {
    let mut damaged = records(A, 300);
    damaged[7].entry[0] ^= 1;
    assert!(import(store, &[(A, damaged)]).unwrap_err().contains("entry 7"));

    let other_entries = vec![(A, records(B, 300))];
    let fewer_entries = vec![(A, records(A, 39)), (B, records(B, 2))];
    let fewer_logs = vec![(B, records(B, 2))];
    for other_history in [other_entries, fewer_entries, fewer_logs] {
        assert!(import(store, &other_history).unwrap_err().contains("that the source lacks"));
    }

    let longer = [(A, records(A, 300)), (B, records(B, 2)), (LogId([1; 32]), records(B, 5))];
    assert_eq!(import(store, &longer), Ok(Imported { logs: 3, entries: 307, new_entries: 265 }));
    assert_eq!(store.read(&A, 0..300), Ok(records(A, 300)));
}
