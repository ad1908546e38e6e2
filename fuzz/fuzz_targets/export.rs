//! Any file gets a verdict from the audit. The key is that of the test vectors, so their mutants get past the checkpoint.
#![no_main]

use referee::audit::{Expectations, audit_export};

const VECTORS: &str = include_str!("../../spec/vectors/exports.json");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let key = VECTORS.split('"').find_map(|word| word.parse().ok()).unwrap();
    let _ = audit_export(std::io::Cursor::new(bytes), &key, &Expectations::default(), &mut |_, _, _| {});
});
