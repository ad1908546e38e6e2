//! `referee serve`.

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use ledger::store::postgres::{Database, PostgresStore};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Notary, Origin};
use referee::http::Limits;
use referee::{ClockLimits, Referee, RemoteWitness};
use serde_json::json;

use super::daemon::{self, Door, Logging};
use super::{child, place};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Serve logs over HTTP until SIGTERM or Ctrl-C. Prints its URL when it is ready
#[derive(Args)]
pub struct Serve {
    /// The data folder; it and the referee's key are made on first start
    #[arg(long, value_name = "DIR", env = "COUNTERSIGN_DATA", required_unless_present = "store")]
    data: Option<PathBuf>,
    /// Keep the logs in PostgreSQL, where other processes can serve them too: postgres://USER@HOST/DATABASE
    #[arg(long, value_name = "URL", env = "COUNTERSIGN_STORE", hide_env_values = true)]
    store: Option<String>,
    /// With --store: the private key, made on first start [default: referee.key in DIR, or in the current folder]
    #[arg(long, value_name = "FILE", requires = "store")]
    key: Option<PathBuf>,
    /// Let a restored copy take commits in every log. One that lacks entries which were signed for will fork
    #[arg(long)]
    accept_rollback: bool,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", env = "COUNTERSIGN_LISTEN", default_value = crate::DEFAULT_ADDRESS, value_parser = daemon::address)]
    listen: SocketAddr,
    /// The referee's name in checkpoints, fixed on first start [default: made from its key]
    #[arg(long, value_name = "NAME")]
    origin: Option<Origin>,
    /// Ask for the token on every request, so that nobody else can read a log
    #[arg(long)]
    private: bool,
    #[command(flatten)]
    door: Door,
    /// A witness to have checkpoints cosigned by: its URL, and its verifier key or a file with it
    #[arg(long, num_args = 2, value_names = ["URL", "KEY"])]
    witness: Vec<String>,
    /// The same for each witness that has a URL in this C2SP tlog-policy file
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Keep no register. This is for `referee bench`, which measures what one costs
    #[arg(long, hide = true)]
    without_register: bool,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    load: Load,
}

#[derive(Args)]
#[command(next_help_heading = "Limits on load")]
struct Load {
    /// Open connections; a further one displaces the stalest of the address that has the most
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: NonZero<u32>,
    /// Requests at work or queued; further ones get 429
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests)]
    max_requests: NonZero<u32>,
    /// Those of them that one address may have
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests_per_client)]
    max_requests_per_client: NonZero<u32>,
    /// Memory for bodies over 16 KiB that are being received or sent; one address gets a quarter
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().buffer_mib)]
    max_buffered: NonZero<u16>,
    /// The longest wait of a long poll
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().long_poll.as_secs(), value_parser = clap::value_parser!(u64).range(1..=25))]
    long_poll: u64,
    /// The time to send a request's head, and then its body; and the longest stall in reading an answer
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().request_timeout.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    request_timeout: u64,
    /// Idle logs kept in memory
    #[arg(long, value_name = "N", default_value_t = Referee::OPEN_LOGS)]
    max_open_logs: usize,
    /// Memory for all open logs; beyond it, the least recently used leave
    #[arg(long, value_name = "MIB", default_value_t = Referee::OPEN_MEMORY as u64 >> 20, value_parser = mebibytes())]
    max_open_memory: u64,
    /// Memory for one log; a commit that could take it further gets 503
    #[arg(long, value_name = "MIB", default_value_t = Referee::LOG_MEMORY as u64 >> 20, value_parser = mebibytes())]
    max_log_memory: u64,
}

fn mebibytes() -> RangedU64ValueParser {
    clap::value_parser!(u64).range(1..=usize::MAX as u64 >> 20)
}

impl Load {
    fn limits(&self) -> Limits {
        Limits {
            connections: daemon::room_for(self.max_connections),
            requests: self.max_requests,
            requests_per_client: self.max_requests_per_client,
            buffer_mib: self.max_buffered,
            request_timeout: Duration::from_secs(self.request_timeout),
            long_poll: Duration::from_secs(self.long_poll),
        }
    }
}

impl Serve {
    pub fn run(self, json: bool) -> Outcome {
        self.logging.start();
        let witnesses = self.witnesses()?;
        let mut server = daemon::bind(self.listen)?;
        let (notary, store) = self.open()?;
        let needs_token = self.private || !self.listen.ip().is_loopback();
        let access = self.door.access_with(needs_token, &self.key_file().with_file_name("token"))?;
        if self.private {
            server.make_private();
        }
        self.release_or_warn(store.as_ref())?;
        let referee = Referee::new(notary.clone(), store)
            .with_system_clock(ClockLimits::SERVER)
            .with_witnesses(witnesses)
            .with_open_logs(self.load.max_open_logs)
            .with_open_memory((self.load.max_open_memory << 20) as usize)
            .with_log_memory((self.load.max_log_memory << 20) as usize);
        let referee = if self.without_register { referee.without_register() } else { referee };
        // A doubt is logged before the URL is printed. It does not stop the start, because reads still work.
        let _ = referee.check_clock();
        let limits = self.load.limits();
        server.catch_signals()?;
        child::stop_with_parent();
        server.serve(Arc::new(referee), access, limits);

        let url = server.url();
        let origin = notary.origin();
        let public_key = notary.public_key();
        tracing::info!(%url, listen = %server.address(), %origin, %public_key, "serving");
        if json {
            terminal::json_text(&json!({"url": url, "origin": origin, "public_key": public_key}).to_string());
        } else {
            say!("{url}");
        }
        daemon::until_signal(server)
    }

    fn witnesses(&self) -> Result<Vec<RemoteWitness>> {
        // Clap gathers the two values of every `--witness` into one list.
        let (pairs, _) = self.witness.as_chunks();
        let mut wanted = Vec::new();
        for [url, key] in pairs {
            wanted.push((input::witness_key(key)?, url.clone()));
        }
        if let Some(path) = &self.policy {
            let policy = input::policy(path)?;
            wanted.extend(policy.witnesses().filter_map(|(key, url)| Some((key.clone(), url?.to_owned()))));
            if !policy.is_met(|witness| wanted.iter().any(|(key, _)| key == witness)) {
                let advice = "give each witness an Ed25519 key, and its URL at the end of its line";
                return Err(usage(format!(
                    "the witnesses that can be asked make no quorum of {}; {advice}",
                    path.display()
                )));
            }
        }
        let mut witnesses = Vec::new();
        for (place, (key, url)) in wanted.iter().enumerate() {
            // Making a client checks the URL and puts it in its usual form.
            let client = client::Client::new(url).map_err(usage)?;
            if !wanted[..place].iter().any(|(earlier, _)| earlier == key) {
                witnesses.push(RemoteWitness::new(key.clone(), client.url()));
            }
        }
        Ok(witnesses)
    }

    /// A restored copy may lack entries, so it is held read-only until the operator gives `--accept-rollback`.
    fn release_or_warn(&self, store: &dyn Store) -> Result<()> {
        let is_held = store.is_held(None)?;
        if is_held && self.accept_rollback {
            store.release(None)?;
            tracing::warn!("this copy now takes commits in every log, whatever it may lack");
        } else if is_held {
            tracing::warn!("this store is a copy, so its logs are read-only; see `referee restore --help`");
        } else if self.accept_rollback {
            tracing::warn!("leave out --accept-rollback, or it will release the next restored copy unchecked");
        }
        Ok(())
    }

    /// The data folder. With `--store` it is optional, and defaults to the current folder.
    fn folder(&self) -> PathBuf {
        self.data.clone().unwrap_or_default()
    }

    fn key_file(&self) -> PathBuf {
        self.key.clone().unwrap_or_else(|| self.folder().join(DataFolder::KEY_FILE))
    }

    /// The notary, which signs with the referee's key, and the store of its logs.
    fn open(&self) -> Result<(Notary, Arc<dyn Store>)> {
        match &self.store {
            Some(url) => self.open_database(url),
            None => self.open_folder(),
        }
    }

    fn open_folder(&self) -> Result<(Notary, Arc<dyn Store>)> {
        let path = self.folder();
        if path.to_str().is_some_and(Database::is_url) {
            return Err(usage("--data takes a folder; give a database's URL with --store"));
        }
        let folder = DataFolder::open_or_create(&path, self.origin.clone())?;
        let notary = folder.notary()?;
        Ok((notary, Arc::new(SledStore::open(folder)?)))
    }

    fn open_database(&self, url: &str) -> Result<(Notary, Arc<dyn Store>)> {
        let database = place::database(url)?;
        let key_file = self.key_file();
        // If the key has signed logs in a folder, an empty database would let it sign a second history of each.
        if let Ok(folder) = DataFolder::peek(ledger::files::folder_of(&key_file))
            && folder.journal_bytes() > 0
            && database.identity()?.is_none()
        {
            bail!(
                "{0} has logs under this key, and {database} has none; move them with `referee migrate {0} URL`",
                folder.path().display()
            );
        }
        let notary = place::owner_or_new(&database, &key_file, self.origin.clone())?;
        Ok((notary, Arc::new(PostgresStore::open(database)?)))
    }
}
