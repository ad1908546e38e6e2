//! Fixed-size values that are written as lower-case hex.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wording::quoted;

/// A text is not the hex form of what it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is {digits} lower-case hex digits, not {found}")]
pub struct HexError {
    what: &'static str,
    digits: usize,
    found: String,
}

/// Reads lower-case hex. Upper case is refused, since with two spellings of a key one signer could count twice.
pub(crate) fn decode<const N: usize>(text: &str, what: &'static str) -> Result<[u8; N], HexError> {
    let mut bytes = [0; N];
    // The length is checked here because `decode_to_slice` would pass over a leading `0x`.
    if text.len() != 2 * N || has_upper_case(text) || hex::decode_to_slice(text, &mut bytes).is_err() {
        return Err(HexError { what, digits: 2 * N, found: quoted(text) });
    }
    Ok(bytes)
}

/// This has no early exit, so that the compiler can test many bytes at once.
fn has_upper_case(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase())
}

macro_rules! hex_bytes {
    ($(#[$doc:meta])* $name:ident, $size:literal, $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $size]);

        impl FromStr for $name {
            type Err = HexError;

            fn from_str(text: &str) -> Result<Self, HexError> {
                decode(text, $what).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(hex::Buffer::<$size>::new().format(&self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

hex_bytes!(
    /// An Ed25519 public key, as bytes that may or may not be a usable point.
    PublicKey, 32, "a public key"
);
hex_bytes!(
    /// An Ed25519 signature.
    Signature, 64, "a signature"
);
hex_bytes!(
    /// The BLAKE3 hash of a referee's origin and a charter.
    LogId, 32, "a log id"
);
hex_bytes!(
    /// The BLAKE3 hash of a commit's signed bytes.
    CommitId, 32, "a commit id"
);

impl LogId {
    /// Stands for a referee's register, in a store and in a checkpoint. No charter has this hash.
    pub const REGISTER: Self = Self(*b"countersign register, version 1.");

    /// What a message calls the log.
    pub fn in_words(&self) -> String {
        if *self == Self::REGISTER { "the register".to_owned() } else { format!("log {self}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_has_one_spelling() {
        let plain = "ab".repeat(32);
        assert_eq!(plain.parse::<LogId>().map(|id| id.to_string()), Ok(plain.clone()));
        for other in [plain.to_uppercase(), format!("0x{plain}"), format!("0x{}", &plain[2..]), plain[2..].into()] {
            assert!(other.parse::<LogId>().is_err(), "{other}");
        }
    }
}
