//! C2SP tlog-witness: cosigns a checkpoint only if it extends the last one cosigned for that log.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Checkpoint, Hash, WitnessKey};
use crate::crypto::SecretKey;
use crate::files;
use crate::format::{Origin, PublicKey};

/// The most hashes that the protocol allows in a proof.
const PROOF_LINES: usize = 63;
/// Requests for one log take turns. The logs are spread over this many locks, so that few others wait with them.
const LOCKS: usize = 64;

/// The body of an `add-checkpoint` request.
#[derive(Clone, Debug)]
pub struct AddCheckpoint {
    /// The size that the witness is taken to have cosigned last.
    pub old: u64,
    /// The proof that the checkpoint extends that.
    pub proof: Vec<Hash>,
    /// The signed checkpoint.
    pub note: String,
}

impl AddCheckpoint {
    fn parse(body: &[u8]) -> Option<Self> {
        let (head, note) = std::str::from_utf8(body).ok()?.split_once("\n\n")?;
        let mut lines = head.split('\n');
        let digits = lines.next()?.strip_prefix("old ")?;
        let old: u64 = digits.parse().ok()?;
        // A sign or a leading zero would be a second spelling.
        if old.to_string() != digits {
            return None;
        }
        let proof: Vec<Hash> = lines.map(|line| Hash::parse_hash(line).ok()).collect::<Option<_>>()?;
        (proof.len() <= PROOF_LINES).then(|| Self { old, proof, note: note.to_owned() })
    }
}

impl fmt::Display for AddCheckpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "old {}", self.old)?;
        for hash in &self.proof {
            writeln!(f, "{hash}")?;
        }
        write!(f, "\n{}", self.note)
    }
}

/// Why a witness does not cosign.
#[derive(Debug, thiserror::Error)]
pub enum Declined {
    /// The request breaks the format.
    #[error("expected `old N` with N at most the checkpoint's size, proof lines, an empty line, and a checkpoint")]
    Malformed,
    /// The log is of no referee that this witness trusts.
    #[error("this witness does not know that origin")]
    UnknownOrigin,
    /// The referee's signature is missing or bad.
    #[error("the checkpoint is not signed by that origin's key")]
    BadSignature,
    /// The last cosigned checkpoint is not the one that the request takes it to be. This is its size.
    #[error("{0}")]
    Conflict(u64),
    /// The checkpoint does not extend the last.
    #[error("the proof does not show that the checkpoint extends the last one")]
    BadProof,
    /// The witness cannot read or write its record of what it has cosigned.
    #[error("the witness cannot use its folder: {0}")]
    Disk(#[from] io::Error),
}

/// A witness, which keeps each log's latest checkpoint in a file.
pub struct Witness {
    identity: WitnessKey,
    secret: SecretKey,
    /// Each referee's key, which it trusts for every log under that origin.
    trusted: BTreeMap<Origin, PublicKey>,
    checkpoints: PathBuf,
    locks: [Mutex<()>; LOCKS],
    _folder_lock: File,
}

impl Witness {
    /// Opens a witness's folder, making it and its key on first use. With no `name`, one is made from the key.
    pub fn open(folder: &Path, name: Option<Origin>, trusted: BTreeMap<Origin, PublicKey>) -> io::Result<Self> {
        let checkpoints = folder.join("checkpoints-v1");
        let key_path = folder.join("witness.key");
        std::fs::create_dir_all(&checkpoints)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock()
            .map_err(|_| io::Error::other("it is in use by another process; stop that one, or use another folder"))?;
        if !key_path.exists() {
            SecretKey::generate()?.save(&key_path).map_err(io::Error::other)?;
        }
        let secret = SecretKey::load(&key_path).map_err(io::Error::other)?;
        let identity =
            WitnessKey { name: name.unwrap_or_else(|| Origin::of_key(&secret.public())), key: secret.public() };
        Ok(Self {
            identity,
            secret,
            trusted,
            checkpoints,
            locks: std::array::from_fn(|_| Mutex::new(())),
            _folder_lock: lock,
        })
    }

    /// Its name and public key.
    pub fn key(&self) -> &WitnessKey {
        &self.identity
    }

    /// Answers a request at the Unix time `seconds` with a cosignature line, once the checkpoint is durable.
    pub fn add_checkpoint(&self, body: &[u8], seconds: u64) -> Result<String, Declined> {
        let AddCheckpoint { old, proof, note } = AddCheckpoint::parse(body).ok_or(Declined::Malformed)?;
        let key = self.trusted_key_for(&note).ok_or(Declined::UnknownOrigin)?;
        Checkpoint::unverified(&note).map_err(|_| Declined::Malformed)?;
        let new = Checkpoint::open(&note, key).map_err(|_| Declined::BadSignature)?;
        if old > new.size {
            return Err(Declined::Malformed);
        }

        let _turn = self.locks[usize::from(new.log.0[0]) % LOCKS].lock();
        let path = self.file_for(&new);
        let (size, root) = last_cosigned(&path, key)?;
        if old != size {
            return Err(Declined::Conflict(size));
        }
        let is_second_root = new.size == size && new.root != root;
        if is_second_root || !new.extends(size, root, &proof) {
            return Err(Declined::BadProof);
        }
        if new.size > size {
            files::replace(&path, note.as_bytes())?;
        }
        Ok(self.identity.cosign(&self.secret, &note, seconds))
    }

    /// The key of the referee that the first line of `note` names, if that referee is trusted.
    fn trusted_key_for(&self, note: &str) -> Option<&PublicKey> {
        let (origin, _log) = note.lines().next()?.rsplit_once('/')?;
        self.trusted.get(&origin.parse::<Origin>().ok()?)
    }

    /// Where the latest checkpoint of this log is kept. The origin is hashed, since it may not be fit for a file name.
    fn file_for(&self, checkpoint: &Checkpoint) -> PathBuf {
        let origin_hash = blake3::hash(checkpoint.origin.as_str().as_bytes()).to_hex();
        self.checkpoints.join(format!("{}-{:.16}", checkpoint.log, origin_hash.as_str()))
    }
}

/// The size and root of the checkpoint in `path`, or those of the empty tree if there is no such file.
fn last_cosigned(path: &Path, key: &PublicKey) -> io::Result<(u64, Hash)> {
    let note = match std::fs::read_to_string(path) {
        Ok(note) => note,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok((0, tlog_tiles::EMPTY_HASH)),
        Err(error) => return Err(error),
    };
    // A damaged file is an error. Taking it for a missing one would let the witness cosign a fork.
    let last =
        Checkpoint::open(&note, key).map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    Ok((last.size, last.root))
}
