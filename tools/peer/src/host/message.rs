//! What a challenger's message says.

use a2a::{A2AError, Message, Part, PartContent, error_code};
use contract_lang::Verbatim;
use ledger::{Envelope, PublicKey};
use protocol::NAME_CHARACTERS;
use serde_json::Value;
use wording::quoted;

/// The media types of the parts that a host reads.
pub const MEDIA_TYPES: [&str; 2] = ["text/plain", "application/json"];
/// The longest `contextId`.
const CONTEXT_BYTES: usize = 256;

/// All that the parts of a message say.
#[derive(Default)]
pub struct Contents {
    /// The challenger's key. It comes from a data part, or from a text that has one among its words.
    pub key: Option<PublicKey>,
    /// What the challenger wants to be called.
    pub name: Option<String>,
    /// A signed commit, for the referee.
    pub envelope: Option<Envelope>,
    /// Whether the challenger approves the PGN of the finished game.
    pub approves: bool,
}

fn invalid(why: impl ToString) -> A2AError {
    A2AError::invalid_params(why.to_string())
}

/// A part that names no media type is taken to be readable.
fn has_readable_type(part: &Part) -> bool {
    let declared = part.media_type.as_deref().unwrap_or_default();
    let without_parameters = declared.split(';').next().unwrap_or_default();
    without_parameters.is_empty()
        || MEDIA_TYPES.iter().any(|known| known.eq_ignore_ascii_case(without_parameters.trim()))
}

impl Contents {
    pub fn read(message: &Message) -> Result<Self, A2AError> {
        if message.parts.is_empty() || message.message_id.is_empty() {
            return Err(invalid("a message needs a messageId and at least one part"));
        }
        if message.context_id.as_ref().is_some_and(|context| context.len() > CONTEXT_BYTES) {
            return Err(invalid(format!("a contextId may have {CONTEXT_BYTES} bytes at most")));
        }
        let mut contents = Self::default();
        for part in &message.parts {
            let is_readable = has_readable_type(part);
            match &part.content {
                PartContent::Text(text) if is_readable => contents.read_text(text)?,
                PartContent::Raw(bytes) if is_readable => contents.read_text(&String::from_utf8_lossy(bytes))?,
                PartContent::Data(data) if is_readable => contents.read_data(data)?,
                _ => {
                    let why = "this peer reads text/plain and application/json, and fetches no URL";
                    return Err(A2AError::new(error_code::CONTENT_TYPE_NOT_SUPPORTED, why));
                }
            }
        }
        Ok(contents)
    }

    /// A text may be an envelope, the JSON of a data part, or plain words.
    fn read_text(&mut self, text: &str) -> Result<(), A2AError> {
        match serde_json::from_str(text) {
            Ok(Verbatim(json)) if json.get("commit").is_some() => {
                self.envelope = Some(Envelope::parse(text.as_bytes()).map_err(invalid)?);
            }
            Ok(Verbatim(json)) if json.is_object() => self.read_data(&json)?,
            _ => self.read_words(text),
        }
        Ok(())
    }

    fn read_words(&mut self, text: &str) {
        if self.key.is_none() {
            let mut words = text.split(|character: char| !character.is_ascii_alphanumeric());
            self.key = words.find_map(|word| word.to_ascii_lowercase().parse().ok());
        }
        if text.trim().trim_end_matches(['.', '!']).eq_ignore_ascii_case("approve") {
            self.approves = true;
        }
    }

    fn read_data(&mut self, data: &Value) -> Result<(), A2AError> {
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
        if data["approve"] == true {
            self.approves = true;
        }
        Ok(())
    }
}
