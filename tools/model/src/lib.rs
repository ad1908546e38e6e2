//! One small client for language models: any OpenAI-compatible or Anthropic endpoint, with tools, a timeout, retries, and a
//! cache on disk by prompt. What a model says is untrusted text.

mod answer;
mod api;
mod cache;
mod complaint;
mod endpoint;
mod error;
mod model;
mod prompt;
mod settings;
mod tools;

pub use api::Api;
pub use error::Error;
pub use model::Model;
pub use prompt::{Message, Prompt};
pub use settings::Settings;
pub use tools::{Call, Reply, Tool};
