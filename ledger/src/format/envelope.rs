//! Envelopes, which carry a commit and its signatures.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;
use serde_json::Value;

use super::json::Object;
use super::{Commit, PublicKey, Rejection, Signature, json, limits};

/// A commit with signatures that nobody has checked yet. With none, it is a draft.
#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    /// The commit.
    pub commit: Commit,
    /// Its signatures.
    pub signatures: BTreeMap<PublicKey, Signature>,
}

impl Envelope {
    /// Reads a request's body.
    pub fn parse(body: &[u8]) -> Result<Self, Rejection> {
        let envelope = Self::from_json(json::parse_body(body)?)?;
        envelope.check_count()?;
        Ok(envelope)
    }

    /// Reads an envelope that may have no signatures yet.
    pub fn from_json(value: Value) -> Result<Self, Rejection> {
        Self::take_from(&mut Object::new("body", value)?.only(&["commit", "signatures"])?)
    }

    /// Takes the members `commit` and `signatures` out of a body or an entry.
    pub(crate) fn take_from(object: &mut Object) -> Result<Self, Rejection> {
        let members = object.object("signatures")?.into_members();
        Rejection::unless_within(members.len(), limits::SIGNATURES, "signatures in an envelope")?;
        let fault = |error| Rejection::malformed("signatures", error);
        let mut signatures = BTreeMap::new();
        for (key, signature) in &members {
            let signature = signature.as_str().ok_or_else(|| json::wrong_type("signatures", "a string", signature))?;
            signatures.insert(key.parse().map_err(fault)?, signature.parse().map_err(fault)?);
        }
        let commit = Commit::from_json(object.object("commit")?)?;
        Ok(Self { commit, signatures })
    }

    /// Checks that there is at least one signature, and no more than the limit.
    pub(crate) fn check_count(&self) -> Result<(), Rejection> {
        if self.signatures.is_empty() {
            return Err(Rejection::malformed("signatures", "an envelope needs at least one signature"));
        }
        Rejection::unless_within(self.signatures.len(), limits::SIGNATURES, "signatures in an envelope")
    }

    /// Its one key and that key's signature, if it has the shape of a decline. The signature is not checked.
    pub fn decliner(&self) -> Result<(PublicKey, Signature), Rejection> {
        match self.signatures.first_key_value() {
            Some((key, signature)) if self.signatures.len() == 1 => Ok((*key, *signature)),
            _ => Err(Rejection::malformed("signatures", "a decline has exactly one signature; send one for each key")),
        }
    }

    /// Its RFC 8785 form: the body of a request.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = [b"{\"commit\":", self.commit.canonical()].concat();
        self.write_signatures(&mut out);
        out.push(b'}');
        out
    }

    /// Appends the `signatures` member. Hex needs no escapes, and sorts as its bytes do.
    pub(crate) fn write_signatures(&self, out: &mut Vec<u8>) {
        out.extend(b",\"signatures\":{");
        for (index, (key, signature)) in self.signatures.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            // Writing to memory cannot fail.
            let _ = write!(out, "\"{key}\":\"{signature}\"");
        }
        out.push(b'}');
    }
}
