//! Private keys and their files.

use std::io::{self, Read};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use contract_lang::Source;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::files;
use crate::format::{PublicKey, Rejection, Signature, ids};

const KEY_FILE_VERSION: u64 = 1;
/// No more than this is read, in case the path names some large file by mistake.
const KEY_FILE_BYTES: u64 = 16 * 1024;

/// An Ed25519 private key. It is in memory, unless it is [held elsewhere](Self::held_elsewhere).
#[derive(Clone)]
pub struct SecretKey {
    public: PublicKey,
    holder: Holder,
}

/// Has a message signed, or says why it was not.
type SignElsewhere = dyn Fn(&[u8]) -> Result<Signature, String> + Send + Sync + RefUnwindSafe;

#[derive(Clone)]
enum Holder {
    Memory(Box<SigningKey>),
    Elsewhere(Arc<SignElsewhere>),
}

/// A key file cannot be read or written. It never shows the file's content.
#[derive(Debug, thiserror::Error)]
#[error("key file {}: {problem}", path.display())]
pub struct KeyFileError {
    path: PathBuf,
    problem: String,
}

impl KeyFileError {
    fn new(path: &Path, problem: impl ToString) -> Self {
        Self { path: path.into(), problem: problem.to_string() }
    }
}

impl SecretKey {
    /// A new key, from the operating system's randomness.
    pub fn generate() -> io::Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self::from_seed(seed))
    }

    /// The key of an RFC 8032 seed.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        let key = SigningKey::from_bytes(&seed);
        Self { public: PublicKey(key.verifying_key().to_bytes()), holder: Holder::Memory(Box::new(key)) }
    }

    /// The key `public`, for which something else signs, such as an ssh-agent. That can fail, so use [`Self::try_sign`].
    /// Such a key cannot be saved, and cannot be a referee's own.
    pub fn held_elsewhere(
        public: PublicKey,
        sign: impl Fn(&[u8]) -> Result<Signature, String> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self { public, holder: Holder::Elsewhere(Arc::new(sign)) }
    }

    fn seed(&self) -> Option<&[u8; 32]> {
        match &self.holder {
            Holder::Memory(key) => Some(key.as_bytes()),
            Holder::Elsewhere(_) => None,
        }
    }

    /// A key that anyone who knows `phrase` can make again. For tests and simulations only.
    pub fn insecure(phrase: &str) -> Self {
        Self::from_seed(*blake3::hash(phrase.as_bytes()).as_bytes())
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        self.public
    }

    /// Signs `message`. If a key that is held elsewhere fails to, the result is a signature that no check accepts.
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.try_sign(message).unwrap_or(Signature([0; 64]))
    }

    /// Signs `message`. Only a key that is held elsewhere can fail to.
    pub fn try_sign(&self, message: &[u8]) -> Result<Signature, Rejection> {
        let why = match &self.holder {
            Holder::Memory(key) => return Ok(Signature(key.sign(message).to_bytes())),
            Holder::Elsewhere(sign) => match sign(message) {
                Ok(signature) if self.public.verifies(message, &signature) => return Ok(signature),
                Ok(_) => "whatever holds it gave a signature that is not valid".to_owned(),
                Err(why) => why,
            },
        };
        Err(Rejection::malformed(format!("the key {:.16}…", self.public.to_string()), why))
    }

    /// A secret for the purpose that `context` names. It reveals nothing of this key.
    #[expect(clippy::expect_used, reason = "a seal under any other secret could be forged, or would never match")]
    pub(crate) fn derive_secret(&self, context: &str) -> [u8; 32] {
        blake3::derive_key(context, self.seed().expect("a referee's own key must be in memory"))
    }

    /// Writes a new key file of mode 0600. It never replaces a file.
    pub fn save(&self, path: &Path) -> Result<(), KeyFileError> {
        let seed =
            self.seed().ok_or_else(|| KeyFileError::new(path, "the key is held elsewhere, and cannot be saved"))?;
        let content = json!({
            "version": KEY_FILE_VERSION,
            "public_key": self.public(),
            "secret_key": hex::encode(seed),
        });
        files::create_private(path, format!("{content:#}\n").as_bytes()).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                KeyFileError::new(path, "it exists, and a key is never overwritten; choose another name")
            }
            _ => KeyFileError::new(path, error),
        })
    }

    /// Reads a key file.
    pub fn load(path: &Path) -> Result<Self, KeyFileError> {
        let unreadable = |error: io::Error| KeyFileError::new(path, error);
        let file = std::fs::File::open(path).map_err(unreadable)?;
        let mut bytes = Vec::new();
        file.take(KEY_FILE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        Self::parse(Source::decode("", &bytes).text()).map_err(|problem| KeyFileError::new(path, problem))
    }

    /// Reads a key file, which is first made if there is none. Processes that do this at once get the same key.
    pub fn load_or_create(path: &Path) -> Result<Self, KeyFileError> {
        if !path.exists() {
            let key = Self::generate().map_err(|error| KeyFileError::new(path, error))?;
            // If the file is there after a failure, another process has just made it, and its key is the one to use.
            if let Err(error) = key.save(path)
                && !path.exists()
            {
                return Err(error);
            }
        }
        Self::load(path)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let content: Value = serde_json::from_str(text).unwrap_or_default();
        let field = |name: &str| content[name].as_str().map(str::to_ascii_lowercase);
        if let Some(version) = content["version"].as_u64().filter(|version| *version != KEY_FILE_VERSION) {
            return Err(format!("its format is version {version}, and this release reads {KEY_FILE_VERSION}; upgrade"));
        }
        let seed = field("secret_key").and_then(|digits| ids::decode(&digits, "a private key").ok());
        let key = match seed {
            Some(seed) if content["version"] == KEY_FILE_VERSION => Self::from_seed(seed),
            _ => return Err("it holds no private key; give a .key file that `contract keygen` made".into()),
        };
        if field("public_key") != Some(key.public().to_string()) {
            return Err("its two keys do not belong together, so it is damaged; restore it from a backup".into());
        }
        Ok(key)
    }
}

impl std::fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SecretKey(for {})", self.public())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_file_is_private_and_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.key");
        let key = SecretKey::generate().unwrap();
        key.save(&path).unwrap();
        assert!(SecretKey::insecure("other").save(&path).unwrap_err().to_string().contains("never overwritten"));
        assert_eq!(SecretKey::load(&path).unwrap().public(), key.public());
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);

        let text = std::fs::read_to_string(&path).unwrap();
        let newer = text.replace("\"version\": 1", "\"version\": 2");
        assert!(SecretKey::parse(&newer).unwrap_err().contains("upgrade"));
        let damaged = text.replace(&key.public().to_string(), &"0".repeat(64));
        assert!(SecretKey::parse(&damaged).unwrap_err().contains("damaged"));
    }
}
