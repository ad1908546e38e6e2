//! The keys that people have: Countersign's own key files, OpenSSH's Ed25519 keys, and those in an ssh-agent.

mod agent;
mod openssh;

use std::path::Path;

use contract_lang::Source;
use ledger::{PublicKey, SecretKey};
pub use openssh::{OpenSshKey, is_openssh_line};

/// No more than this is read, in case the path names some large file by mistake.
const KEY_FILE_BYTES: u64 = 64 * 1024;

/// A key file cannot be used. It never shows the file's content.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct KeyError(String);

/// Asks for the passphrase of an encrypted key file.
pub type AskPassphrase<'a> = &'a dyn Fn(&Path) -> Result<String, String>;

/// What a key file holds.
enum Contents {
    /// It is in Countersign's own format, or in none.
    Other,
    OpenSsh(Box<ssh_key::PrivateKey>, PublicKey),
    Public(PublicKey),
}

fn fault(path: &Path, why: impl std::fmt::Display) -> KeyError {
    KeyError(format!("key file {}: {why}", path.display()))
}

fn read(path: &Path) -> Result<Contents, KeyError> {
    use std::io::Read;

    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(|error| fault(path, error))?;
    file.take(KEY_FILE_BYTES).read_to_end(&mut bytes).map_err(|error| fault(path, error))?;
    let source = Source::decode("", &bytes);
    let text = source.text().trim();
    if text.starts_with("-----BEGIN") {
        let (private, public) = openssh::private_key(text).map_err(|why| fault(path, why))?;
        return Ok(Contents::OpenSsh(Box::new(private), public));
    }
    if is_openssh_line(text) {
        return Ok(Contents::Public(text.parse::<OpenSshKey>().map_err(|why| fault(path, why))?.key));
    }
    Ok(text.to_ascii_lowercase().parse().map_or(Contents::Other, Contents::Public))
}

/// The key to sign with that the file at `path` stands for.
///
/// That is a `.key` file, an OpenSSH private key, or the public half of a key in the ssh-agent at `SSH_AUTH_SOCK`. For
/// an encrypted file the agent signs if it has the key, and otherwise `ask` is called.
pub fn load_key(path: &Path, ask: AskPassphrase<'_>) -> Result<SecretKey, KeyError> {
    match read(path)? {
        Contents::Public(public) => agent::key(public).map_err(|why| {
            fault(path, format!("it holds no private key, and {why}; give the private key's file, or `ssh-add` that"))
        }),
        Contents::OpenSsh(private, public)
            if private.is_encrypted()
                && let Ok(key) = agent::key(public) =>
        {
            Ok(key)
        }
        contents => secret_key(contents, path, ask),
    }
}

/// The same, but no agent is used.
pub fn load_key_into_memory(path: &Path, ask: AskPassphrase<'_>) -> Result<SecretKey, KeyError> {
    secret_key(read(path)?, path, ask)
}

/// The private key among the `contents` of the file at `path`.
fn secret_key(contents: Contents, path: &Path, ask: AskPassphrase<'_>) -> Result<SecretKey, KeyError> {
    match contents {
        Contents::OpenSsh(private, _) => openssh::secret_key(&private, || ask(path)).map_err(|why| fault(path, why)),
        _ => SecretKey::load(path).map_err(|error| KeyError(error.to_string())),
    }
}

/// The public half of the OpenSSH private key `text`. It needs no passphrase.
pub fn public_half(text: &str) -> Result<PublicKey, String> {
    openssh::private_key(text).map(|(_, public)| public)
}
