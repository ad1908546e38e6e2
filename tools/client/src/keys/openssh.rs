//! OpenSSH's forms of an Ed25519 key.

use std::str::FromStr;

use ledger::{PublicKey, SecretKey};
use ssh_key::PrivateKey;
use wording::quoted;

const ED25519: &str = "ssh-ed25519";
/// What the names of OpenSSH's types of key start with.
const TYPE_PREFIXES: [&str; 3] = ["ssh-", "ecdsa-", "sk-"];
/// No key file asks for more rounds of its key derivation than this, which take a minute.
const MOST_ROUNDS: u32 = 10_000;

/// A line of a `.pub` file or of `authorized_keys`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenSshKey {
    /// The key.
    pub key: PublicKey,
    /// The text after it, such as `ann@laptop`.
    pub comment: String,
}

/// The words of a line. The quoted text in an option can have spaces, and stays within its word.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut previous = ' ';
    let ends_word = move |character: char| {
        is_quoted ^= character == '"' && previous != '\\';
        previous = character;
        character.is_whitespace() && !is_quoted
    };
    line.split(ends_word).filter(|word| !word.is_empty())
}

fn is_type(word: &str) -> bool {
    TYPE_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// Whether `line` is meant as an OpenSSH public key, of whatever type.
pub fn is_openssh_line(line: &str) -> bool {
    let words: Vec<&str> = words(line).take(3).collect();
    // Each key's base64 starts with the zeros of a length.
    words.windows(2).any(|pair| is_type(pair[0]) && pair[1].starts_with("AAAA"))
}

fn other_type(name: &str) -> String {
    format!(
        "it is of the type {}, and only Ed25519 keys can sign here; make one with `ssh-keygen -t ed25519`",
        quoted(name)
    )
}

impl FromStr for OpenSshKey {
    type Err = String;

    /// Options in front of the key are passed over, since they are about logging in.
    fn from_str(line: &str) -> Result<Self, String> {
        if line.trim().lines().count() > 1 {
            return Err("it has several lines, and one key is needed here".into());
        }
        let mut words = words(line).peekable();
        let options = words.next_if(|word| !is_type(word)).unwrap_or_default();
        if options.split(',').any(|option| option.eq_ignore_ascii_case("cert-authority")) {
            return Err("it is a certificate authority, and no person's key; give the key itself".into());
        }
        let (Some(kind), Some(encoded)) = (words.next(), words.next()) else {
            return Err("it is no OpenSSH public key; copy the whole line from the .pub file".into());
        };
        if kind != ED25519 {
            return Err(other_type(kind));
        }
        let parsed = ssh_key::PublicKey::from_openssh(&format!("{kind} {encoded}")).ok();
        let key = parsed.and_then(|parsed| parsed.key_data().ed25519().map(|key| PublicKey(key.0)));
        let key = key.ok_or("its key is damaged or cut short; copy the whole line again")?;
        Ok(Self { key, comment: words.collect::<Vec<_>>().join(" ") })
    }
}

/// The private key in the file `text`, which may still be encrypted, and its public half.
pub fn private_key(text: &str) -> Result<(PrivateKey, PublicKey), String> {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if lines.first() != Some(&"-----BEGIN OPENSSH PRIVATE KEY-----") {
        return Err("it is not in OpenSSH's format; give an Ed25519 key that `ssh-keygen -t ed25519` made".into());
    }
    let private = PrivateKey::from_openssh(lines.join("\n"));
    let private = private.map_err(|error| format!("it is damaged, or no Ed25519 key ({error})"))?;
    let public = private.public_key().key_data().ed25519().map(|key| PublicKey(key.0));
    let public = public.ok_or_else(|| other_type(private.algorithm().as_str()))?;
    Ok((private, public))
}

/// The key in `private`, which is first decrypted with the `passphrase` if it has to be.
pub fn secret_key(
    private: &PrivateKey,
    passphrase: impl FnOnce() -> Result<String, String>,
) -> Result<SecretKey, String> {
    if matches!(private.kdf(), ssh_key::Kdf::Bcrypt { rounds, .. } if *rounds > MOST_ROUNDS) {
        return Err(format!("its passphrase takes over {MOST_ROUNDS} rounds; `ssh-add` it instead"));
    }
    let decrypted = if private.is_encrypted() {
        &private.decrypt(passphrase()?).map_err(|_| "the passphrase is wrong")?
    } else {
        private
    };
    let pair = decrypted.key_data().ed25519().ok_or("it is no Ed25519 key")?;
    let key = SecretKey::from_seed(pair.private.to_bytes());
    if key.public().0 != pair.public.0 {
        return Err("its two keys do not belong together, so it is damaged; restore it from a backup".into());
    }
    Ok(key)
}
