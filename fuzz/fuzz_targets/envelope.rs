//! Any body is refused, or is an envelope or a charter whose canonical form reads back as itself. No envelope is
//! both consent to its commit and a decline of it.
#![no_main]

use ledger::{Charter, Envelope, Verifier};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(envelope) = Envelope::parse(bytes) {
        assert_eq!(Envelope::parse(&envelope.to_bytes()).unwrap().commit.id(), envelope.commit.id());
        assert!(!envelope.commit.is_floating() || envelope.commit.expires().is_some());
        let verifier = Verifier::default();
        let is_decline = verifier.verify_decline(envelope.clone()).is_ok();
        let is_consent = verifier.verify(envelope).is_ok();
        assert!(!(is_decline && is_consent));
    }
    if let Ok(charter) = Charter::parse(bytes) {
        assert_eq!(Charter::parse(&charter.to_bytes()).unwrap(), charter);
        let _ = referee::Log::begin(ledger::LogId([0; 32]), charter, 0);
    }
});
