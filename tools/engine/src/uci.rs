//! An engine in a process of its own, which speaks the Universal Chess Interface (UCI) on its input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use chess::{Board, uci};
use shakmaty::Move;

/// A longer line is read in pieces. With the next limit, this bounds the memory that an engine's output can take.
const LINE_BYTES: u64 = 64 * 1024;
const UNREAD_LINES: usize = 64;

/// Which engine, and how hard it thinks.
#[derive(Clone, Debug)]
pub struct UciSettings {
    /// Its program. Flags may follow, as in `gnuchess --uci`.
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
            command_of(&settings.program).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process = started.map_err(|error| UciError {
            program: settings.program.clone(),
            problem: format!("cannot be started ({error}); install it, or give its whole path"),
        })?;
        let (sender, lines) = sync_channel(UNREAD_LINES);
        if let Some(output) = process.stdout.take() {
            std::thread::spawn(move || forward_lines(output, &sender));
        }
        let mut engine = Self { settings, process, lines };
        engine.ask("uci", "uciok", |_| false)?;
        engine.ask("ucinewgame\nisready", "readyok", |_| false)?;
        Ok(engine)
    }

    /// Its choice among some legal moves. An engine that cannot be limited to those may choose another legal one.
    ///
    /// Some engines ignore a limit on nodes. So it is told to stop once it reports that many, and it also gets a time.
    pub fn choose(&mut self, board: &Board, among: &[Move]) -> Result<Move, UciError> {
        let (fen, history) = board.repeatable_history();
        let history = spelled(history);
        let moves = if history.is_empty() { String::new() } else { format!(" moves {history}") };
        let nodes = self.settings.nodes;
        let milliseconds = (self.settings.timeout / 2).as_millis();
        let among = spelled(among.iter().copied());
        let question =
            format!("position fen {fen}{moves}\ngo nodes {nodes} movetime {milliseconds} searchmoves {among}");
        let answer = self.ask(&question, "bestmove", |line| reported_nodes(line) >= Some(nodes))?;
        let chosen = answer.split_whitespace().nth(1).and_then(|text| board.find_move(text));
        chosen.ok_or_else(|| self.error(format!("chose no legal move: {answer:.40?}; try another engine")))
    }

    fn tell(&mut self, commands: &str) {
        if let Some(input) = &mut self.process.stdin {
            // A write fails if the engine has ended. That is reported when its output ends.
            let _ = writeln!(input, "{commands}");
        }
    }

    /// Sends `commands`, and gives the next line that starts with `answer`. The engine is told to stop after a line that
    /// `is_enough`, or when three quarters of its time are up.
    fn ask(&mut self, commands: &str, answer: &str, is_enough: impl Fn(&str) -> bool) -> Result<String, UciError> {
        self.tell(commands);
        let deadline = Instant::now() + self.settings.timeout;
        let mut stop_at = Some(deadline - self.settings.timeout / 4);
        loop {
            match self.next_line(stop_at.unwrap_or(deadline)) {
                Ok(line) if line.starts_with(answer) => return Ok(line),
                Ok(line) if stop_at.is_none() || !is_enough(&line) => {}
                Ok(_) | Err(RecvTimeoutError::Timeout) if stop_at.is_some() => {
                    stop_at = None;
                    self.tell("stop");
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {
                    let seconds = self.settings.timeout.as_secs();
                    return Err(self.error(format!("did not say `{answer}` in {seconds} s; check that it speaks UCI")));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.error(format!("ended before it said `{answer}`; check that it speaks UCI")));
                }
            }
        }
    }

    /// After `deadline` this fails even if a line is there, so an engine that talks without end still runs out of time.
    fn next_line(&self, deadline: Instant) -> Result<String, RecvTimeoutError> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?;
        self.lines.recv_timeout(left)
    }

    fn error(&self, problem: String) -> UciError {
        UciError { program: self.settings.program.clone(), problem }
    }
}

/// The command for a program, whose name may have flags after it.
fn command_of(program: &Path) -> Command {
    let with_flags = program.to_str().filter(|_| !program.is_file());
    let Some((text, at)) = with_flags.and_then(|text| Some((text, text.find(" -")?))) else {
        return Command::new(program);
    };
    let mut command = Command::new(text[..at].trim_end());
    command.args(text[at..].split_whitespace());
    command
}

fn spelled(moves: impl Iterator<Item = Move>) -> String {
    moves.map(uci).collect::<Vec<_>>().join(" ")
}

/// The number of positions that a line of `info` says have been searched.
fn reported_nodes(line: &str) -> Option<u64> {
    let words = line.strip_prefix("info ")?.split_whitespace().take_while(|word| *word != "string");
    words.skip_while(|word| *word != "nodes").nth(1)?.parse().ok()
}

/// Sends on each line of `output`, until that ends or nobody listens. A pipe cannot be read with a timeout, but a channel
/// can.
fn forward_lines(output: ChildStdout, sender: &SyncSender<String>) {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let read = output.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line);
        if matches!(read, Ok(0) | Err(_)) {
            return;
        }
        if sender.send(String::from_utf8_lossy(&line).trim().to_owned()).is_err() {
            return;
        }
    }
}

impl Drop for Uci {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
