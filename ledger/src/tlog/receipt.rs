//! C2SP tlog-proofs: the referee's signed word that one entry is in a log.

use std::fmt;

use super::{Checkpoint, CheckpointError, Hash};

const HEADER: &str = "c2sp.org/tlog-proof@v1";

/// A checkpoint, and the proof that the entry at `index` is under its root.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    /// The entry's index.
    pub index: u64,
    /// The sibling hashes, from the leaf up.
    pub proof: Vec<Hash>,
    /// The checkpoint, as a signed note.
    pub note: String,
}

impl Receipt {
    /// Reads the text form. It checks neither the signature nor the proof.
    pub fn parse(text: &str) -> Result<Self, CheckpointError> {
        let malformed = CheckpointError::Malformed;
        let (head, note) =
            text.split_once("\n\n").ok_or(malformed("expected a proof, an empty line, and a checkpoint"))?;
        let mut lines = head.lines().peekable();
        lines.next_if_eq(&HEADER).ok_or(malformed("a receipt starts with `c2sp.org/tlog-proof@v1`"))?;
        // The format allows a line of extra data. Only a `ProvedEntry` reads it.
        lines.next_if(|line| line.starts_with("extra "));
        let index = lines.next().and_then(|line| line.strip_prefix("index ")?.parse().ok());
        let index = index.ok_or(malformed("expected `index` and a number on the second line"))?;
        let proof = lines.map(Hash::parse_hash).collect::<Result<_, _>>();
        Ok(Self {
            index,
            proof: proof.map_err(|_| malformed("expected one base64 hash on each line"))?,
            note: note.to_owned(),
        })
    }

    /// Checks that the proof leads from `leaf` to the root of `checkpoint`.
    ///
    /// The caller gets `checkpoint` by opening this receipt's note with [`Checkpoint::open`].
    pub fn proves(&self, checkpoint: &Checkpoint, leaf: Hash) -> Result<(), CheckpointError> {
        tlog_tiles::check_record(&self.proof, checkpoint.size, checkpoint.root, self.index, leaf)
            .map_err(|_| CheckpointError::BadProof)
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nindex {}", self.index)?;
        for hash in &self.proof {
            writeln!(f, "{hash}")?;
        }
        write!(f, "\n{}", self.note)
    }
}
