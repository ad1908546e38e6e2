//! Noticing a test file with almost the right name. Its tests would not run, and the check would still pass.

use std::path::Path;

use contract_lang::Diagnostic;
use wording::printable;

use crate::input;

/// The most wrong, missing or extra letters in a name that is still taken for a slip.
const MOST_SLIPS: usize = 2;

/// The warning for a rule file that has no test file, if one lies beside it under a name that was probably meant.
pub fn warning(rules: &Path) -> Option<Diagnostic> {
    let stem = rules.file_stem().filter(|stem| *stem != "-")?.to_string_lossy();
    let expected = format!("{stem}.test.toml");
    let siblings = std::fs::read_dir(ledger::files::folder_of(rules)).ok()?.flatten().map(|entry| entry.path());
    let found = siblings.filter(|path| is_near(path, &stem) && is_unclaimed_test_file(path)).min()?;
    let found = found.file_name()?.to_string_lossy();
    let message =
        format!("{} was not run, because the test file must be named {}", printable(&found), printable(&expected));
    Some(Diagnostic::warning("misnamed-tests", 0..0, message).with_help("rename it, or give it with --tests"))
}

/// Whether the file's name has `stem` as whole words, or is within a few slips of `STEM.test.toml`.
fn is_near(path: &Path, stem: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let stem = stem.to_lowercase();
    let in_words = |text: &str| format!(" {} ", text.replace(['.', '_', '-'], " "));
    let has_the_stem = in_words(&name).contains(&in_words(&stem));
    has_the_stem || strsim::osa_distance(&name, &format!("{stem}.test.toml")) <= MOST_SLIPS
}

/// Whether the file has scenarios or claims, and is not the test file of some other rule file.
fn is_unclaimed_test_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_own_rules =
        name.strip_suffix(".test.toml").is_some_and(|stem| path.with_file_name(format!("{stem}.rules")).exists());
    if has_own_rules || !path.is_file() {
        return false;
    }
    // A Markdown file may quote a test without being one.
    if path.extension().is_some_and(|extension| extension == "md") {
        return false;
    }
    let Ok(source) = input::source(path) else { return false };
    let starts_a_test = |line: &str| ["[[scenario", "[[claim"].iter().any(|table| line.trim_start().starts_with(table));
    source.text().to_lowercase().lines().any(starts_a_test)
}
