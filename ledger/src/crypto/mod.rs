//! Private keys, signing, and signature checks.

mod backend;
mod keys;
mod prepared;
mod signing;
mod verified;
mod verifier;

pub use backend::signature_backend;
pub use keys::{KeyFileError, SecretKey};
pub use verified::{Verified, VerifiedDecline};
pub use verifier::Verifier;
