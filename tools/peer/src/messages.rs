//! What a challenger's message says.

use a2a::{A2AError, Message, PartContent, error_code};
use ledger::{Envelope, PublicKey};
use protocol::NAME_CHARACTERS;
use serde_json::Value;
use wording::quoted;

pub const MEDIA_TYPES: [&str; 2] = ["text/plain", "application/json"];
/// The longest `contextId`.
const CONTEXT_BYTES: usize = 256;

#[derive(Default)]
pub struct Said {
    /// From `data`, or from a text that has one among its words.
    pub key: Option<PublicKey>,
    pub name: Option<String>,
    /// A signed commit, for the referee.
    pub envelope: Option<Envelope>,
    pub approves: bool,
}

fn invalid(why: impl ToString) -> A2AError {
    A2AError::invalid_params(why.to_string())
}

impl Said {
    pub fn read(message: &Message) -> Result<Self, A2AError> {
        if message.parts.is_empty() || message.message_id.is_empty() {
            return Err(invalid("a message needs a messageId and at least one part"));
        }
        if message.context_id.as_ref().is_some_and(|context| context.len() > CONTEXT_BYTES) {
            return Err(invalid(format!("a contextId may have {CONTEXT_BYTES} bytes at most")));
        }
        let mut said = Self::default();
        for part in &message.parts {
            let kind =
                part.media_type.as_deref().and_then(|kind| kind.split(';').next()).filter(|kind| !kind.is_empty());
            match (
                &part.content,
                kind.is_none_or(|kind| MEDIA_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind.trim()))),
            ) {
                (PartContent::Text(text), true) => said.text(text)?,
                (PartContent::Raw(bytes), true) => said.text(&String::from_utf8_lossy(bytes))?,
                (PartContent::Data(data), true) => said.data(data)?,
                _ => {
                    let why = "this peer reads text/plain and application/json, and fetches no URL";
                    return Err(A2AError::new(error_code::CONTENT_TYPE_NOT_SUPPORTED, why));
                }
            }
        }
        Ok(said)
    }

    fn text(&mut self, text: &str) -> Result<(), A2AError> {
        match serde_json::from_str::<Value>(text) {
            Ok(json) if json.get("commit").is_some() => {
                self.envelope = Some(Envelope::parse(text.as_bytes()).map_err(invalid)?)
            }
            Ok(json) if json.is_object() => self.data(&json)?,
            _ => {
                let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
                self.key = self.key.or_else(|| words.find_map(|word| word.to_ascii_lowercase().parse().ok()));
                self.approves |= text.trim().trim_end_matches(['.', '!']).eq_ignore_ascii_case("approve");
            }
        }
        Ok(())
    }

    fn data(&mut self, data: &Value) -> Result<(), A2AError> {
        if data.get("commit").is_some() {
            return Err(invalid(
                "`data` turns integers into doubles, which breaks a signature; send the envelope as `text` or `raw`",
            ));
        }
        if let Some(key) = data["key"].as_str() {
            let parsed = key.trim().to_ascii_lowercase().parse();
            self.key = Some(parsed.map_err(|_| invalid(format!("the key {} is not 64 hex digits", quoted(key))))?);
        }
        if let Some(name) = data["name"].as_str().map(str::trim).filter(|name| !name.is_empty()) {
            self.name = Some(format!("{name:.NAME_CHARACTERS$}"));
        }
        self.approves |= data["approve"] == true;
        Ok(())
    }
}
