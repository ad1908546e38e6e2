//! The least that can submit a commit over HTTP. The load runs on the referee's own cores, so it has to cost little.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use client::Client;
use ledger::Envelope;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Room for any answer to a commit.
const ANSWER_BYTES: usize = 8192;

/// The bytes of a whole request.
pub fn request(envelope: &Envelope) -> Vec<u8> {
    let (log, body) = (envelope.commit.log(), envelope.to_bytes());
    let head = format!(
        "POST /v1/logs/{log}/commits HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    [head.into_bytes(), body].concat()
}

/// Whether `answer`, of which `read` bytes are new, is whole. It fails unless the commit was newly accepted.
fn is_whole(answer: &[u8], read: usize) -> Result<bool> {
    ensure!(read > 0, "the referee closed the connection");
    let text = String::from_utf8_lossy(answer);
    let Some((head, body)) = text.split_once("\r\n\r\n") else { return Ok(false) };
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let whole = body.len() >= length.context("an answer has no length")?;
    ensure!(!whole || head.starts_with("HTTP/1.1 201"), "a commit was not accepted: {body}");
    Ok(whole)
}

/// One connection, kept open.
pub struct Connection(TcpStream);

impl Connection {
    pub fn to(client: &Client) -> Result<Self> {
        let stream = TcpStream::connect(client.url().trim_start_matches("http://"))?;
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    /// Sends a request, reads the whole answer, and fails unless the commit was newly accepted.
    pub fn submit(&mut self, request: &[u8]) -> Result<()> {
        self.0.write_all(request)?;
        let (mut answer, mut length) = ([0; ANSWER_BYTES], 0);
        loop {
            let read = self.0.read(&mut answer[length..])?;
            length += read;
            if is_whole(&answer[..length], read)? {
                return Ok(());
            }
        }
    }
}

/// Has every player submit its requests one after another, over its connections in turn. They share this thread.
pub fn submit_all(players: Vec<(Vec<Connection>, Vec<Vec<u8>>)>) -> Result<()> {
    let play = async |(connections, requests): (Vec<Connection>, Vec<Vec<u8>>)| {
        let adopt =
            |Connection(stream)| stream.set_nonblocking(true).and_then(|()| tokio::net::TcpStream::from_std(stream));
        let mut streams = connections.into_iter().map(adopt).collect::<Result<Vec<_>, _>>()?;
        let mut answer = Vec::with_capacity(ANSWER_BYTES);
        for (request, turn) in requests.iter().zip((0..streams.len()).cycle()) {
            streams[turn].write_all(request).await?;
            answer.clear();
            while !streams[turn].read_buf(&mut answer).await.map(|read| is_whole(&answer, read))?? {}
        }
        anyhow::Ok(())
    };
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        players.into_iter().map(play).collect::<tokio::task::JoinSet<_>>().join_all().await.into_iter().collect()
    })
}
