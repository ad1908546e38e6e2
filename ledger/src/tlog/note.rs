//! C2SP signed notes: a text, an empty line, and one line for each signature.
//!
//! A signature line is `— NAME BASE64`. The base64 holds a key id of four bytes, and then the signature.
//!
//! The `signed_note` crate reads the same notes, but it would bring a second Ed25519 library into the build. The tests
//! compare this reader with it.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::format::{PublicKey, is_key_name};

/// The longest note that is read.
const MOST_BYTES: usize = 1_000_000;
/// The most signature lines that a note may have.
const MOST_SIGNATURES: usize = 100;
/// What every signature line starts with. The dash is U+2014.
const LINE_START: &str = "— ";

/// Tells apart keys of the same name. It is too short to prove anything.
type KeyId = [u8; 4];

/// What a key's signatures mean. The numbers are those of the specifications.
#[derive(Clone, Copy)]
pub enum KeyType {
    /// A plain Ed25519 signature on the text, as a referee makes it.
    Ed25519 = 1,
    /// An Ed25519 signature on the text and a time, as a witness makes it.
    CosignatureV1 = 4,
}

/// A public key under the name by which notes know it.
pub struct NoteKey<'a> {
    pub name: &'a str,
    pub key_type: KeyType,
    pub key: PublicKey,
}

impl NoteKey<'_> {
    /// The line that carries `signature` from this key, with its newline.
    pub fn signature_line(&self, signature: &[u8]) -> String {
        let encoded = BASE64_STANDARD.encode([&self.id(), signature].concat());
        format!("{LINE_START}{} {encoded}\n", self.name)
    }

    /// The key in the form that is given to those who check notes: `NAME+ID+KEY`.
    pub fn verifier_key(&self) -> String {
        format!("{}+{}+{}", self.name, hex::encode(self.id()), BASE64_STANDARD.encode(self.type_and_key()))
    }

    fn type_and_key(&self) -> Vec<u8> {
        [&[self.key_type as u8], &self.key.0[..]].concat()
    }

    fn id(&self) -> KeyId {
        let hash =
            Sha256::new().chain_update(self.name).chain_update("\n").chain_update(self.type_and_key()).finalize();
        [hash[0], hash[1], hash[2], hash[3]]
    }
}

/// A note of the right shape. None of its signatures has been checked.
pub struct Note<'a> {
    text: &'a str,
    lines: Vec<SignatureLine<'a>>,
}

impl<'a> Note<'a> {
    /// Reads a note. One bad signature line spoils it, whichever key the line names.
    pub fn parse(note: &'a str) -> Option<Self> {
        let has_control_character = note.bytes().any(|byte| byte < b' ' && byte != b'\n');
        if note.len() > MOST_BYTES || has_control_character {
            return None;
        }
        // The text may have empty lines of its own, so the signatures follow the last one.
        let empty_line = note.rfind("\n\n")? + 1;
        let signatures = note[empty_line + 1..].strip_suffix('\n')?;
        let mut lines = Vec::new();
        for line in signatures.split('\n') {
            if lines.len() == MOST_SIGNATURES {
                return None;
            }
            lines.push(SignatureLine::parse(line)?);
        }
        Some(Self { text: &note[..empty_line], lines })
    }

    /// What the signatures cover. It ends with a newline.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The signature that claims to be by `signer`. If there are several, only the first counts.
    pub fn signature_by(&self, signer: &NoteKey<'_>) -> Option<&[u8]> {
        let key_id = signer.id();
        let line = self.lines.iter().find(|line| line.name == signer.name && line.key_id == key_id)?;
        Some(&line.signature)
    }
}

struct SignatureLine<'a> {
    name: &'a str,
    key_id: KeyId,
    signature: Vec<u8>,
}

impl<'a> SignatureLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, encoded) = line.strip_prefix(LINE_START)?.split_once(' ')?;
        let decoded = BASE64_STANDARD.decode(encoded).ok()?;
        let (key_id, signature) = decoded.split_first_chunk()?;
        if !is_key_name(name) || signature.is_empty() {
            return None;
        }
        Some(Self { name, key_id: *key_id, signature: signature.to_vec() })
    }
}
