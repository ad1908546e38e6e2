//! Fixed-size values that are written as lower-case hex.

use std::fmt;
use std::str::FromStr;

use contract_lang::text::quoted;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A text is not the hex form of what it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is {digits} lower-case hex digits, not {found}")]
pub struct HexError {
    what: &'static str,
    digits: usize,
    found: String,
}

/// One spelling only: upper case would let one signer count twice.
pub(crate) fn decode<const N: usize>(text: &str, what: &'static str) -> Result<[u8; N], HexError> {
    let mut bytes = [0; N];
    if text.bytes().any(|digit| digit.is_ascii_uppercase()) || hex::decode_to_slice(text, &mut bytes).is_err() {
        return Err(HexError { what, digits: 2 * N, found: quoted(text) });
    }
    Ok(bytes)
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
                let mut digits = [0; 2 * $size];
                hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
                f.pad(std::str::from_utf8(&digits).map_err(|_| fmt::Error)?)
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
