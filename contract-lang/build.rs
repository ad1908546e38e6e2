//! Gives a crate the variable `SOURCE_HASH`, which changes whenever a file in its `src` folder does.
//!
//! A snapshot carries the hash of each crate that wrote a part of it, so only the same code can read it back. This one
//! script serves all those crates.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for entry in WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            entry.path().hash(&mut hasher);
            fs::read(entry.path())?.hash(&mut hasher);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
