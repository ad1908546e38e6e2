//! Any file gets a verdict from the audit. The keys are those of the test vectors, so their mutants get past the checkpoint.
#![no_main]

use std::collections::BTreeSet;

use referee::audit::{Expectations, audit_export};

const VECTORS: &str = include_str!("../../spec/vectors/exports.json");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let keys: BTreeSet<ledger::PublicKey> = VECTORS.split('"').filter_map(|word| word.parse().ok()).collect();
    for key in keys {
        let _ = audit_export(std::io::Cursor::new(bytes), &key, &Expectations::default(), &mut |_, _, _| {});
    }
});
