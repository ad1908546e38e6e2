//! Signing with a key in an ssh-agent, by the two requests of its protocol that list keys and sign.
//!
//! The crates for this protocol would bring RSA and a second Ed25519 library into the build.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ledger::{PublicKey, SecretKey, Signature};

const LIST_KEYS: u8 = 11;
const KEYS: u8 = 12;
const SIGN: u8 = 13;
const SIGNATURE: u8 = 14;
/// OpenSSH's own agent takes no longer message.
const MOST_BYTES: usize = 256 * 1024;
const LISTING_PATIENCE: Duration = Duration::from_secs(5);
/// An agent may ask its owner before it signs.
const SIGNING_PATIENCE: Duration = Duration::from_secs(120);

/// The key `public`, which the agent at `SSH_AUTH_SOCK` must have.
pub fn key(public: PublicKey) -> Result<SecretKey, String> {
    let socket = std::env::var_os("SSH_AUTH_SOCK").filter(|path| !path.is_empty());
    let socket = PathBuf::from(socket.ok_or("no ssh-agent is named in SSH_AUTH_SOCK")?);
    let blob = [with_length(b"ssh-ed25519"), with_length(&public.0)].concat();
    let listed = ask(&socket, &[LIST_KEYS], LISTING_PATIENCE)?;
    if listed.first() != Some(&KEYS) || !listed.windows(blob.len()).any(|part| part == blob) {
        return Err("the ssh-agent does not have the key".into());
    }
    Ok(SecretKey::held_elsewhere(public, move |message| sign(&socket, &blob, message)))
}

fn sign(socket: &Path, key_blob: &[u8], message: &[u8]) -> Result<Signature, String> {
    let no_flags = [0; 4];
    let request = [&[SIGN][..], &with_length(key_blob), &with_length(message), &no_flags].concat();
    match ask(socket, &request, SIGNING_PATIENCE)?.split_first() {
        // The answer ends with the signature, after the name of its type.
        Some((&SIGNATURE, rest)) if let Some(signature) = rest.last_chunk() => Ok(Signature(*signature)),
        _ => Err("the ssh-agent refused to sign; check with `ssh-add -l` that it has the key and is not locked".into()),
    }
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn ask(socket: &Path, request: &[u8], patience: Duration) -> Result<Vec<u8>, String> {
    let exchange = || -> std::io::Result<Vec<u8>> {
        let mut stream = UnixStream::connect(socket)?;
        stream.set_read_timeout(Some(patience))?;
        stream.write_all(&with_length(request))?;
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let mut answer = vec![0; MOST_BYTES.min(u32::from_be_bytes(length) as usize)];
        stream.read_exact(&mut answer)?;
        Ok(answer)
    };
    exchange().map_err(|error| format!("the ssh-agent at {} does not answer ({error})", socket.display()))
}
