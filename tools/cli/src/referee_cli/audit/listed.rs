//! The entries for `--json --entries always`. They wait in a file, so that the audit's memory does not grow with them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use ledger::LogId;
use serde_json::Value;

use crate::terminal::{self, safe_json};

/// What stands before each entry in the file. That of the first in a list is left out.
const SEPARATOR: &str = ",";

pub struct ListedEntries {
    /// This is an error once a write has failed.
    file: io::Result<BufWriter<File>>,
    length: u64,
    /// Where in the file the entries of each log are.
    places: HashMap<LogId, Vec<Range<u64>>>,
}

impl ListedEntries {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: Ok(BufWriter::new(tempfile::tempfile()?)), length: 0, places: HashMap::new() })
    }

    pub fn add(&mut self, log: LogId, entry: &Value) {
        let text = format!("{SEPARATOR}\n{}", safe_json(&entry.to_string()));
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(text.as_bytes())
        {
            self.file = Err(error);
        }
        let place = self.length..self.length + text.len() as u64;
        self.length = place.end;
        let places = self.places.entry(log).or_default();
        match places.last_mut() {
            Some(last) if last.end == place.start => last.end = place.end,
            _ => places.push(place),
        }
    }

    /// Fails if any entry could not be kept.
    pub fn finish(self) -> io::Result<Self> {
        let mut file = self.file?;
        file.flush()?;
        Ok(Self { file: Ok(file), ..self })
    }

    /// Prints the object `head` with the member `logs`, each of which gets its entries.
    pub fn print_in_logs(self, head: &Value, logs: impl Iterator<Item = (LogId, Value)>) -> io::Result<()> {
        let file = self.file?.into_inner()?;
        print_open(head, "logs");
        for (place, (log, document)) in logs.enumerate() {
            terminal::raw(if place == 0 { b"\n" } else { b",\n" });
            print_with_entries(&document, &file, self.places.get(&log).map_or(&[], Vec::as_slice))?;
        }
        terminal::raw(b"]}\n");
        Ok(())
    }

    /// Prints the object `document` with all the entries.
    pub fn print_in(self, document: &Value) -> io::Result<()> {
        print_with_entries(document, &self.file?.into_inner()?, std::slice::from_ref(&(0..self.length)))?;
        terminal::raw(b"\n");
        Ok(())
    }
}

/// Prints an `object` that has members, but for its end, and then the start of a list that is its member `name`.
fn print_open(object: &Value, name: &str) {
    let text = safe_json(&object.to_string());
    terminal::raw(format!("{},\"{name}\":[", text.strip_suffix('}').unwrap_or(&text)).as_bytes());
}

fn print_with_entries(object: &Value, mut file: &File, places: &[Range<u64>]) -> io::Result<()> {
    print_open(object, "entries");
    for (number, place) in places.iter().enumerate() {
        let start = if number == 0 { place.start + SEPARATOR.len() as u64 } else { place.start };
        file.seek(SeekFrom::Start(start))?;
        terminal::copy(file.take(place.end.saturating_sub(start)));
    }
    terminal::raw(b"]}");
    Ok(())
}
