//! Why a game cannot do what a commit asks.

use std::fmt;

/// Why a game cannot do what a commit asks. It is displayed as the cause, followed by the advice.
pub(crate) struct Objection {
    /// What is wrong. Everyone who watches a disputed move is shown this.
    pub cause: String,
    /// What to do about it. This is only for whoever sent the commit.
    advice: Option<String>,
}

impl Objection {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), advice: None }
    }

    pub fn with_advice(cause: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { cause: cause.into(), advice: Some(advice.into()) }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.advice {
            Some(advice) => write!(f, "{}; {advice}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}
