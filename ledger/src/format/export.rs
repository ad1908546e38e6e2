//! Exports: each entry's exact bytes on a line, then a line with the checkpoint.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{json, limits};

/// Room for an entry, or for a checkpoint with many cosignatures, and the space around it.
const LINE_BYTES: u64 = 2 * limits::ENTRY_BYTES as u64;

/// What the last line of an export has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trailer {
    /// The log's checkpoint, as a signed note.
    pub checkpoint: String,
    /// The receipt of the entry in which the referee's register has that size and root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registration: Option<String>,
}

impl Trailer {
    /// The trailer with these parts.
    pub fn new(checkpoint: String, registration: Option<String>) -> Self {
        Self { checkpoint, registration }
    }

    /// Its line, with the newline.
    pub fn to_line(&self) -> String {
        format!("{}\n", json!(self))
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let members: Value = json::parse(line, limits::JSON_DEPTH).ok()?;
        let is_entry = members.get("kind").is_some();
        if is_entry {
            return None;
        }
        let text = |name: &str| members.get(name)?.as_str().map(str::to_owned);
        Some(Self { checkpoint: text("checkpoint")?, registration: text("registration") })
    }
}

/// The last line of an export that has no registration.
pub fn trailer(note: &str) -> String {
    Trailer::new(note.to_owned(), None).to_line()
}

/// The signed note in `line`, if that is an export's last line.
pub fn note_in(line: &[u8]) -> Option<String> {
    Trailer::parse(line).map(|trailer| trailer.checkpoint)
}

/// The signed note at the end of an export, or `None` if it has lost its end. Leaves `file` at its start.
pub fn read_note(file: &mut (impl Read + Seek)) -> io::Result<Option<String>> {
    Ok(read_trailer(file)?.map(|trailer| trailer.checkpoint))
}

/// The same, with all that the last line has.
pub fn read_trailer(file: &mut (impl Read + Seek)) -> io::Result<Option<Trailer>> {
    let length = file.seek(SeekFrom::End(0))?;
    file.seek(SeekFrom::Start(length.saturating_sub(LINE_BYTES)))?;
    let mut tail = Vec::new();
    file.take(LINE_BYTES).read_to_end(&mut tail)?;
    file.rewind()?;
    let mut lines_from_the_end = tail.rsplit(|byte| matches!(byte, b'\n' | b'\r'));
    if length > LINE_BYTES {
        // The first line of the tail may be only the end of a line, whose start could hold anything.
        lines_from_the_end.next_back();
    }
    let last_line = lines_from_the_end.map(trimmed).find(|line| !line.is_empty());
    Ok(last_line.and_then(Trailer::parse))
}

/// An export as it arrives. Reading fails at its end unless the last line is a checkpoint, which is not verified.
///
/// HTTP alone cannot always tell: a proxy may pass on half of an answer as if that were all of it.
pub struct Download<R> {
    reader: R,
    /// The latest bytes that were read.
    tail: Vec<u8>,
}

impl<R: Read> Download<R> {
    /// Reads from `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, tail: Vec::new() }
    }
}

impl<R: Read> Read for Download<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const KEPT_BYTES: usize = LINE_BYTES as usize + 1;
        let length = self.reader.read(buffer)?;
        self.tail.extend(&buffer[..length]);
        if self.tail.len() > 2 * KEPT_BYTES {
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
        }
        let has_ended = length == 0 && !buffer.is_empty();
        if has_ended && read_trailer(&mut Cursor::new(&self.tail))?.is_none() {
            let why = "the download stopped before the export's checkpoint; try again";
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, why));
        }
        Ok(length)
    }
}

fn is_too_long(line: &[u8]) -> bool {
    line.len() as u64 > LINE_BYTES
}

/// Removes what an editor may put around a line: a byte order mark, white space, and the end-of-file mark of DOS. That
/// is safe because an entry starts with `{` and ends with `}`.
fn trimmed(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    line.strip_suffix(b"\x1a").unwrap_or(line).trim_ascii()
}

/// The lines of an export that are not blank. One that is too long comes cut short but with its white space, so that it
/// passes for nothing, and is the last.
pub struct Lines<R> {
    reader: R,
    ended: bool,
}

impl<R: BufRead> Lines<R> {
    /// Reads from `reader`.
    pub fn new(reader: R) -> Self {
        Self { reader, ended: false }
    }

    /// All of them but the last, which in an export is its checkpoint. One that is too long is given, since more may follow it.
    pub fn entries(self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        let mut lines = self.peekable();
        std::iter::from_fn(move || {
            let line = lines.next()?;
            let is_trailer = line.as_deref().is_ok_and(|line| !is_too_long(line)) && lines.peek().is_none();
            (!is_trailer).then_some(line)
        })
    }

    fn raw_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        loop {
            let available = self.reader.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', available);
            line.extend(&available[..end.unwrap_or(available.len())]);
            self.ended = available.is_empty() || is_too_long(&line);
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
            let line = match self.raw_line() {
                Ok(line) => line,
                Err(error) => return Some(Err(error)),
            };
            let content = if is_too_long(&line) { &line } else { trimmed(&line) };
            if content.is_empty() {
                continue;
            }
            // Most lines have nothing to trim, and need no copy.
            return Some(Ok(if content.len() == line.len() { line } else { content.to_vec() }));
        }
        None
    }
}
