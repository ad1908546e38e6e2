//! Which public keys a commit or a charter may name.

use ed25519_dalek::VerifyingKey;

use super::PublicKey;

impl PublicKey {
    /// The key as a point, unless it is off the curve or of small order.
    pub(crate) fn decode(&self) -> Option<VerifyingKey> {
        VerifyingKey::from_bytes(&self.0).ok().filter(|key| !key.is_weak())
    }

    /// Checks that some signature could be valid under this key.
    pub fn check_usable(&self) -> Result<(), String> {
        if self.decode().is_none() {
            return Err(format!(
                "{self} could never sign, being off the curve or of small order; use a real Ed25519 public key"
            ));
        }
        Ok(())
    }
}
