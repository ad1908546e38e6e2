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

const PROOF_LINES: usize = 63;
/// Logs whose ids differ in these first bits do not wait for each other.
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
        let old = digits.parse().ok().filter(|old: &u64| old.to_string() == digits)?;
        let proof: Vec<Hash> = lines.map(|line| Hash::parse_hash(line).ok()).collect::<Option<_>>()?;
        (proof.len() <= PROOF_LINES).then(|| Self { old, proof, note: note.to_owned() })
    }
}

impl fmt::Display for AddCheckpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "old {}", self.old)?;
        self.proof.iter().try_for_each(|hash| writeln!(f, "{hash}"))?;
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
    /// The witness cannot keep its word.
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
        let (checkpoints, key_path) = (folder.join("checkpoints-v1"), folder.join("witness.key"));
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
        let origin = note.lines().next().and_then(|line| line.rsplit_once('/')?.0.parse().ok());
        let key = origin.and_then(|origin: Origin| self.trusted.get(&origin)).ok_or(Declined::UnknownOrigin)?;
        Checkpoint::unverified(&note).map_err(|_| Declined::Malformed)?;
        let new = Checkpoint::open(&note, key).map_err(|_| Declined::BadSignature)?;
        if old > new.size {
            return Err(Declined::Malformed);
        }

        let _alone = self.locks[usize::from(new.log.0[0]) % LOCKS].lock();
        let path = self.checkpoints.join(format!(
            "{}-{:.16}",
            new.log,
            blake3::hash(new.origin.to_string().as_bytes()).to_hex().as_str()
        ));
        let (size, root) = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => (0, tlog_tiles::EMPTY_HASH),
            // A record that cannot be believed is never taken for no record: that would let the log fork.
            kept => Checkpoint::open(&kept?, key)
                .map(|last| (last.size, last.root))
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?,
        };
        if old != size || (new.size == size && new.root != root) {
            return Err(Declined::Conflict(size));
        }
        if !new.extends(size, root, &proof) {
            return Err(Declined::BadProof);
        }
        if new.size > size {
            files::replace(&path, note.as_bytes())?;
        }
        Ok(self.identity.cosign(&self.secret, &note, seconds))
    }
}
