//! The routes behind the boards: the next step of the board protocol, its tools, and its guide for agents.

use std::collections::{BTreeSet, HashMap};
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use chess::Game;
use futures_util::future::select_all;
use ledger::{LogId, PublicKey};
use parking_lot::Mutex;
use protocol::{Call, CallStage, Engine, Instruction, Place, Scene, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use service::http::{Answer, Caller, JSON, Operation, Payload, Problem, SharedWork, TEXT, json, json_bytes, typed};
use service::{GameRoutes, Referee};
use tokio::sync::{OnceCell, watch};
use tokio::time::Instant;

/// A place as it is once one of its logs has grown past these sizes.
type NextScenes = SharedWork<(Place, Vec<(LogId, u64)>), Arc<SharedScene>>;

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
#[derive(Clone)]
struct Watched {
    log: LogId,
    size: watch::Receiver<u64>,
    /// The call goes on once the log has more entries than this.
    seen: u64,
}

/// Whether a call has a step for its caller, or must wait.
#[derive(Clone)]
enum Readiness {
    /// This is a [`NextStep`] as JSON.
    Ready(Bytes),
    Waiting {
        logs: Vec<Watched>,
        session: u64,
    },
}

/// One reading of a place for all the calls that waited on it. Calls that are alike share their answer too.
struct SharedScene {
    /// The calls take turns with it, since a copy for each could be as large as both contracts and their pools.
    scene: Mutex<Scene<'static>>,
    involved_keys: BTreeSet<PublicKey>,
    answers: Mutex<HashMap<Likeness, Arc<OnceCell<Readiness>>>>,
}

/// All of a waiting call that its answer depends on.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    name: String,
    revision: Option<String>,
    session: Option<u64>,
    stage: Discriminant<CallStage>,
    keys: BTreeSet<PublicKey>,
}

impl SharedScene {
    fn read(referee: &Referee<Game>, place: Place) -> Result<Arc<Self>, Problem> {
        let scene = Scene::read(referee, place, &[])?;
        Ok(Arc::new(Self { involved_keys: scene.involved_keys(), scene: scene.into(), answers: Mutex::default() }))
    }

    fn step(&self, call: &Call, engine: Option<Engine>) -> Instruction {
        let mut scene = self.scene.lock();
        scene.set_keys(call.keys.clone());
        protocol::step_in(&scene, call, engine)
    }

    /// The place for the answer to `call`.
    fn answer_to(&self, call: &Call) -> Arc<OnceCell<Readiness>> {
        let likeness = Likeness {
            name: call.name.clone(),
            revision: call.input["revision"].as_str().map(str::to_owned),
            session: call.session,
            stage: discriminant(&call.progress),
            keys: call.keys.iter().filter(|key| self.involved_keys.contains(key)).copied().collect(),
        };
        self.answers.lock().entry(likeness).or_default().clone()
    }
}

pub fn routes() -> GameRoutes<Game> {
    let of_step = Operation::new("stepBoard", "The next step of a call of the board protocol")
        .takes::<Call>()
        .answers::<NextStep>(200, "The step");
    let of_tools = Operation::new("listTools", "The tools of the board protocol").answers::<Tools>(200, "The tools");
    let of_guide = Operation::new("getLlmsTxt", "How an agent plays").answers_with("text/plain", "The guide").public();
    GameRoutes::default()
        .post("/v1/board", next_step, of_step)
        .get("/v1/board/tools", || async { json(&Tools { tools: protocol::tools().into() }) }, of_tools)
        .get("/llms.txt", || async { typed(TEXT, protocol::llms_txt()) }, of_guide)
        .with_extension(NextScenes::default())
}

fn readiness(referee: &Referee<Game>, instruction: Instruction) -> Result<Readiness, Problem> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let step = match instruction {
        Instruction::Answer(answer) => NextStep::Answer(answer),
        Instruction::Create(charter) => NextStep::Create(text(&charter.to_bytes())),
        Instruction::Prepare(commit) => NextStep::Prepare(text(commit.canonical())),
        Instruction::Play(commit) => NextStep::Play(text(commit.canonical())),
        Instruction::Wait(sizes, session) => {
            let mut logs = Vec::new();
            for (log, seen) in sizes {
                logs.push(Watched { log, size: referee.watch(log)?, seen });
            }
            return Ok(Readiness::Waiting { logs, session });
        }
    };
    Ok(Readiness::Ready(json_bytes(&step)?))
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
    Extension(next_scenes): Extension<NextScenes>,
    caller: Caller,
    body: Payload,
) -> Answer {
    let mut call: Call = body.parse()?;
    if call.name == "watch" {
        // This is the one call that takes any input, and a wait should not hold what is never read.
        call.input = serde_json::json!({"revision": call.input["revision"].as_str()});
    }
    let engine = engine.map(|Extension(BoardEngine(engine))| engine);
    let deadline = Instant::now() + caller.long_poll();
    let work_on = |call: &Call| {
        let referee = referee.clone();
        let call = call.clone();
        move || readiness(&referee, protocol::step(&*referee, &call, engine)?)
    };
    let mut outcome = caller.work(work_on(&call)).await?;
    loop {
        let (logs, session) = match outcome {
            Readiness::Ready(step) => return Ok(typed(JSON, step)),
            Readiness::Waiting { logs, session } => (logs, session),
        };
        call.session.get_or_insert(session);
        let place = call.place;
        let ticket = next_scenes.ticket((place, logs.iter().map(|watched| (watched.log, watched.seen)).collect()));
        tokio::select! {
            true = any_grows(logs) => {}
            () = tokio::time::sleep_until(deadline) => {
                call.progress = CallStage::TimedOut;
                outcome = caller.resume(work_on(&call)).await?;
                continue;
            }
            () = caller.stopped() => return Err(Problem::stopping()),
        }
        let reader = referee.clone();
        let shared = ticket.redeem(&caller, move || SharedScene::read(&reader, place)).await?;
        let answer = shared.answer_to(&call);
        let work = || {
            let (referee, call) = (referee.clone(), call.clone());
            caller.resume(move || readiness(&referee, shared.step(&call, engine)))
        };
        outcome = answer.get_or_try_init(work).await?.clone();
    }
}
