//! What a receipt proves by itself, with no export.

use ledger::{Body, Checked, Checkpoint, Entry, Fault, LogId, ProvedEntry, PublicKey, RegisterEntry, Verifier};

/// The entry in a receipt.
#[derive(Clone, Debug)]
pub enum Receipted {
    /// An entry of a log. Its signatures are valid, but its verdict is the referee's word.
    Entry(Box<Entry>),
    /// An entry of the register.
    OfRegister(RegisterEntry),
}

/// Checks that the referee with `key` has signed for the entry in `proved`, and that every signature in the entry is
/// valid. It gives the checkpoint that covers the entry too.
pub fn audit_receipt(proved: &ProvedEntry, key: &PublicKey) -> Result<(Checkpoint, Receipted), Fault> {
    let checkpoint = proved.verify(key).map_err(|error| Fault::whole(format!("the receipt: {error}")))?;
    let fault = |why: &str| Fault::at(proved.receipt.index, why);
    if checkpoint.log == LogId::REGISTER {
        let entry = RegisterEntry::parse(&proved.entry).ok_or_else(|| fault("it is not an entry of a register"))?;
        return Ok((checkpoint, Receipted::OfRegister(entry)));
    }
    let verifier = Verifier::default();
    let entry = Checked::new(proved.entry.clone(), &verifier).into_entry().map_err(|why| fault(&why))?;
    if entry.to_bytes() != proved.entry || entry.index != proved.receipt.index {
        return Err(fault("it is not in its canonical form, or names another commit id or index than its own"));
    }
    let is_of_this_log = match &entry.body {
        Body::Charter(charter) => entry.index == 0 && charter.log_id(&checkpoint.origin) == checkpoint.log,
        _ => entry.index > 0 && entry.envelope().is_none_or(|envelope| envelope.commit.log() == checkpoint.log),
    };
    if !is_of_this_log {
        return Err(fault("it does not belong at this place in this log"));
    }
    Ok((checkpoint, Receipted::Entry(Box::new(entry))))
}
