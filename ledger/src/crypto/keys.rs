//! Private keys and their files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use contract_lang::Source;
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::files;
use crate::format::{PublicKey, Signature, ids};

const KEY_FILE_VERSION: u64 = 1;
/// No more than this is read, in case the path names some large file by mistake.
const KEY_FILE_BYTES: u64 = 16 * 1024;

/// An Ed25519 private key.
#[derive(Clone)]
pub struct SecretKey(SigningKey);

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
        Self(SigningKey::from_bytes(&seed))
    }

    /// A key that anyone who knows `phrase` can make again. For tests and simulations only.
    pub fn insecure(phrase: &str) -> Self {
        Self::from_seed(*blake3::hash(phrase.as_bytes()).as_bytes())
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// Signs `message`.
    pub fn sign(&self, message: &[u8]) -> Signature {
        Signature(self.0.sign(message).to_bytes())
    }

    /// A secret for the purpose that `context` names. It reveals nothing of this key.
    pub(crate) fn derive_secret(&self, context: &str) -> [u8; 32] {
        blake3::derive_key(context, self.0.as_bytes())
    }

    /// Writes a new key file of mode 0600. It never replaces a file.
    pub fn save(&self, path: &Path) -> Result<(), KeyFileError> {
        let content = json!({
            "version": KEY_FILE_VERSION,
            "public_key": self.public(),
            "secret_key": hex::encode(self.0.as_bytes()),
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
