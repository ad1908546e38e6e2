//! Exports: each entry's exact bytes on a line, then a line with the checkpoint.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use serde_json::{Value, json};

use super::{json, limits};

/// Room for an entry, or for a checkpoint with many cosignatures, and the space around it.
const LINE_BYTES: u64 = 2 * limits::ENTRY_BYTES as u64;

/// The last line of an export.
pub fn trailer(note: &str) -> String {
    format!("{}\n", json!({"checkpoint": note}))
}

/// The signed note in `line`, if that is an export's last line.
pub fn note_in(line: &[u8]) -> Option<String> {
    let trailer: Value = json::parse(line, limits::JSON_DEPTH).ok()?;
    trailer.get("checkpoint")?.as_str().filter(|_| trailer.get("kind").is_none()).map(str::to_owned)
}

/// The signed note at the end of an export, or `None` if it has lost its end. Leaves `file` at its start.
pub fn read_note(file: &mut (impl Read + Seek)) -> io::Result<Option<String>> {
    let length = file.seek(SeekFrom::End(0))?;
    file.seek(SeekFrom::Start(length.saturating_sub(LINE_BYTES)))?;
    let mut tail = Vec::new();
    file.take(LINE_BYTES).read_to_end(&mut tail)?;
    file.rewind()?;
    Ok(tail.rsplit(|byte| matches!(byte, b'\n' | b'\r')).map(trimmed).find(|line| !line.is_empty()).and_then(note_in))
}

/// An entry starts with `{` and ends with `}`, so whatever an editor puts around it can go.
fn trimmed(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    line.strip_suffix(b"\x1a").unwrap_or(line).trim_ascii()
}

/// The lines of an export that are not blank. One that is too long comes cut short, and is the last.
pub struct Lines<R> {
    reader: R,
    ended: bool,
}

impl<R: BufRead> Lines<R> {
    /// Reads from `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, ended: false }
    }

    fn raw_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let available = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', available);
            line.extend(&available[..end.unwrap_or(available.len())]);
            self.ended = available.is_empty() || line.len() as u64 > LINE_BYTES;
            let used = end.map_or(available.len(), |end| end + 1);
            self.reader.consume(used);
            if self.ended || end.is_some() {
                return Ok(line);
            }
        }
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.ended {
            match self.raw_line() {
                Ok(line) if trimmed(&line).is_empty() => {}
                Ok(line) if trimmed(&line).len() == line.len() => return Some(Ok(line)),
                other => return Some(other.map(|line| trimmed(&line).to_vec())),
            }
        }
        None
    }
}
