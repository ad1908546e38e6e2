//! Processes and sockets for the tests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use client::Client;
use contract_lang::Action;
use ledger::{Charter, Commit, Envelope, LogId, SecretKey};
use referee::chess::{Board, Options, Team};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::cluster::Cluster;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder with `contract` and `referee`: `COUNTERSIGN_BIN`, or a build in this test's own profile.
pub fn binaries() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        if let Some(folder) = std::env::var_os("COUNTERSIGN_BIN") {
            return root().join(folder);
        }
        // With `--tests`, dependencies get the features that they were just built with, so nothing is built twice.
        let mut build = Command::new(env!("CARGO"));
        build
            .args(["build", "--quiet", "--workspace", "--bins", "--tests"])
            .args((!cfg!(debug_assertions)).then_some("--release"));
        // A test inherits its package's variables, which some build scripts would take for a change.
        for (name, _) in
            std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            build.env_remove(name);
        }
        assert!(build.current_dir(root()).status().unwrap().success());
        std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
    })
}

/// A folder in which shell commands find the two binaries, and `examples`.
pub struct Shell {
    folder: TempDir,
    pub variables: Vec<(&'static str, String)>,
    /// Where its referees keep their logs, if not in the folder `data`.
    pub cluster: Option<Cluster>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Checks the exit status, and that each of `parts` was printed.
    #[track_caller]
    pub fn has(self, code: i32, parts: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.code == code && parts.iter().all(|part| all.contains(part)),
            "wanted {code} and {parts:?}, got {}:\n{all}",
            self.code
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Shell {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(root().join("examples"), folder.path().join("examples")).unwrap();
        Self { folder, variables: Vec::new(), cluster: None }
    }

    pub fn on_postgres() -> Self {
        let cluster = Cluster::new();
        Self { variables: vec![("COUNTERSIGN_STORE", cluster.url())], cluster: Some(cluster), ..Self::new() }
    }

    /// The arguments that name its referees' store and key, as `backup`, `restore` and `migrate` take them.
    pub fn store(&self) -> String {
        self.cluster.as_ref().map_or("data".into(), |cluster| format!("--key data/referee.key {}", cluster.url()))
    }

    /// Audits every log in its store.
    pub fn audit_all(&self, flags: &str) -> Output {
        match self.cluster {
            Some(_) => self.run(&format!("referee backup {} audited && referee audit audited {flags}", self.store())),
            None => self.run(&format!("referee audit data {flags}")),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(self.folder.path()).env_clear().stdin(Stdio::null());
        command.env("PATH", format!("{}:{}", binaries().display(), std::env::var("PATH").unwrap()));
        command.env("HOME", self.folder.path()).envs(self.variables.clone());
        command
    }

    pub fn run(&self, script: &str) -> Output {
        let output = self.command(script).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Starts a referee on the folder `data`, with its log in `referee.log`.
    pub fn serve(&self, flags: &str) -> Served {
        self.start(&format!("exec referee serve --data data --listen 127.0.0.1:0 {flags} 2>>referee.log"))
    }

    /// Starts a peer, with its log in `referee.log`.
    pub fn peer(&self, address: &str, flags: &str) -> Served {
        self.start(&format!("exec referee peer --listen {address} {flags} 2>>referee.log"))
    }

    /// Starts a script that ends in the `exec` of a server.
    pub fn start(&self, script: &str) -> Served {
        self.try_start(script)
            .unwrap_or_else(|status| panic!("the referee ended with {status}: {}", self.read("referee.log")))
    }

    pub fn try_start(&self, script: &str) -> Result<Served, ExitStatus> {
        let mut process = self.command(script).stdout(Stdio::piped()).spawn().unwrap();
        match BufReader::new(process.stdout.as_mut().unwrap()).lines().next() {
            Some(url) => Ok(Served { process, client: Client::new(&url.unwrap()).unwrap().with_retries(0) }),
            None => Err(process.wait().unwrap()),
        }
    }
}

/// A running referee. Dropping it kills the process, as `kill -9` does.
pub struct Served {
    pub process: Child,
    pub client: Client,
}

pub struct Response {
    pub status: u16,
    /// The status line and the headers, in lower case.
    pub head: String,
    pub body: String,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Served {
    /// Has every log registered now, so that the register writes nothing until one of them grows.
    pub fn settle_register(&self) {
        for status in self.client.logs(0).unwrap().logs {
            self.client.registered_checkpoint(status.log).unwrap();
        }
    }

    pub fn terminate(mut self) -> ExitStatus {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        self.process.wait().unwrap()
    }

    pub fn address(&self) -> &str {
        self.client.url().trim_start_matches("http://")
    }

    /// Sends a request and leaves the answer unread. A `Host` among `headers` replaces the right one.
    pub fn send(&self, request: &str, headers: &str, body: &[u8]) -> TcpStream {
        let host = if headers.starts_with("Host") { String::new() } else { format!("Host: {}\r\n", self.address()) };
        let head =
            format!("{request} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let mut stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream
    }

    /// The most memory that it has held, in MiB.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
    }

    pub fn metric(&self, name: &str) -> u64 {
        let metrics = self.ask("GET /metrics", "", b"").body;
        metrics.lines().find_map(|line| line.strip_prefix(&format!("countersign_{name} "))?.parse().ok()).unwrap_or(0)
    }

    pub fn export(&self, log: LogId) -> String {
        std::io::read_to_string(self.client.export(log).unwrap()).unwrap()
    }

    pub fn ask(&self, request: &str, headers: &str, body: &[u8]) -> Response {
        response(self.send(request, headers, body))
    }
}

pub fn response(mut stream: TcpStream) -> Response {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    Response { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.to_owned() }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(mut happened: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if happened() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("it never happened");
}

/// A game between two usual teams, both founded.
pub struct Game {
    pub log: LogId,
    teams: [Team; 2],
}

impl Game {
    pub fn create(client: &Client, nonce: &str, options: &Options) -> Self {
        let teams = ["white", "black"].map(|side| Team::insecure(&Board::default(), side.parse().unwrap(), nonce));
        let founders = [("white", teams[0].founder.public()), ("black", teams[1].founder.public())];
        let log = client.create(&Charter::new(nonce, founders, Some(options.to_json())).unwrap()).unwrap();
        for ((side, _), team) in founders.iter().zip(&teams) {
            client
                .submit(&Commit::new(log, side, None, team.founding(4).unwrap()).unwrap().signed_by([&team.founder]))
                .unwrap();
        }
        Self { log, teams }
    }

    pub fn new(client: &Client) -> Self {
        Self::create(client, "game", &Options::default())
    }

    pub fn keys(&self, side: &str) -> Vec<&SecretKey> {
        self.teams[usize::from(side == "black")].keys.values().collect()
    }

    /// A commit signed by its whole team.
    pub fn signed(&self, commit: &Commit) -> Envelope {
        commit.signed_by(self.keys(commit.contract()))
    }

    pub fn prepare(&self, client: &Client, san: &str) -> Envelope {
        self.signed(&client.status(self.log).unwrap().draft_move(san).unwrap())
    }

    pub fn play(&self, client: &Client, line: &str) {
        for san in line.split_whitespace() {
            client.submit(&self.prepare(client, san)).unwrap();
        }
    }

    /// A remark by White with four signatures, which can be made at any time.
    pub fn remark(&self, client: &Client, text: &str) -> Result<Envelope, client::Error> {
        let commit =
            client.status(self.log)?.draft("white", vec![Action::post("/notes/remark.text", text).unwrap()])?;
        Ok(commit.signed_by(self.keys("white").into_iter().take(4)))
    }
}
