//! Proofs that a referee has signed two histories of one log.

use std::fmt;

use super::{Checkpoint, CheckpointError, Hash};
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
    /// The signed checkpoint.
    pub note: String,
}

impl Prefix {
    /// Reads a prefix or a bare checkpoint, and checks that `key` has signed for it. The checkpoint comes back too.
    pub fn open(text: &str, key: &PublicKey) -> Result<(Self, Checkpoint), CheckpointError> {
        let Some((head, note)) = text.strip_prefix(HEADER).and_then(|rest| rest.split_once("\n\n")) else {
            let checkpoint = Checkpoint::open(text, key)?;
            return Ok((
                Self { size: checkpoint.size, root: checkpoint.root, proof: Vec::new(), note: text.to_owned() },
                checkpoint,
            ));
        };
        let mut lines = head.lines().skip(1);
        let size = lines.next().and_then(|line| line.strip_prefix("size ")?.parse().ok());
        let hashes: Option<Vec<Hash>> = lines.map(|line| Hash::parse_hash(line).ok()).collect();
        let Some((size, [root, proof @ ..])) = size.zip(hashes.as_deref()) else {
            return Err(CheckpointError::Malformed(
                "expected `size` and a number, a root, and proof hashes, each on a line",
            ));
        };
        let (prefix, checkpoint) =
            (Self { size, root: *root, proof: proof.to_vec(), note: note.to_owned() }, Checkpoint::open(note, key)?);
        if checkpoint.extends(prefix.size, prefix.root, &prefix.proof) {
            Ok((prefix, checkpoint))
        } else {
            Err(CheckpointError::BadProof)
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nsize {}\n{}", self.size, self.root)?;
        self.proof.iter().try_for_each(|hash| writeln!(f, "{hash}"))?;
        write!(f, "\n{}", self.note)
    }
}
