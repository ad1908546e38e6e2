//! Reading what a referee has signed from the files in which people save it: exports, checkpoints and receipts.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::Result;
use ledger::{CheckpointError, Fault};
use referee::audit::Failure;
use serde_json::Value;

use crate::input;
use crate::outcome::usage;

pub fn unsound(why: String) -> anyhow::Error {
    Failure::from(Fault::whole(why)).into()
}

pub fn bad_evidence(path: &Path, error: &CheckpointError) -> anyhow::Error {
    let message = format!("{}: {error}", path.display());
    if matches!(error, CheckpointError::Malformed(_)) { usage(message) } else { unsound(message) }
}

/// A signed note saved as text, or as the member `name` of the JSON that it came in, with that JSON.
pub fn saved_note(path: &Path, name: &str) -> Result<(String, Value)> {
    let source = input::source(path)?;
    let json: Value = serde_json::from_str(source.text()).unwrap_or_default();
    let lines: Vec<&str> = json[name].as_str().unwrap_or(source.text()).trim().lines().map(str::trim).collect();
    Ok((lines.join("\n") + "\n", json))
}

/// An export is read from its end first, so a pipe, or a file that a shell saved as UTF-16, is copied to a plain one.
pub fn open_export(path: &Path) -> std::io::Result<File> {
    let stream: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        if file.metadata()?.is_file() {
            (&mut file).take(2).read_to_end(&mut start)?;
            file.rewind()?;
            if !matches!(start[..], [0xff, 0xfe] | [0xfe, 0xff]) {
                return Ok(file);
            }
        }
        Box::new(file)
    };
    spooled(stream)
}

pub fn spooled(stream: impl Read) -> std::io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    std::io::copy(&mut encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream), &mut copy)?;
    Ok(copy)
}
