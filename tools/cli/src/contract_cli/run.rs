//! `contract run`.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use clap::Args;
use contract_lang::Action;
use gate::{Call, Denial, Gate, Settings, Waiting};
use ledger::CommitId;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use wording::{printable, quoted};

use super::contents::post_action;
use super::flags::RemoteLog;
use crate::gating::{self, Gating, STOP_SIGNALS};
use crate::input;
use crate::terminal::{bad, good};

/// The exit statuses of a command that was not run. They are those that `env` and `timeout` use.
const NOT_RUN: u8 = 125;
const NOT_RUNNABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
/// A shell reports a program that a signal has ended with this plus the signal's number.
const SIGNALLED: i32 = 128;
const LAST_SIGNAL: i32 = 64;

/// Run a command once, when a contract has accepted it
#[derive(Args)]
#[command(after_help = "\
The commit has the action CALL, the program at /call/tool.text, and its arguments at /call/arguments.text.
Exit status: the command's own; or 125 if it was not run, 126 or 127 if it could not be started, 2 for a wrong flag.

Example:
  contract run --action DEPLOY --post /live/build.text=$SHA --key ci.key -- ./deploy.sh $SHA")]
pub struct Run {
    #[command(flatten)]
    log: RemoteLog,
    /// The key that proposes it
    #[arg(long, env = "COUNTERSIGN_KEY", value_name = "FILE")]
    key: PathBuf,
    /// A named action, in the place of CALL
    #[arg(long, value_name = "NAME")]
    action: Vec<String>,
    /// Post a value too, for the rules and the signers to see
    #[arg(long, value_name = "PATH=VALUE", value_parser = input::pair)]
    post: Vec<(String, String)>,
    /// Propose it although the outcome of an earlier run of the same command is unknown
    #[arg(long)]
    again: bool,
    /// Where to keep the record of runs [default: in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    gating: Gating,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Run {
    pub fn run(self) -> ExitCode {
        self.propose_and_run().map(ExitCode::from).unwrap_or_else(|error| {
            note!("{} {}", bad("not run:"), printable(&format!("{error:#}")));
            ExitCode::from(NOT_RUN)
        })
    }

    fn propose_and_run(&self) -> Result<u8> {
        let [program, arguments @ ..] = &self.command[..] else { bail!("give a command after --") };
        let mut further: Vec<Action> =
            self.action.iter().map(|name| Action::named(name.to_ascii_uppercase())).collect();
        for (path, text) in &self.post {
            further.push(post_action(path, text)?);
        }
        let call = Call::of_command(program, arguments, further)?;
        let folder = gating::records_folder(self.data.as_deref())?;
        let settings = Settings::new(self.log.remote.client()?, self.log.log, input::secret_key(&self.key)?, folder);
        let gate = Arc::new(self.gating.open(settings)?);
        gate.decline_leftovers();
        gate.catch_up()?;

        let signals = Signals::new(STOP_SIGNALS)?;
        let ticket = loop {
            match gate.propose(&call) {
                Err(Denial::Unknown(earlier)) if self.again => gate.dismiss(earlier)?,
                Err(denial @ Denial::Unknown(_)) => {
                    bail!("{denial}. Find out whether it did; --again proposes it anew")
                }
                ticket => break ticket?,
            }
        };
        let id = ticket.id();
        let child = Arc::new(OnceLock::new());
        let was_signalled = pass_on(signals, gate.clone(), id, child.clone());
        let mut told = None;
        let permit = gate.obtain(ticket, &mut |waiting: &Waiting| {
            if told.replace(waiting.wanted.clone()).as_ref() != Some(&waiting.wanted) {
                note!("{id:.16}: {waiting}.\nSign it at {} or with `contract sign {id:.16}`", gate.page());
            }
            Ok(())
        })?;
        note!("{} as entry {}", good("accepted"), permit.index);

        let spawned =
            Command::new(program).args(arguments).env_remove("COUNTERSIGN_KEY").env_remove("COUNTERSIGN_TOKEN").spawn();
        child.get_or_init(|| spawned.as_ref().ok().map(Pid::from_child));
        let status = match spawned {
            Ok(mut process) => process.wait()?,
            Err(error) => {
                gate.close(id);
                note!("{} cannot start {}: {error}", bad("not run:"), quoted(program));
                return Ok(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_RUNNABLE });
            }
        };
        let code = status.code().unwrap_or_else(|| SIGNALLED + status.signal().unwrap_or(0));
        // A command that was cut short may have done any part of its work, even if it caught the signal.
        let was_cut_short =
            (code != 0 && was_signalled.load(Ordering::SeqCst)) || (1..=LAST_SIGNAL).contains(&(code - SIGNALLED));
        if was_cut_short {
            gate.close_as_unknown(id, call.fingerprint())?
        } else {
            gate.close(id)
        }
        Ok(code as u8)
    }
}

/// Has a signal withdraw the call `id` and end this process or, if it is too late for that, go to the `child`. It gives
/// the flag that is then set.
fn pass_on(mut signals: Signals, gate: Arc<Gate>, id: CommitId, child: Arc<OnceLock<Option<Pid>>>) -> Arc<AtomicBool> {
    let was_signalled = Arc::new(AtomicBool::new(false));
    let flag = was_signalled.clone();
    std::thread::spawn(move || {
        for signal in signals.forever() {
            flag.store(true, Ordering::SeqCst);
            if gate.withdraw(id) {
                note!("{} {}", bad("not run:"), Denial::Withdrawn);
                std::process::exit(NOT_RUN.into());
            }
            // A terminal sends Ctrl-C to the command itself, and some commands take a second one for an order to abort.
            let has_it_already = signal == SIGINT && std::io::IsTerminal::is_terminal(&std::io::stdin());
            if let (Some(pid), Some(signal), false) = (child.wait(), Signal::from_named_raw(signal), has_it_already) {
                let _ = kill_process(*pid, signal);
            }
        }
    });
    was_signalled
}
