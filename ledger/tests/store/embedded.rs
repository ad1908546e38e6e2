//! The store in a data folder, and what it does about damage.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use ledger::store::{DataFolder, SledStore, Store, StoreError};

use crate::suite::{A, behaves_as_a_store, records};

fn open(path: &Path) -> Result<SledStore, StoreError> {
    SledStore::open(DataFolder::open_or_create(path, None)?)
}

#[test]
fn sled_is_a_store() {
    behaves_as_a_store(&open(tempfile::tempdir().unwrap().path()).unwrap());
}

/// Fills a folder with 60 entries, closes it, harms it, and opens it again.
fn reopen_after(harm: impl FnOnce(&Path)) -> Result<(), StoreError> {
    let folder = tempfile::tempdir().unwrap();
    let written = records(A, 61);
    let store = open(folder.path()).unwrap();
    for batch in written[..60].chunks(7) {
        store.append(&A, batch).unwrap();
    }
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
    reopen_after(|_| {}).unwrap();
    reopen_after(|folder| fs::remove_dir_all(folder.join("sled")).unwrap()).unwrap();
    reopen_after(|folder| edit(&folder.join("sled/db"), |bytes| bytes[5000] ^= 1)).unwrap();
    reopen_after(|folder| edit(&folder.join("sled/conf"), |bytes| bytes[3] ^= 1)).unwrap();
    reopen_after(|folder| edit(&folder.join("journal"), |bytes| bytes[5000] ^= 1)).unwrap();
    reopen_after(|folder| edit(&folder.join("journal"), |bytes| bytes.truncate(9000))).unwrap();
    reopen_after(|folder| fs::remove_file(folder.join("journal")).unwrap()).unwrap();
    reopen_after(|folder| edit(&folder.join("catalog"), |bytes| bytes[70] ^= 1)).unwrap();
    reopen_after(|folder| edit(&folder.join("journal.mark"), Vec::clear)).unwrap();
}

#[test]
fn a_write_that_was_never_acknowledged_is_set_aside() {
    let torn = |folder: &Path| {
        let end = DataFolder::inspect(folder).unwrap().journal_bytes() as usize;
        edit(&folder.join("journal"), |bytes| bytes.copy_within(0..100, end));
        drop(open(folder).unwrap());
        assert_eq!(fs::read(folder.join(format!("journal.torn-{end}"))).unwrap().len(), 100);
    };
    reopen_after(torn).unwrap();
}

#[test]
fn a_log_that_has_shrunk_is_never_served() {
    let both = |folder: &Path| {
        fs::remove_dir_all(folder.join("sled")).unwrap();
        fs::remove_file(folder.join("catalog")).unwrap();
        let end = DataFolder::inspect(folder).unwrap().journal_bytes() as usize;
        edit(&folder.join("journal"), |bytes| bytes.truncate(end - 1));
    };
    assert!(
        matches!(reopen_after(both), Err(StoreError::Damaged(why)) if why.contains("restore the folder from a backup"))
    );
}

#[test]
fn a_folder_keeps_its_version_and_its_origin() {
    let rewrite = |from: &'static str, to: &'static str| {
        move |folder: &Path| {
            edit(&folder.join("format.json"), |bytes| *bytes = String::from_utf8_lossy(bytes).replace(from, to).into())
        }
    };
    assert!(reopen_after(rewrite("\"version\": 1", "\"version\": 2")).unwrap_err().to_string().contains("upgrade"));
    assert!(
        reopen_after(rewrite("countersign/", "countersigm/"))
            .unwrap_err()
            .to_string()
            .contains("format.json is damaged")
    );

    let folder = tempfile::tempdir().unwrap();
    let opened = |origin: Option<&str>| {
        DataFolder::open_or_create(folder.path(), origin.map(|name| name.parse().unwrap()))
            .map(|open| open.origin().to_string())
    };
    assert_eq!(opened(Some("a.example")).unwrap(), "a.example");
    assert_eq!(opened(None).unwrap(), "a.example");
    assert!(opened(Some("b.example")).unwrap_err().to_string().contains("belongs to the origin a.example"));
}

#[test]
fn a_long_journal_is_repaired_while_it_is_served() {
    let folder = tempfile::tempdir().unwrap();
    let mut tree = ledger::tree::Frontier::default();
    let mut written = records(A, 300);
    for record in &mut written {
        record.entry.resize(60_000, b'x');
        record.hashes = tree.completed_by(&record.entry);
        tree.push(&record.hashes);
    }
    open(folder.path()).unwrap().append(&A, &written).unwrap();
    edit(&folder.path().join("journal"), |bytes| bytes[15_000_000] ^= 1);
    let whole = || DataFolder::peek(folder.path()).unwrap().records().unwrap().all(|frame| frame.is_ok());
    assert!(!whole());

    let store = open(folder.path()).unwrap();
    assert_eq!(store.read(&A, 0..300).unwrap(), written);
    let deadline = Instant::now() + Duration::from_secs(60);
    while !whole() {
        assert!(Instant::now() < deadline, "the journal was not repaired");
        std::thread::sleep(Duration::from_millis(100));
    }
}
