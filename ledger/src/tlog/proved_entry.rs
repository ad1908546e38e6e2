//! A receipt that stands alone, because it holds its entry.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Checkpoint, CheckpointError, Receipt, leaf_hash};
use crate::format::PublicKey;

/// An entry and its receipt. The text form is a C2SP tlog-proof whose `extra` line has the entry.
#[derive(Clone, Debug, PartialEq)]
pub struct ProvedEntry {
    /// The entry's exact bytes.
    pub entry: Vec<u8>,
    /// The proof that a signed checkpoint covers them.
    pub receipt: Receipt,
}

impl ProvedEntry {
    /// Reads the text form. It checks neither the signature nor the proof.
    pub fn parse(text: &str) -> Result<Self, CheckpointError> {
        let malformed = CheckpointError::Malformed;
        let receipt = Receipt::parse(text)?;
        let encoded = extra_in(text).ok_or(malformed("this receipt does not hold its entry"))?;
        let entry = BASE64_STANDARD.decode(encoded).map_err(|_| malformed("expected base64 after `extra`"))?;
        Ok(Self { entry, receipt })
    }

    /// Whether the receipt in `text` claims to hold its entry.
    pub fn is_in(text: &str) -> bool {
        extra_in(text).is_some()
    }

    /// Checks that `key` has signed for the entry, and gives the checkpoint that covers it.
    pub fn verify(&self, key: &PublicKey) -> Result<Checkpoint, CheckpointError> {
        let checkpoint = Checkpoint::open(&self.receipt.note, key)?;
        self.receipt.proves(&checkpoint, leaf_hash(&self.entry))?;
        Ok(checkpoint)
    }
}

fn extra_in(receipt: &str) -> Option<&str> {
    receipt.lines().nth(1)?.strip_prefix("extra ")
}

impl fmt::Display for ProvedEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let receipt = self.receipt.to_string();
        let (header, rest) = receipt.split_once('\n').ok_or(fmt::Error)?;
        write!(f, "{header}\nextra {}\n{rest}", BASE64_STANDARD.encode(&self.entry))
    }
}
