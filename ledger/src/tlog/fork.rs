//! Proofs that a referee has signed two histories of one log.
//!
//! Such a fork is shown by two [`Prefix`]es of the same size with different roots.

use std::fmt;

use super::{Checkpoint, CheckpointError, Hash, Statement};
use crate::format::PublicKey;

const HEADER: &str = "countersign/prefix@v1";

/// What a referee has signed for: that the first `size` entries of a log have this `root`.
///
/// A checkpoint says that of its own size. With a consistency proof, it says it of any smaller size.
#[derive(Clone, Debug, PartialEq)]
pub struct Prefix {
    /// The number of entries.
    pub size: u64,
    /// Their root.
    pub root: Hash,
    /// The proof that the checkpoint extends them.
    pub proof: Vec<Hash>,
    /// The signed checkpoint, or the receipt of a registration.
    pub note: String,
}

impl Prefix {
    /// Reads a prefix or a bare [`Statement`], and checks that `key` has signed for it. The checkpoint comes back too.
    pub fn open(text: &str, key: &PublicKey) -> Result<(Self, Checkpoint), CheckpointError> {
        let Some((head, note)) = text.strip_prefix(HEADER).and_then(|rest| rest.split_once("\n\n")) else {
            let checkpoint = Statement::open(text, key)?.checkpoint;
            let whole = Self { size: checkpoint.size, root: checkpoint.root, proof: Vec::new(), note: text.to_owned() };
            return Ok((whole, checkpoint));
        };
        let prefix = Self::parse(head, note).ok_or(CheckpointError::Malformed(
            "expected `size` and a number, a root, and proof hashes, each on a line",
        ))?;
        let checkpoint = Statement::open(note, key)?.checkpoint;
        if !checkpoint.extends(prefix.size, prefix.root, &prefix.proof) {
            return Err(CheckpointError::BadProof);
        }
        Ok((prefix, checkpoint))
    }

    /// Reads `head`, which is the text between the header and the empty line.
    fn parse(head: &str, note: &str) -> Option<Self> {
        // The first line is what remains of the header's line.
        let mut lines = head.lines().skip(1);
        let size = lines.next()?.strip_prefix("size ")?.parse().ok()?;
        let root = Hash::parse_hash(lines.next()?).ok()?;
        let proof = lines.map(Hash::parse_hash).collect::<Result<_, _>>().ok()?;
        Some(Self { size, root, proof, note: note.to_owned() })
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nsize {}\n{}", self.size, self.root)?;
        for hash in &self.proof {
            writeln!(f, "{hash}")?;
        }
        write!(f, "\n{}", self.note)
    }
}
