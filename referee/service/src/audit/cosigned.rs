//! Checking that enough witnesses have cosigned a checkpoint, either itself or a register that has it.

use ledger::export::Trailer;
use ledger::{Cosigned, Fault, Policy, PublicKey, Statement, WitnessKey};
use wording::{count, list};

/// Checks that the checkpoint in `trailer` meets `policy`, and says in words who cosigned it. `key` is the referee's.
pub fn check_cosigned(trailer: &Trailer, key: &PublicKey, policy: &Policy) -> Result<Vec<String>, Fault> {
    let Some(registration) = &trailer.registration else { return check_quorum(&trailer.checkpoint, None, policy) };
    let open =
        |text: &str, what: &str| Statement::open(text, key).map_err(|error| Fault::whole(format!("{what}: {error}")));
    let registration = open(registration, "the checkpoint's registration")?;
    if registration.checkpoint != open(&trailer.checkpoint, "the checkpoint")?.checkpoint {
        return Err(Fault::whole("the registration beside the checkpoint is that of another log, size or root"));
    }
    check_quorum(&trailer.checkpoint, Some(&registration), policy)
}

/// The same for the checkpoint in `note`, and a `registration` that is known to be of that very checkpoint.
pub(super) fn check_quorum(
    note: &str,
    registration: Option<&Statement>,
    policy: &Policy,
) -> Result<Vec<String>, Fault> {
    let registration = registration.filter(|_| policy.counts(Cosigned::Register));
    let mut confirmed = Vec::new();
    let mut present: Vec<&WitnessKey> = Vec::new();
    let mut absent = Vec::new();
    for (witness, _) in policy.witnesses() {
        if policy.counts(Cosigned::Log) && witness.find(note, note).is_some() {
            confirmed.push(format!("its checkpoint is cosigned by {}", witness.name));
        } else if registration.is_some_and(|registration| registration.cosigned_at(witness).is_some()) {
            confirmed.push(format!(
                "its checkpoint is in the register, which is cosigned by {}. Only an audit with --all shows that the \
                 register has no other history of this log",
                witness.name
            ));
        } else {
            absent.push(witness.name.to_string());
            continue;
        }
        present.push(witness);
    }
    if policy.is_met(|witness| present.contains(&witness)) {
        return Ok(confirmed);
    }
    let unchecked = policy.unchecked_witnesses();
    if unchecked > 0 {
        absent.push(format!("{} whose kind of signature is unknown here", count(unchecked, "witness")));
    }
    let absent = list(absent, "or");
    let what = if policy.counts(Cosigned::Log) { "cosigned" } else { "in a register that is cosigned" };
    Err(Fault::whole(format!("the checkpoint is not {what} by {absent}, so others may be shown another history")))
}
