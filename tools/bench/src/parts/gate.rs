//! The time that a gate adds to a call which the rules allow.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::figure::Figure;
use crate::launcher::Launcher;
use crate::timing::{median, microseconds};

const CALLS: usize = 2000;
const ALLOWED_MICROSECONDS: f64 = 3000.0;
const TOOL: &str = "chess_get_board";
const RULES: &str = r#"
    approved: always([+CALL -any_signed(/people) -sets(/call/tool.text, "chess_get_board")] false)
    budget: always([+CALL -any_signed(/people) -num_lte(count([+CALL -any_signed(/people)], 24h), 100000)] false)
    only_calls: always([-CALL -any_signed(/people)] false & [+CALL -modifies_only(/call)] false)"#;

/// An MCP server in a process of its own, which is sent one request at a time.
struct Session {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
    requests: u64,
}

impl Session {
    fn start(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("the server has no output")?).lines();
        let mut session = Self { process, answers, requests: 0 };
        let client = json!({"name": "bench", "version": "1"});
        session
            .ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))?;
        session.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(session)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.process.stdin.as_mut().context("the server has no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        self.requests += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}))?;
        let answer: Value = serde_json::from_str(&self.answers.next().context("the server has stopped")??)?;
        ensure!(answer["result"].is_object() && answer["result"]["isError"] != true, "the server answered {answer}");
        Ok(())
    }

    fn time_a_call(&mut self) -> Result<f64> {
        microseconds(|| self.ask("tools/call", json!({"name": TOOL, "arguments": {}})))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // This closes the server's input, at which it stops.
        let _ = self.process.wait();
    }
}

/// Calls one tool of `referee mcp` in turn directly and through a gate that `referee gate init` has made.
pub fn measure(launcher: &dyn Launcher, folder: &Path) -> Result<Figure> {
    let program = launcher.program();
    let data = folder.join("gate");
    std::fs::create_dir(&data)?;
    std::fs::write(data.join("gate.rules"), RULES)?;
    let gate = |words: &[&str]| {
        let mut command = Command::new(program);
        command.args(words).arg("--data").arg(&data).arg("--").arg(program);
        command.args(["mcp", "--data"]).arg(folder.join("behind"));
        command
    };
    let set_up = gate(&["gate", "init"]).output()?;
    ensure!(set_up.status.success(), "the gate was not set up: {}", String::from_utf8_lossy(&set_up.stderr));

    let mut gated = Session::start(&mut gate(&["gate"]))?;
    let mut direct = Session::start(Command::new(program).args(["mcp", "--data"]).arg(folder.join("direct")))?;
    let mut gated_times = Vec::new();
    let mut direct_times = Vec::new();
    for _ in 0..CALLS {
        gated_times.push(gated.time_a_call()?);
        direct_times.push(direct.time_a_call()?);
    }
    let added = median(gated_times) - median(direct_times);
    Ok(Figure::time("what a gate adds to an allowed call".into(), added, "µs", ALLOWED_MICROSECONDS))
}
