//! An engine that speaks UCI, in a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use chess::{Board, uci};
use shakmaty::Move;

const LINE_BYTES: u64 = 64 * 1024;

/// Which engine, and how hard it thinks.
#[derive(Clone, Debug)]
pub struct UciSettings {
    /// Its program.
    pub program: PathBuf,
    /// The positions that it may search for one move. Unlike a time, this gives the same move on every run.
    pub nodes: u64,
    /// The longest wait for an answer.
    pub timeout: Duration,
}

/// Why an engine gave no move.
#[derive(Debug, thiserror::Error)]
#[error("the UCI engine {} {problem}", program.display())]
pub struct UciError {
    program: PathBuf,
    problem: String,
}

/// A running engine. Dropping it ends it.
pub struct Uci {
    settings: UciSettings,
    process: Child,
    lines: Receiver<String>,
}

impl Uci {
    /// Starts it, ready for a new game.
    pub fn start(settings: UciSettings) -> Result<Self, UciError> {
        let started =
            Command::new(&settings.program).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process = started.map_err(|error| UciError {
            program: settings.program.clone(),
            problem: format!("cannot be started ({error}); install it, or give its whole path"),
        })?;
        let ((sender, lines), output) = (sync_channel(64), process.stdout.take());
        std::thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output?), Vec::new());
            while (&mut output).take(LINE_BYTES).read_until(b'\n', &mut line).ok()? > 0 {
                sender.send(String::from_utf8_lossy(&std::mem::take(&mut line)).trim().to_owned()).ok()?;
            }
            Some(())
        });
        let mut engine = Self { settings, process, lines };
        engine.ask("uci", "uciok")?;
        engine.ask("ucinewgame\nisready", "readyok")?;
        Ok(engine)
    }

    /// Its choice among some legal moves. An engine that cannot be limited to those may choose another legal one.
    pub fn choose(&mut self, board: &Board, among: &[Move]) -> Result<Move, UciError> {
        let among = among.iter().map(|m| uci(*m)).collect::<Vec<_>>().join(" ");
        let question = format!("position fen {}\ngo nodes {} searchmoves {among}", board.fen(), self.settings.nodes);
        let answer = self.ask(&question, "bestmove")?;
        let chosen = answer.split_whitespace().nth(1).and_then(|text| board.legal_move(text));
        chosen.ok_or_else(|| self.error(format!("chose no legal move: {answer:.40?}; try another engine")))
    }

    /// Sends `commands`, and gives the next line that starts with `answer`.
    fn ask(&mut self, commands: &str, answer: &str) -> Result<String, UciError> {
        // If it has gone, the end of its output says so below.
        let _ = self.process.stdin.as_mut().map(|input| writeln!(input, "{commands}"));
        let deadline = Instant::now() + self.settings.timeout;
        loop {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout);
            match left.and_then(|left| self.lines.recv_timeout(left)) {
                Ok(line) if line.starts_with(answer) => return Ok(line),
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = self.settings.timeout.as_secs();
                    return Err(self.error(format!(
                        "did not say `{answer}` in {seconds} s; check that it speaks UCI, or allow fewer nodes"
                    )));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.error(format!("ended before it said `{answer}`; check that it speaks UCI")));
                }
            }
        }
    }

    fn error(&self, problem: String) -> UciError {
        UciError { program: self.settings.program.clone(), problem }
    }
}

impl Drop for Uci {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
