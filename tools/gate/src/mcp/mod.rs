//! A [`Gate`] between an agent's MCP client and an MCP server.
//!
//! The *server* is the one that has the tools. To the agent the gate looks like that server, with two more tools by
//! which to wait for a call and to withdraw one.

mod answers;
mod desk;
mod handler;
mod job;
mod server;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::signal::unix::{SignalKind, signal};

use self::desk::Desk;
use self::handler::Handler;
use self::server::Server;
pub use self::server::{Allowed, Target};
use crate::{Gate, starter};

/// How often the answered calls are forgotten, and the declines that have failed are sent again.
const TIDY_INTERVAL: Duration = Duration::from_secs(1);

/// What a server says of itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// Its name.
    pub name: String,
    /// Its tools.
    pub tools: Vec<starter::Tool>,
}

/// Starts or calls the server at `target`, and asks for its tools. None of them is called.
pub fn survey(target: &Target) -> io::Result<Survey> {
    run(async {
        let server = Server::connect(target, Allowed::default()).await?;
        let survey = Survey { name: server.name(), tools: server.known_tools() };
        server.close().await;
        Ok(survey)
    })
}

/// Serves the agent on standard input and output, until that ends or a signal comes. The calls that still wait then
/// are declined. `secrets` names the arguments that must not be logged.
pub fn serve_stdio(gate: Gate, target: &Target, allowed: Allowed, secrets: Vec<String>) -> io::Result<()> {
    let gate = Arc::new(gate);
    let outcome = run(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut hang_up = signal(SignalKind::hangup())?;
        let server = Arc::new(Server::connect(target, allowed).await?);
        let desk = Arc::new(Desk::new(gate.clone(), server.clone(), secrets));
        let outcome = tokio::select! {
            outcome = serve(Handler::new(desk.clone(), server.clone())) => outcome,
            () = keep_tidy(&gate, &desk) => Ok(()),
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            _ = hang_up.recv() => Ok(()),
        };
        desk.close_answered(Duration::ZERO);
        // This blocks the runtime, which has nothing left to do that matters more.
        gate.withdraw_all();
        server.close().await;
        outcome
    });
    gate.withdraw_all();
    outcome
}

async fn serve(handler: Handler) -> io::Result<()> {
    let service = match handler.serve(mcp_input::Stdio::open()).await {
        Ok(service) => service,
        // A client may leave before it has said anything.
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(io::Error::other(error)),
    };
    service.waiting().await.map(drop).map_err(io::Error::other)
}

/// Reads the log ahead of the first call, and then does the gate's chores for ever.
async fn keep_tidy(gate: &Arc<Gate>, desk: &Arc<Desk>) {
    let reader = gate.clone();
    tokio::task::spawn_blocking(move || {
        reader.decline_leftovers();
        if let Err(denial) = reader.catch_up() {
            tracing::warn!("no call can run for now: {denial}");
        }
    });
    loop {
        tokio::time::sleep(TIDY_INTERVAL).await;
        let (gate, desk) = (gate.clone(), desk.clone());
        let chores = move || {
            desk.tidy();
            gate.decline_leftovers();
        };
        let _ = tokio::task::spawn_blocking(chores).await;
    }
}

fn run<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // Neither a read of standard input nor a long poll can be cancelled, so an ordinary shutdown would wait for them.
    runtime.shutdown_background();
    outcome
}
