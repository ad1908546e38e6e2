//! Opening the exports that users name.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

/// Opens an export as a plain UTF-8 file. The audit reads the end first and so must seek, which a pipe cannot do.
/// A pipe is therefore copied, and so is a file that a shell saved as UTF-16.
pub fn open_export(path: &Path) -> std::io::Result<File> {
    if path == Path::new("-") {
        return spooled(std::io::stdin());
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() && !is_utf16(&mut file)? { Ok(file) } else { spooled(file) }
}

/// Looks for a byte order mark, and leaves the file at its start.
fn is_utf16(file: &mut File) -> std::io::Result<bool> {
    let mut start = Vec::new();
    file.by_ref().take(2).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(matches!(start[..], [0xff, 0xfe] | [0xfe, 0xff]))
}

/// Copies a stream to a temporary file, as UTF-8.
pub fn spooled(stream: impl Read) -> std::io::Result<File> {
    let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
    let mut copy = tempfile::tempfile()?;
    std::io::copy(&mut decoded, &mut copy)?;
    Ok(copy)
}
