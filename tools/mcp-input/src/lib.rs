//! Reads an MCP client's messages as clients really send them.
//!
//! The SDK refuses `"arguments": null`, which clients send for a tool that takes none. It also drops a line that is not
//! JSON without a word, so the client waits for ever. Everything else is left to the SDK.

use std::borrow::Cow;
use std::io;

use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::transport::io::{StdioReader, StdioWriter, stdio_pipes};
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

/// How much of the input may wait for the SDK.
const BUFFER_BYTES: usize = 64 * 1024;

/// The `message` without `"arguments": null`. It is an error if it is not JSON.
pub fn mended(message: &[u8]) -> Result<Cow<'_, [u8]>, serde_json::Error> {
    let mut parsed: Value = serde_json::from_slice(message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message))?;
    match parsed.get_mut("params") {
        Some(Value::Object(parameters)) if parameters.get("arguments").is_some_and(Value::is_null) => {
            parameters.remove("arguments");
            Ok(format!("{parsed}\n").into_bytes().into())
        }
        _ => Ok(message.into()),
    }
}

/// A server's standard input and output.
pub struct Stdio {
    sdk: AsyncRwTransport<RoleServer, DuplexStream, StdioWriter>,
    /// What was wrong with each line that was not JSON.
    faults: mpsc::Receiver<serde_json::Error>,
}

impl Stdio {
    /// Starts to read. It must be called within a Tokio runtime.
    pub fn open() -> Self {
        let (to_sdk, mended_lines) = tokio::io::duplex(BUFFER_BYTES);
        let (sender, faults) = mpsc::channel(1);
        let (input, output) = stdio_pipes();
        tokio::spawn(pass_lines(input, to_sdk, sender));
        Self { sdk: AsyncRwTransport::new(mended_lines, output), faults }
    }
}

async fn pass_lines(
    input: StdioReader,
    mut to_sdk: DuplexStream,
    faults: mpsc::Sender<serde_json::Error>,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    // A line that is too long passes in pieces, for the SDK to refuse.
    let mut is_in_long_line = false;
    loop {
        let mut line = Vec::new();
        if (&mut input).take(DEFAULT_MAX_LINE_LENGTH as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let goes_on = !line.ends_with(b"\n");
        if std::mem::replace(&mut is_in_long_line, goes_on) || goes_on {
            to_sdk.write_all(&line).await?;
        } else if !line.trim_ascii().is_empty() {
            match mended(&line) {
                Ok(line) => to_sdk.write_all(&line).await?,
                Err(fault) => faults.send(fault).await.map_err(io::Error::other)?,
            }
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, item: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.sdk.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            let fault = tokio::select! {
                biased;
                Some(fault) = self.faults.recv() => fault,
                message = self.sdk.receive() => return message,
            };
            let error =
                ErrorData::parse_error(format!("this is not JSON ({fault}); send one message on each line"), None);
            // The SDK may drop this future at any time, and the answer must still be written whole.
            let answer = tokio::spawn(self.sdk.send(TxJsonRpcMessage::<RoleServer>::error(error, None)));
            answer.await.ok()?.ok()?;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.sdk.close().await
    }
}
