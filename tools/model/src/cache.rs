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

    /// Keeps `answer`, and gives the one that is kept: of two askers at once the first wins, so that both go on as a
    /// later one will. An answer that cannot be kept is still an answer, so this does not fail.
    pub fn keep(&self, answer: String) -> String {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let _ = std::fs::create_dir_all(folder).and_then(|()| {
            let file = tempfile::NamedTempFile::new_in(folder)?;
            serde_json::to_writer_pretty(file.as_file(), &json!({"question": self.question, "answer": answer}))?;
            match file.persist_noclobber(&self.path) {
                Err(taken) if self.read().is_none() => Ok(taken.file.persist(&self.path).map(drop)?),
                _ => Ok(()),
            }
        });
        self.read().unwrap_or(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_answer_stands_unless_it_is_damaged() {
        let (folder, prompt) =
            (tempfile::tempdir().unwrap(), Prompt { system: "s".into(), messages: Vec::new(), max_tokens: 1 });
        let entry = Entry::new(folder.path(), "m", &prompt);
        assert_eq!(["first", "second"].map(|answer| entry.keep(answer.into())), ["first", "first"]);
        std::fs::write(&entry.path, "{").unwrap();
        assert_eq!((entry.keep("third".into()), entry.read()), ("third".into(), Some("third".into())));
    }
}
