//! The story that the demonstration tells as it goes.

use crate::terminal::bold;

#[derive(Clone, Copy)]
pub struct Narrator {
    /// With `--json`, only the final document is printed.
    pub silent: bool,
}

impl Narrator {
    pub fn tell(self, line: impl std::fmt::Display) {
        if !self.silent {
            say!("{line}");
        }
    }

    pub fn heading(self, text: &str) {
        self.tell(format!("\n{}", bold(text)));
    }
}
