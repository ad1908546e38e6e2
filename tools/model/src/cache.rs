//! Answers on disk, one readable file for each model and prompt.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Prompt;

pub struct Entry {
    path: PathBuf,
    question: Value,
}

impl Entry {
    /// The endpoint is no part of the key, so a cache filled at one address serves at another, or with none running.
    pub fn new(folder: &Path, model: &str, prompt: &Prompt) -> Self {
        let question = json!({"model": model, "prompt": prompt});
        Self { path: folder.join(format!("{}.json", blake3::hash(question.to_string().as_bytes()))), question }
    }

    /// The answer, unless it is missing or damaged.
    pub fn read(&self) -> Option<String> {
        let kept: Value = serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()?;
        kept["answer"].as_str().filter(|_| kept["question"] == self.question).map(str::to_owned)
    }

    /// An answer that cannot be kept is still an answer, so this does not fail.
    pub fn write(&self, answer: &str) {
        let Some(folder) = self.path.parent() else { return };
        let _ = std::fs::create_dir_all(folder).and_then(|()| {
            let file = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(file.as_file(), &json!({"question": self.question, "answer": answer}))?;
            Ok(file.persist(&self.path)?)
        });
    }
}
