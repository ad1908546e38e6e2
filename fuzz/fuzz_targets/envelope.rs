//! Any body is refused, or is an envelope or a charter whose canonical form reads back as itself.
#![no_main]

use ledger::{Charter, Envelope, Verifier};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(envelope) = Envelope::parse(bytes) {
        assert_eq!(Envelope::parse(&envelope.to_bytes()).unwrap().commit.id(), envelope.commit.id());
        let _ = Verifier::default().verify(envelope);
    }
    if let Ok(charter) = Charter::parse(bytes) {
        assert_eq!(Charter::parse(&charter.to_bytes()).unwrap(), charter);
        let _ = referee::Log::begin(ledger::LogId([0; 32]), charter, 0);
    }
});
