//! Reading an export of a register, and checking the proof that an entry was left out of it.

use std::io::{BufReader, Read, Seek};

use ledger::export::{self, Lines};
use ledger::store::Record;
use ledger::tree::Frontier;
use ledger::{Checkpoint, Fault, LogId, ProvedEntry, PublicKey, RegisterEntry};

use super::failure::Failure;
use super::receipt::{Receipted, audit_receipt};

/// Reads the entry `index` of a register.
pub(super) fn register_entry(index: u64, bytes: &[u8]) -> Result<RegisterEntry, Fault> {
    RegisterEntry::parse(bytes).ok_or_else(|| Fault::at(index, "it is not an entry of a register"))
}

/// Checks that `file` is a whole export of the register of the referee with `key`. `take` is given each entry on the
/// way, so what it has seen counts only once this has returned.
pub fn audit_register(
    mut file: impl Read + Seek,
    key: &PublicKey,
    mut take: impl FnMut(RegisterEntry, Record),
) -> Result<Checkpoint, Failure> {
    let note = export::read_note(&mut file)?.ok_or_else(|| Fault::whole("the file does not end in a checkpoint"))?;
    let checkpoint = Checkpoint::open(&note, key).map_err(|error| Fault::whole(format!("the checkpoint: {error}")))?;
    if checkpoint.log != LogId::REGISTER {
        return Err(Fault::whole(format!("this is the log {}, and a register was expected", checkpoint.log)).into());
    }
    let mut tree = Frontier::default();
    for line in Lines::new(BufReader::new(file)).entries() {
        let record = Record::appended_to(&mut tree, line?);
        take(register_entry(record.index, &record.entry)?, record);
    }
    if tree.size() != checkpoint.size || tree.root() != checkpoint.root {
        return Err(Fault::whole("the register's entries are not those that its checkpoint signs").into());
    }
    Ok(checkpoint)
}

/// What a register says of one entry that its referee has signed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The registration at this index reaches the entry, and came in time.
    Registered(u64),
    /// The register's entry at `index` says that all entries dated `before` a time are covered. This one is dated
    /// earlier and was not, so the referee has signed a falsehood.
    LeftOut {
        /// The index in the register.
        index: u64,
        /// The time, in Unix milliseconds.
        before: u64,
    },
    /// No registration reaches the entry, but the register does not yet claim to be complete for its time.
    NotYet,
}

/// Checks whether the export in `register` covers the entry in `proved`. It gives that entry's log too.
pub fn check_coverage(
    proved: &ProvedEntry,
    register: impl Read + Seek,
    key: &PublicKey,
) -> Result<(LogId, Coverage), Failure> {
    let (checkpoint, Receipted::Entry(entry)) = audit_receipt(proved, key)? else {
        return Err(Fault::whole("the receipt is for an entry of the register, and not of a log").into());
    };
    let mut coverage = Coverage::NotYet;
    let signed = audit_register(register, key, |found, Record { index, .. }| match found {
        _ if coverage != Coverage::NotYet => {}
        RegisterEntry::Log(registration) if registration.log == checkpoint.log && registration.size > entry.index => {
            coverage = Coverage::Registered(index);
        }
        RegisterEntry::Complete { before } if entry.time < before => coverage = Coverage::LeftOut { index, before },
        _ => {}
    })?;
    if signed.origin != checkpoint.origin {
        let why = format!("the receipt is from {}, and the register is that of {}", checkpoint.origin, signed.origin);
        return Err(Fault::whole(why).into());
    }
    Ok((checkpoint.log, coverage))
}
