//! Text files as people save them.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::Span;

/// A named text, with `\n` for every line end and no byte order mark.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Wraps text that is already decoded.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        // Some editors start a file with a byte order mark, and some old ones end it with Ctrl-Z.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
        Self { name: name.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// Decodes UTF-8 or UTF-16, and takes anything else for Windows-1252.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Self {
        let encoding = match (Encoding::for_bom(bytes), bytes) {
            (Some((marked, _)), _) => marked,
            // Without a mark, UTF-16 shows in the zero byte that goes with each ASCII character.
            (None, [1..=255, 0, 1..=255, 0, ..]) => UTF_16LE,
            (None, [0, 1..=255, 0, 1..=255, ..]) => UTF_16BE,
            (None, _) if std::str::from_utf8(bytes).is_ok() => UTF_8,
            (None, _) => WINDOWS_1252,
        };
        let (text, _, _) = encoding.decode(bytes);
        Self::new(name, &text)
    }

    /// The name shown in diagnostics: usually the file's path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that spans refer to.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column, both from 1, at which `span` starts.
    pub fn position(&self, span: Span) -> (usize, usize) {
        span.position_in(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_the_same() {
        let little: Vec<u8> = "\u{feff}ab “é”\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "ab “é”\r".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["\u{feff}ab “é”\n".as_bytes(), &little, &big, b"ab \x93\xe9\x94\r\n"] {
            assert_eq!(Source::decode("f", bytes).text(), "ab “é”\n");
        }
    }
}
