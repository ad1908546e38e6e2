//! The least that can submit a commit over HTTP. The load runs on the referee's own cores, so it has to cost little.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use client::Client;
use ledger::Envelope;

/// The bytes of a whole request.
pub fn request(envelope: &Envelope) -> Vec<u8> {
    let (log, body) = (envelope.commit.log(), envelope.to_bytes());
    let head = format!(
        "POST /v1/logs/{log}/commits HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    [head.into_bytes(), body].concat()
}

/// One connection, kept open.
pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn to(client: &Client) -> Result<Self> {
        let stream = TcpStream::connect(client.url().trim_start_matches("http://"))?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Sends a request, reads the whole answer, and fails unless the commit was newly accepted.
    pub fn submit(&mut self, request: &[u8]) -> Result<()> {
        self.0.get_mut().write_all(request)?;
        let mut head = String::with_capacity(256);
        while self.0.read_line(&mut head)? > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.context("the referee closed the connection")?];
        self.0.read_exact(&mut body)?;
        ensure!(head.starts_with("HTTP/1.1 201"), "a commit was not accepted: {}", String::from_utf8_lossy(&body));
        Ok(())
    }
}
