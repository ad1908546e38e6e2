//! What every store must do, and what the embedded one does about damage.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::Path;

use ledger::store::{DataFolder, MemoryStore, Record, SledStore, Store, StoreError};
use ledger::tree::Frontier;
use ledger::{CommitId, LogId};

const A: LogId = LogId([0xaa; 32]);
const B: LogId = LogId([0x0b; 32]);

fn records(log: LogId, count: u64) -> Vec<Record> {
    let mut tree = Frontier::default();
    let record = |index| {
        let entry = format!("{log} {index} {}", "x".repeat(300)).into_bytes();
        let hashes = tree.completed_by(&entry);
        tree.push(&hashes);
        Record { index, commit: (index % 2 == 1).then(|| CommitId(hashes[0].0)), hashes, entry }
    };
    (0..count).map(record).collect()
}

fn open(path: &Path) -> Result<SledStore, StoreError> {
    SledStore::open(DataFolder::open_or_create(path, None)?)
}

fn behaves_as_a_store(store: &dyn Store) {
    let (a, b) = (records(A, 40), records(B, 2));
    assert_eq!((store.size(&A), store.snapshot(&A)), (Ok(0), Ok(None)));
    assert_eq!(store.append(&A, &a[1..2]), Err(StoreError::Conflict));
    store.append(&A, &a[..3]).unwrap();
    store.append(&B, &b).unwrap();
    assert_eq!(store.append(&A, &a[2..4]), Err(StoreError::Conflict));

    for record in a[3..].chunks(1) {
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(|| store.append(&A, record))).map(|racer| racer.join().unwrap())
        })
        .into();
        assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Ok(()) | Err(StoreError::Conflict))));
    }
    assert_eq!((store.size(&A), store.read(&A, 0..40)), (Ok(40), Ok(a.clone())));
    assert!(store.read(&B, 1..3).is_err());
    assert_eq!((store.find(&A, &a[7].commit.unwrap()), store.find(&A, &b[1].commit.unwrap())), (Ok(Some(7)), Ok(None)));

    let all = store.logs(0, 10).unwrap();
    assert_eq!(all.iter().map(|(_, log)| *log).collect::<Vec<_>>(), [A, B]);
    assert_eq!((store.logs(0, 1).unwrap(), store.logs(all[1].0, 10).unwrap()), (all[..1].to_vec(), all[1..].to_vec()));
    store.save_snapshot(&A, b"old").and_then(|()| store.save_snapshot(&A, b"new")).unwrap();
    assert_eq!(store.snapshot(&A), Ok(Some(b"new".to_vec())));
}

#[test]
fn memory_is_a_store() {
    behaves_as_a_store(&MemoryStore::default());
}

#[test]
fn sled_is_a_store() {
    behaves_as_a_store(&open(tempfile::tempdir().unwrap().path()).unwrap());
}

/// Fills a folder with 60 entries, closes it, harms it, and opens it again.
fn after(harm: impl FnOnce(&Path)) -> Result<(), StoreError> {
    let (folder, written) = (tempfile::tempdir().unwrap(), records(A, 61));
    let store = open(folder.path()).unwrap();
    written[..60].chunks(7).for_each(|batch| store.append(&A, batch).unwrap());
    drop(store);
    harm(folder.path());
    let store = open(folder.path())?;
    store.append(&A, &written[60..]).unwrap();
    assert_eq!(store.read(&A, 0..61).unwrap(), written);
    assert_eq!(store.find(&A, &written[59].commit.unwrap()), Ok(Some(59)));
    drop(store);
    let journal: Vec<_> =
        DataFolder::inspect(folder.path()).unwrap().records().unwrap().map(|frame| frame.unwrap().record).collect();
    assert_eq!(journal, written);
    Ok(())
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn either_copy_repairs_the_other() {
    after(|_| {}).unwrap();
    after(|folder| fs::remove_dir_all(folder.join("sled")).unwrap()).unwrap();
    after(|folder| edit(&folder.join("sled/db"), |bytes| bytes[5000] ^= 1)).unwrap();
    after(|folder| edit(&folder.join("sled/conf"), |bytes| bytes[3] ^= 1)).unwrap();
    after(|folder| edit(&folder.join("journal"), |bytes| bytes[5000] ^= 1)).unwrap();
    after(|folder| edit(&folder.join("journal"), |bytes| bytes.truncate(9000))).unwrap();
    after(|folder| fs::remove_file(folder.join("journal")).unwrap()).unwrap();
    after(|folder| edit(&folder.join("catalog"), |bytes| bytes[70] ^= 1)).unwrap();
    after(|folder| edit(&folder.join("journal.mark"), Vec::clear)).unwrap();
}

#[test]
fn a_write_that_was_never_acknowledged_is_set_aside() {
    let torn = |folder: &Path| {
        let end = DataFolder::inspect(folder).unwrap().journal_bytes() as usize;
        edit(&folder.join("journal"), |bytes| bytes.copy_within(0..100, end));
        drop(open(folder).unwrap());
        assert_eq!(fs::read(folder.join(format!("journal.torn-{end}"))).unwrap().len(), 100);
    };
    after(torn).unwrap();
}

#[test]
fn a_log_that_has_shrunk_is_never_served() {
    let both = |folder: &Path| {
        fs::remove_dir_all(folder.join("sled")).unwrap();
        fs::remove_file(folder.join("catalog")).unwrap();
        let end = DataFolder::inspect(folder).unwrap().journal_bytes() as usize;
        edit(&folder.join("journal"), |bytes| bytes.truncate(end - 1));
    };
    assert!(matches!(after(both), Err(StoreError::Damaged(why)) if why.contains("restore the folder from a backup")));
}

#[test]
fn a_folder_keeps_its_version_and_its_origin() {
    let rewrite = |from: &'static str, to: &'static str| {
        move |folder: &Path| {
            edit(&folder.join("format.json"), |bytes| *bytes = String::from_utf8_lossy(bytes).replace(from, to).into())
        }
    };
    assert!(after(rewrite("\"version\": 1", "\"version\": 2")).unwrap_err().to_string().contains("upgrade"));
    assert!(after(rewrite("countersign/", "countersigm/")).unwrap_err().to_string().contains("format.json is damaged"));

    let folder = tempfile::tempdir().unwrap();
    let opened = |origin: Option<&str>| {
        DataFolder::open_or_create(folder.path(), origin.map(|name| name.parse().unwrap()))
            .map(|open| open.origin().to_string())
    };
    assert_eq!([opened(Some("a.example")), opened(None)], [Ok("a.example".to_owned()), Ok("a.example".to_owned())]);
    assert!(opened(Some("b.example")).unwrap_err().to_string().contains("belongs to the origin a.example"));
}
