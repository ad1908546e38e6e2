//! What a model is asked.

use serde::Serialize;

/// One turn of a conversation.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "role", content = "content", rename_all = "lowercase")]
pub enum Message {
    /// What is said to the model.
    User(String),
    /// What it said.
    Assistant(String),
}

/// Everything that decides an answer, but the model.
#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    /// The standing instructions.
    pub system: String,
    /// The conversation so far, ending with the user's turn.
    pub messages: Vec<Message>,
    /// The longest answer.
    pub max_tokens: u32,
}
