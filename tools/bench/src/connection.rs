//! The smallest HTTP client that can submit a commit. It runs on the referee's own cores, so it has to cost little.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use client::Client;
use ledger::Envelope;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;

/// Room for any answer to a commit.
const ANSWER_BYTES: usize = 8192;

/// The bytes of the whole request that submits `envelope`.
pub fn request(envelope: &Envelope) -> Vec<u8> {
    let log = envelope.commit.log();
    let body = envelope.to_bytes();
    let head = format!(
        "POST /v1/logs/{log}/commits HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    [head.into_bytes(), body].concat()
}

/// Whether all of an answer has come, after a read that added `new_bytes` to it. A whole answer is an error unless it
/// says that the commit was newly accepted.
fn is_whole(answer: &[u8], new_bytes: usize) -> Result<bool> {
    ensure!(new_bytes > 0, "the referee closed the connection");
    let text = String::from_utf8_lossy(answer);
    let Some((head, body)) = text.split_once("\r\n\r\n") else { return Ok(false) };
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    if body.len() < length.context("an answer has no length")? {
        return Ok(false);
    }
    ensure!(head.starts_with("HTTP/1.1 201"), "a commit was not accepted: {body}");
    Ok(true)
}

/// One connection to a referee, kept open.
pub struct Connection {
    stream: TcpStream,
}

impl Connection {
    pub fn to(client: &Client) -> Result<Self> {
        let stream = TcpStream::connect(client.url().trim_start_matches("http://"))?;
        stream.set_nodelay(true)?;
        Ok(Self { stream })
    }

    /// Sends a request, reads the whole answer, and fails unless the commit was newly accepted.
    pub fn submit(&mut self, request: &[u8]) -> Result<()> {
        self.stream.write_all(request)?;
        let mut answer = [0; ANSWER_BYTES];
        let mut length = 0;
        loop {
            let new_bytes = self.stream.read(&mut answer[length..])?;
            length += new_bytes;
            if is_whole(&answer[..length], new_bytes)? {
                return Ok(());
            }
        }
    }
}

/// A client that sends each request when the last has been answered, and takes its connections in turn.
pub struct Submitter {
    pub connections: Vec<Connection>,
    pub requests: Vec<Vec<u8>>,
}

impl Submitter {
    async fn run(self) -> Result<()> {
        let mut streams = Vec::new();
        for Connection { stream } in self.connections {
            stream.set_nonblocking(true)?;
            streams.push(tokio::net::TcpStream::from_std(stream)?);
        }
        let mut answer = Vec::with_capacity(ANSWER_BYTES);
        let turns = (0..streams.len()).cycle();
        for (request, turn) in self.requests.iter().zip(turns) {
            let stream = &mut streams[turn];
            stream.write_all(request).await?;
            answer.clear();
            loop {
                let new_bytes = stream.read_buf(&mut answer).await?;
                if is_whole(&answer, new_bytes)? {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Runs all the submitters at once. They share this thread, which leaves the other cores to the referee.
pub fn submit_all(submitters: Vec<Submitter>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(async {
        let tasks: JoinSet<_> = submitters.into_iter().map(Submitter::run).collect();
        tasks.join_all().await.into_iter().collect()
    })
}
