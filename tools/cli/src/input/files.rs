//! Finding, reading and writing the user's files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use contract_lang::testfile::TestFile;
use contract_lang::{RuleFile, Source, toml_reader};
use ledger::Policy;
use serde_json::Value;

use crate::outcome::{BadFile, usage};

/// No rule, test, roster, draft or PGN file is read past this size.
const TEXT_BYTES: u64 = 32 << 20;

/// The usage error for a file that could not be read.
pub fn cannot_read(path: &Path, error: &std::io::Error) -> anyhow::Error {
    usage(format!("cannot read {}: {error}; check the path", path.display()))
}

/// Reads a text file in any usual encoding, or standard input if the path is `-`.
pub fn source(path: &Path) -> Result<Source> {
    // One byte more than the limit is enough to tell that the file is too large.
    let bytes = read_at_most(path, TEXT_BYTES + 1).map_err(|error| cannot_read(path, &error))?;
    if bytes.len() as u64 > TEXT_BYTES {
        return Err(usage(format!(
            "{} is larger than {} MiB; split it, or check that it is the right file",
            path.display(),
            TEXT_BYTES >> 20
        )));
    }
    Ok(Source::decode(path.display().to_string(), &bytes))
}

fn read_at_most(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().take(limit).read_to_end(&mut bytes)?;
    } else {
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub fn rule_file(path: &Path) -> Result<RuleFile> {
    let source = source(path)?;
    Ok(RuleFile::parse(&source).map_err(|errors| BadFile(source, errors))?)
}

/// The test file that lies beside a rule file, if one does.
pub fn tests_beside(rules: &Path) -> Option<PathBuf> {
    Some(rules.with_extension("test.toml")).filter(|path| path.exists())
}

pub fn test_file(path: &Path) -> Result<TestFile> {
    let source = toml_reader::repaired(&source(path)?);
    Ok(TestFile::parse(&source).map_err(|error| BadFile(source, vec![error]))?)
}

/// Reads a signed note from a file. That holds either the note alone, or JSON with the note as its member `name`.
///
/// It gives the note, and the JSON, which is null if there is none.
pub fn saved_note(path: &Path, name: &str) -> Result<(String, Value)> {
    let source = source(path)?;
    let json: Value = serde_json::from_str(source.text()).unwrap_or_default();
    let text = json[name].as_str().unwrap_or(source.text());
    // Pasting a note can add white space, and the signature is over the lines without it.
    let lines: Vec<&str> = text.trim().lines().map(str::trim).collect();
    let note = lines.join("\n") + "\n";
    Ok((note, json))
}

/// Reads a C2SP trust policy.
pub fn policy(path: &Path) -> Result<Policy> {
    source(path)?.text().parse().map_err(|error| usage(format!("{}, {error}", path.display())))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, content: impl Read) -> Result<()> {
    // A device, a pipe or a link is written through, because replacing it would put a plain file in its place.
    let is_special = path.symlink_metadata().is_ok_and(|found| !found.is_file());
    let written = if is_special { write_through(path, content) } else { ledger::files::replace(path, content) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn write_through(path: &Path, mut content: impl Read) -> std::io::Result<()> {
    let mut file = File::create(path)?;
    std::io::copy(&mut content, &mut file)?;
    Ok(())
}

/// Countersign's folder under the XDG base that `variable` names, or else under `usual` in the home folder.
pub fn xdg_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let base = match std::env::var_os(variable) {
        Some(path) if !path.is_empty() => PathBuf::from(path),
        _ => std::env::home_dir()?.join(usual),
    };
    Some(base.join("countersign"))
}
