//! Where a referee's logs are kept, as the command line names it: a data folder or a PostgreSQL URL.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ledger::store::postgres::{Database, PostgresStore};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Notary, Origin, SecretKey};

use crate::input;
use crate::outcome::usage;

pub enum Place {
    Folder(PathBuf),
    Database(Box<Database>),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Database(database) => database.fmt(f),
        }
    }
}

/// Reads a database's URL. This is not left to clap, which would print a bad URL with its password.
pub fn database(url: &str) -> Result<Database> {
    url.trim().parse().map_err(usage)
}

/// The referee whose logs `database` holds, with its private key from `key_file`. `None` if it holds nobody's.
pub fn owner(database: &Database, key_file: &Path) -> Result<Option<Notary>> {
    let Some((origin, public)) = database.identity()? else { return Ok(None) };
    if key_file.exists() {
        let key = input::referee_key(key_file)?;
        if key.public() == public {
            return Ok(Some(Notary::new(key, Some(origin))));
        }
    }
    bail!(
        "{database} holds the logs of {origin}, whose key {public} is not in {}; every process needs the same key \
         file, so copy it here or name it with --key",
        key_file.display()
    )
}

/// The same, but an unused database is set up, and the key made if there is none.
pub fn owner_or_new(database: &Database, key_file: &Path, origin: Option<Origin>) -> Result<Notary> {
    if database.identity()?.is_none() {
        let folder = ledger::files::folder_of(key_file);
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        // Saving never overwrites a key. If one is there, perhaps from a process that started just now, it is used.
        if let Err(error) = SecretKey::generate()?.save(key_file)
            && !key_file.exists()
        {
            return Err(error.into());
        }
        let notary = Notary::new(input::referee_key(key_file)?, origin.clone());
        database.claim(notary.origin(), &notary.public_key())?;
    }
    let notary = owner(database, key_file)?.with_context(|| format!("the tables in {database} have gone"))?;
    if let Some(asked) = origin.filter(|asked| asked != notary.origin()) {
        bail!(
            "{database} belongs to the origin {}, and every log id in it depends on that; leave out the origin {asked}, \
             or use a new database",
            notary.origin()
        );
    }
    Ok(notary)
}

impl Place {
    pub fn parse(text: &str) -> Result<Self> {
        if text.contains("://") { Ok(Self::Database(Box::new(database(text)?))) } else { Ok(Self::Folder(text.into())) }
    }

    /// Its referee. A database's private key is in `key_file`.
    pub fn notary(&self, key_file: &Path) -> Result<Notary> {
        match self {
            Self::Folder(path) => Ok(DataFolder::peek(path)?.notary()?),
            Self::Database(database) => {
                owner(database, key_file)?.with_context(|| format!("no referee has used {database}; check the URL"))
            }
        }
    }

    /// Opens it, or sets it up, as a store of `notary`'s logs, and keeps every referee out.
    pub fn open_alone(&self, notary: &Notary) -> Result<Arc<dyn Store>> {
        match self {
            Self::Folder(path) => Ok(Arc::new(SledStore::open(DataFolder::open_for(path, notary)?)?)),
            Self::Database(database) => {
                let (origin, key) = database.claim(notary.origin(), &notary.public_key())?;
                ensure!(
                    origin == *notary.origin() && key == notary.public_key(),
                    "{database} is another referee's, {origin}; use a new database"
                );
                Ok(Arc::new(PostgresStore::open_alone(Database::clone(database))?))
            }
        }
    }
}
