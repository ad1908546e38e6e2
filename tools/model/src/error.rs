//! The error that a caller sees.

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the model at {url} {problem}")]
pub struct Error {
    url: String,
    problem: String,
}

impl Error {
    /// `problem` completes a sentence that begins "the model at `url`".
    pub(crate) fn new(url: &str, problem: impl Into<String>) -> Self {
        Self { url: url.into(), problem: problem.into() }
    }
}
