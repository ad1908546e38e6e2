//! Holding the checkpoint that a source shows of a log to the register.
//!
//! Whoever audits that log alone is given this checkpoint. So true registrations are not enough: it must agree with them.

use std::io;

use ledger::{Fault, Game, LogId, Policy, Receipt, Statement};

use super::finding::Wrong;
use super::inspector::{Inspected, Inspector, unreadable};
use super::notebook::Passed;
use super::source::Source;
use crate::audit::cosigned::check_cosigned;

/// A checkpoint that has passed.
pub struct Shown {
    /// What it states. Its size may be beyond the register's.
    pub signed: Statement,
    /// The work on the entries beyond the register.
    pub inspected: Inspected,
}

/// Audits `log`, which has `passed` as far as it is registered, up to the checkpoint that the source shows of it.
pub fn check_shown<G: Game>(
    inspector: &Inspector<'_, G>,
    log: LogId,
    passed: Passed,
    policy: &Policy,
) -> io::Result<Result<Shown, Wrong>> {
    let source = inspector.source;
    let withheld = |shown| inspector.withheld(&inspector.registered(passed.registration)?, shown).map(Err);
    let unsigned = || Ok(Err(Wrong::Unsound(Fault::whole("it has no checkpoint that the referee has signed for it"))));
    let trailer = match source.checkpoint(log) {
        Ok(Some(trailer)) => trailer,
        Ok(None) if !source.is_live() && source.entries(log, 0..1).next().is_some() => return unsigned(),
        Ok(None) => return withheld(None),
        Err(error) => return unreadable(error).map(Err),
    };
    let Some(signed) = inspector.verified(log, &trailer.checkpoint) else { return unsigned() };
    let size = signed.checkpoint.size;
    let inspected = match inspector.inspect(log, vec![signed.clone().into()])? {
        Ok(inspected) => inspected,
        Err(wrong) => return Ok(Err(wrong)),
    };
    if let Some(added) = added_line(source, log, size) {
        return Ok(Err(added));
    }
    if size < passed.size {
        return withheld(Some(signed));
    }
    // The register's cosignatures do not cover what a saved log has beyond it. A running referee is asked to register that.
    let no_demand = Policy::default();
    let demand = if size > passed.size && !source.is_live() { policy } else { &no_demand };
    if let Err(fault) = check_cosigned(&trailer, inspector.key, demand) {
        return Ok(Err(Wrong::Unsound(fault)));
    }
    let receipt = trailer.registration.and_then(|text| Receipt::parse(&text).ok());
    if let Some(its_register) = receipt.and_then(|receipt| inspector.verified(LogId::REGISTER, &receipt.note))
        && let Some(Wrong::Contradiction(_)) = inspector.register.compare(&its_register, inspector.key)?
    {
        return Ok(Err(Wrong::Unsound(Fault::whole("its registration is in another history of the register"))));
    }
    Ok(Ok(Shown { signed, inspected }))
}

/// The finding for a saved `log` whose file has more entries than the `size` of its checkpoint, if it has.
pub fn added_line(source: &dyn Source, log: LogId, size: u64) -> Option<Wrong> {
    let has_more = !source.is_live() && source.entries(log, size..size.saturating_add(1)).next().is_some();
    let why = format!("it was added: the checkpoint covers only the {size} entries before it");
    has_more.then(|| Wrong::Unsound(Fault::at(size, why)))
}
