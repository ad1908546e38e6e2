//! The routes behind the boards: the next step of the board protocol, its tools, and its guide for agents.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use chess::Game;
use futures_util::future::select_all;
use protocol::{Call, CallStage, Engine, Instruction, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use service::http::{Answer, Caller, Operation, Payload, Problem, TEXT, json, typed};
use service::{GameRoutes, Referee};
use tokio::sync::watch;
use tokio::time::Instant;

/// The engine against which a board can be played, if the server has been given one.
#[derive(Clone, Copy)]
pub struct BoardEngine(pub Engine);

/// What the caller is to do next. A charter or a commit is given as the very text that is to be sent or signed.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NextStep {
    /// Give this answer.
    Answer(Value),
    /// Create the log of this charter.
    Create(String),
    /// Sign and submit this commit, which only makes ready for the call.
    Prepare(String),
    /// Sign and submit this commit, and report the verdict.
    Play(String),
}

/// The tools of the board protocol.
#[derive(Serialize, JsonSchema)]
struct Tools {
    tools: Vec<Tool>,
}

/// A log that a call waits on.
struct Watched {
    size: watch::Receiver<u64>,
    /// The call goes on once the log has more entries than this.
    seen: u64,
}

/// Whether a call has a step for its caller, or must wait.
enum Readiness {
    Ready(NextStep),
    Waiting { logs: Vec<Watched>, session: u64 },
}

pub fn routes() -> GameRoutes<Game> {
    let of_step = Operation::new("stepBoard", "The next step of a call of the board protocol")
        .takes::<Call>()
        .answers::<NextStep>(200, "The step");
    let of_tools = Operation::new("listTools", "The tools of the board protocol").answers::<Tools>(200, "The tools");
    let of_guide = Operation::new("getLlmsTxt", "How an agent plays").answers_with("text/plain", "The guide");
    GameRoutes::default()
        .post("/v1/board", next_step, of_step)
        .get("/v1/board/tools", || async { json(&Tools { tools: protocol::tools().into() }) }, of_tools)
        .get("/llms.txt", || async { typed(TEXT, protocol::llms_txt()) }, of_guide)
}

fn readiness(referee: &Referee<Game>, call: &Call, engine: Option<Engine>) -> Result<Readiness, Problem> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let step = match protocol::step(referee, call, engine)? {
        Instruction::Answer(answer) => NextStep::Answer(answer),
        Instruction::Create(charter) => NextStep::Create(text(&charter.to_bytes())),
        Instruction::Prepare(commit) => NextStep::Prepare(text(commit.canonical())),
        Instruction::Play(commit) => NextStep::Play(text(commit.canonical())),
        Instruction::Wait(sizes, session) => {
            let mut logs = Vec::new();
            for (log, seen) in sizes {
                logs.push(Watched { size: referee.watch(log)?, seen });
            }
            return Ok(Readiness::Waiting { logs, session });
        }
    };
    Ok(Readiness::Ready(step))
}

/// Completes when one of `logs` has grown, with true; or with false if that log has been closed.
async fn any_grows(logs: Vec<Watched>) -> bool {
    let grows = |mut log: Watched| Box::pin(async move { log.size.wait_for(|size| *size > log.seen).await.is_ok() });
    let (has_grown, ..) = select_all(logs.into_iter().map(grows)).await;
    has_grown
}

/// Answers with the caller's next step. If the protocol says to wait, the waiting is done here.
async fn next_step(
    State(referee): State<Arc<Referee<Game>>>,
    engine: Option<Extension<BoardEngine>>,
    caller: Caller,
    body: Payload,
) -> Answer {
    let mut call: Call = body.parse()?;
    let engine = engine.map(|Extension(BoardEngine(engine))| engine);
    let deadline = Instant::now() + caller.limits().long_poll;
    let work_on = |call: &Call| {
        let referee = referee.clone();
        let call = call.clone();
        move || readiness(&referee, &call, engine)
    };
    let mut readiness = caller.work(work_on(&call)).await?;
    loop {
        let (logs, session) = match readiness {
            Readiness::Ready(step) => return json(&step),
            Readiness::Waiting { logs, session } => (logs, session),
        };
        call.session.get_or_insert(session);
        tokio::select! {
            true = any_grows(logs) => {}
            () = tokio::time::sleep_until(deadline) => call.progress = CallStage::TimedOut,
            () = caller.stopped() => return Err(Problem::stopping()),
        }
        readiness = caller.resume(work_on(&call)).await?;
    }
}
