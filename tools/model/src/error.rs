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
        // A query may hold a key.
        let url = url.split_once('?').map_or(url, |(before, _)| before);
        Self { url: url.into(), problem: problem.into() }
    }
}
