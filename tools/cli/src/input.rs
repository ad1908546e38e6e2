//! Reading what users name on the command line.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use contract_lang::testfile::TestFile;
use contract_lang::{RuleFile, Source, toml_reader};
use ledger::{LogId, PublicKey, SecretKey};
use wording::quoted;

use crate::outcome::{BadFile, usage};

/// No rule, test, roster, draft or PGN file is read past this size.
const TEXT_BYTES: u64 = 32 << 20;

pub fn cannot_read(path: &Path, error: &std::io::Error) -> anyhow::Error {
    usage(format!("cannot read {}: {error}; check the path", path.display()))
}

/// A text file in any usual encoding; standard input for `-`.
pub fn source(path: &Path) -> Result<Source> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => std::io::stdin().take(TEXT_BYTES + 1).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| file.take(TEXT_BYTES + 1).read_to_end(&mut bytes)),
    };
    if read.map_err(|error| cannot_read(path, &error))? as u64 > TEXT_BYTES {
        return Err(usage(format!(
            "{} is larger than {} MiB; split it, or check that it is the right file",
            path.display(),
            TEXT_BYTES >> 20
        )));
    }
    Ok(Source::decode(path.display().to_string(), &bytes))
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

/// Writes a file whole or not at all.
pub fn write(path: &Path, mut content: impl Read) -> Result<()> {
    // A device, a pipe or a link is written through, never replaced.
    let written = match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        true => File::create(path).and_then(|mut file| std::io::copy(&mut content, &mut file)).map(drop),
        false => ledger::files::replace(path, content),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub fn secret_keys(paths: &[PathBuf]) -> Result<Vec<SecretKey>> {
    paths.iter().map(|path| SecretKey::load(path).map_err(usage)).collect()
}

/// A public key: in hex, as a C2SP verifier key, or as a file that holds either, a key pair, or a referee's identity.
pub fn public_key(given: &str) -> Result<PublicKey> {
    let spelled = |text: &str| {
        let typed = text.trim().splitn(3, '+').nth(2).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        let from_verifier = typed.and_then(|typed| typed.get(1..)?.try_into().ok()).map(PublicKey);
        from_verifier.or_else(|| text.trim().to_ascii_lowercase().parse().ok())
    };
    if let Some(key) = spelled(given) {
        return Ok(key);
    }
    if !Path::new(given).exists() {
        return Err(usage(format!("{} is neither a public key of 64 hex digits nor a file", quoted(given))));
    }
    let file = source(Path::new(given))?;
    let json: serde_json::Value = serde_json::from_str(file.text()).unwrap_or_default();
    spelled(json["public_key"].as_str().unwrap_or(file.text()))
        .ok_or_else(|| usage(format!("{given} holds no public key; give a .pub file, or the 64 hex digits")))
}

/// A witness's verifier key, or a file that holds one.
pub fn witness_key(given: &str) -> Result<ledger::WitnessKey> {
    let text = if Path::new(given).is_file() { source(Path::new(given))?.text().to_owned() } else { given.to_owned() };
    text.parse().map_err(|why| usage(format!("{}: {why}", quoted(given))))
}

/// For clap: a log's id in either case, or a URL that ends in one.
pub fn log_id(text: &str) -> Result<LogId, ledger::HexError> {
    text.trim().trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_ascii_lowercase().parse()
}

/// Countersign's folder under the XDG base that `variable` names, or else under `usual` in the home folder.
pub fn xdg_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let base = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(base.or_else(|| Some(std::env::home_dir()?.join(usual)))?.join("countersign"))
}

/// For clap: a referee's URL, or a link to a game or a table.
pub fn link(text: &str) -> Result<player::Link, &'static str> {
    player::Link::parse(text).ok_or("the link is cut short; give all of it, in quotes")
}

/// For clap: `NAME=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected a name, `=` and a value".into())
}
