//! Answers on disk, one readable file for each model and prompt.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Prompt;
use crate::answer::without_thoughts;

/// The place in the cache for one model's answer to one prompt.
pub struct Entry {
    path: PathBuf,
    question: Value,
}

impl Entry {
    /// The endpoint is no part of the key, so a cache filled at one address serves at another, or with none running.
    pub fn new(folder: &Path, model: &str, prompt: &Prompt) -> Self {
        let question = json!({"model": model, "prompt": prompt});
        let key = blake3::hash(question.to_string().as_bytes());
        Self { path: folder.join(format!("{key}.json")), question }
    }

    /// The answer, unless it is missing or damaged, or says nothing.
    pub fn read(&self) -> Option<String> {
        let kept: Value = serde_json::from_slice(&std::fs::read(&self.path).ok()?).ok()?;
        if kept["question"] != self.question {
            return None;
        }
        kept["answer"].as_str().filter(|answer| !without_thoughts(answer).trim().is_empty()).map(str::to_owned)
    }

    /// Keeps `answer`, and returns the answer that the cache then holds.
    ///
    /// If two callers ask at once, the first answer is kept and both get it, so that a later run from the cache goes the
    /// same way as this one.
    pub fn keep(&self, answer: String) -> String {
        // An answer is still of use if it cannot be written, so a failure here is ignored.
        let _ = self.write(&answer);
        self.read().unwrap_or(answer)
    }

    /// Writes the file whole. It replaces a damaged file, but not a sound one.
    fn write(&self, answer: &str) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        serde_json::to_writer_pretty(file.as_file(), &json!({"question": self.question, "answer": answer}))?;
        if let Err(taken) = file.persist_noclobber(&self.path)
            && self.read().is_none()
        {
            taken.file.persist(&self.path)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_answer_stands_unless_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let prompt = Prompt { system: "s".into(), messages: Vec::new(), max_tokens: 1 };
        let entry = Entry::new(folder.path(), "m", &prompt);
        entry.keep("<think>I wonder".into());
        assert_eq!(entry.keep("first".into()), "first");
        assert_eq!(entry.keep("second".into()), "first");
        std::fs::write(&entry.path, "{").unwrap();
        assert_eq!(entry.keep("third".into()), "third");
        assert_eq!(entry.read().as_deref(), Some("third"));
    }
}
