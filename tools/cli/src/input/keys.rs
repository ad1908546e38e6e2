//! Reading keys, which are given in an argument or in the file that it names.

use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use client::keys::{self, OpenSshKey, is_openssh_line};
use ledger::{PublicKey, SecretKey, WitnessKey};
use wording::{printable, quoted};

use super::files::source;
use crate::outcome::usage;

pub fn secret_key(path: &Path) -> Result<SecretKey> {
    keys::load_key(path, &ask_passphrase).map_err(usage)
}

pub fn secret_keys(paths: &[PathBuf]) -> Result<Vec<SecretKey>> {
    paths.iter().map(|path| secret_key(path)).collect()
}

/// A referee's own key, which no agent can stand in for.
pub fn referee_key(path: &Path) -> Result<SecretKey> {
    Ok(keys::load_key_into_memory(path, &ask_passphrase)?)
}

fn ask_passphrase(path: &Path) -> Result<String, String> {
    rpassword::prompt_password(format!("Passphrase for {}: ", printable(&path.to_string_lossy())))
        .map_err(|_| "it is encrypted, and there is no terminal at which to ask; `ssh-add` it first".into())
}

/// A public key: in hex, as a C2SP verifier key or an OpenSSH line, or as a file that holds one of those, a key pair,
/// or a referee's identity.
pub fn public_key(given: &str) -> Result<PublicKey> {
    if let Some(key) = parse_public_key(given) {
        return Ok(key);
    }
    if is_openssh_line(given) {
        return Ok(given.parse::<OpenSshKey>().map_err(|why| usage(format!("{}: {why}", quoted(given))))?.key);
    }
    if !Path::new(given).exists() {
        return Err(usage(format!("{} is neither a public key of 64 hex digits nor a file", quoted(given))));
    }
    let file = source(Path::new(given))?;
    let in_file = |why| usage(format!("{given}: {why}"));
    if file.text().trim_start().starts_with("-----BEGIN") {
        return keys::public_half(file.text()).map_err(in_file);
    }
    if is_openssh_line(file.text()) {
        return Ok(file.text().parse::<OpenSshKey>().map_err(in_file)?.key);
    }
    // A key pair and a referee's identity are both JSON objects with this member.
    let json: serde_json::Value = serde_json::from_str(file.text()).unwrap_or_default();
    let text = json["public_key"].as_str().unwrap_or(file.text());
    parse_public_key(text)
        .ok_or_else(|| usage(format!("{given} holds no public key; give a .pub file, or the 64 hex digits")))
}

fn parse_public_key(text: &str) -> Option<PublicKey> {
    let text = text.trim();
    parse_verifier_key(text).or_else(|| text.to_ascii_lowercase().parse().ok())
}

/// A verifier key is written `NAME+HASH+BASE64`. The last part holds one byte for the algorithm, and then the key.
fn parse_verifier_key(text: &str) -> Option<PublicKey> {
    let encoded = text.splitn(3, '+').nth(2)?;
    let decoded = BASE64_STANDARD.decode(encoded).ok()?;
    let (_algorithm, key) = decoded.split_first()?;
    Some(PublicKey(key.try_into().ok()?))
}

/// A witness's verifier key, or a file that holds one.
pub fn witness_key(given: &str) -> Result<WitnessKey> {
    let path = Path::new(given);
    let text = if path.is_file() { source(path)?.text().to_owned() } else { given.to_owned() };
    text.parse().map_err(|why| usage(format!("{}: {why}", quoted(given))))
}
