//! The calls that are under way. Each runs by itself, so no request that ends or times out can cut one short.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{JsonObject, ProgressNotificationParam, RequestId};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServiceError};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;

use super::answers;
use super::job::{Answer, Job, Progress};
use super::server::{Server, passed_on};
use crate::{Call, Denial, Gate, Permit, Ticket, Waiting};

/// The longest that a request is held for a call that waits. Clients usually give up after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
/// A client that has asked for progress hears so often that its request is still being worked on.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// An answer counts as received once it has been out for so long, with no crash and no cancellation.
const DELIVERY_TIME: Duration = Duration::from_secs(1);
/// The most calls that may wait for signatures at once.
const MOST_WAITING: usize = 32;
/// The most calls that may be under way at once.
const MOST_UNDER_WAY: usize = 256;
/// The most answers that are kept for an agent that has not come for them.
const MOST_KEPT_ANSWERS: usize = 64;
/// The fewest digits that stand for a call's id.
const SHORTEST_ID: usize = 8;

type Request = RequestContext<RoleServer>;

/// Which news of a call ends a request, before the call itself has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    /// The request ends as soon as the call has to wait for a signature.
    UntilItWaits,
    /// The request ends after [`LONGEST_WAIT`].
    ForAWhile,
}

pub struct Desk {
    gate: Arc<Gate>,
    server: Arc<Server>,
    secrets: Vec<String>,
    /// The calls that the agent may still ask about, oldest first.
    jobs: Mutex<Vec<Arc<Job>>>,
    places_to_wait: Semaphore,
    places_under_way: Arc<Semaphore>,
}

impl Desk {
    pub fn new(gate: Arc<Gate>, server: Arc<Server>, secrets: Vec<String>) -> Self {
        Self {
            gate,
            server,
            secrets,
            jobs: Mutex::default(),
            places_to_wait: Semaphore::new(MOST_WAITING),
            places_under_way: Arc::new(Semaphore::new(MOST_UNDER_WAY)),
        }
    }

    /// Answers a call of one of the server's tools.
    pub async fn call(self: &Arc<Self>, name: &str, arguments: JsonObject, request: &Request) -> Answer {
        let Some(tool) = self.server.tool(name).await.map_err(passed_on)? else {
            return Err(ErrorData::invalid_params("there is no such tool here; tools/list has those that are", None));
        };
        let call = match Call::of_tool(name, &tool.declared, arguments, &self.secrets) {
            Ok(call) => call.read_only(tool.is_read_only),
            Err(denial) => return Ok(answers::denied(None, &denial)),
        };
        let earlier = self.jobs.lock().iter().find(|job| job.is_repeated_by(&call)).cloned();
        if let Some(job) = earlier {
            let mut answer = self.follow(&job, job.progress.subscribe(), Patience::UntilItWaits, request).await;
            if let (Ok(result), Some(_)) = (&mut answer, job.ending()) {
                answers::mark_as_repeated(result, job.id);
            }
            return answer;
        }
        let (job, progress) = match self.begin(call) {
            Ok(begun) => begun,
            Err(denial) => return Ok(answers::denied(None, &denial)),
        };
        let answer = self.follow(&job, progress, Patience::UntilItWaits, request).await;
        // Nobody knows of a call that was cancelled before it had any answer, so it must not run later.
        if request.ct.is_cancelled() && self.withdraw_job(&job).await {
            self.jobs.lock().retain(|other| other.id != job.id);
        }
        answer
    }

    fn begin(self: &Arc<Self>, call: Call) -> Result<(Arc<Job>, watch::Receiver<Progress>), Denial> {
        self.check_server()?;
        let too_many = |_| Denial::Unfit(format!("{MOST_UNDER_WAY} calls are under way already; wait for those first"));
        let place = self.places_under_way.clone().try_acquire_owned().map_err(too_many)?;
        let ticket = self.gate.propose(&call)?;
        let job = Arc::new(Job::new(ticket.id(), &call));
        self.jobs.lock().push(job.clone());
        let progress = job.progress.subscribe();
        let (desk, running) = (self.clone(), job.clone());
        tokio::spawn(async move {
            desk.carry_out(&running, ticket, &call).await;
            drop(place);
        });
        Ok((job, progress))
    }

    fn check_server(&self) -> Result<(), Denial> {
        if self.server.peer.is_transport_closed() {
            return Err(Denial::Unfit("the MCP server has stopped; have the user start the gate again".into()));
        }
        Ok(())
    }

    async fn carry_out(self: &Arc<Self>, job: &Arc<Job>, ticket: Ticket, call: &Call) {
        let (desk, waiter) = (self.clone(), job.clone());
        let obtained = tokio::task::spawn_blocking(move || desk.obtain(&waiter, ticket)).await;
        let permit = obtained.unwrap_or_else(|error| Err(Denial::Unfit(error.to_string())));
        if let Err(denial) = permit.and_then(|_| self.check_server().inspect_err(|_| self.gate.close(job.id))) {
            return job.end(Ok(answers::denied(Some(job.id), &denial)), false);
        }
        job.progress.send_replace(Progress::Running);
        match self.server.call(call).await {
            Ok(result) => job.end(Ok(result), true),
            Err(ServiceError::McpError(error)) => job.end(Err(error), true),
            Err(error) if job.is_read_only => job.end(Err(passed_on(error)), true),
            Err(error) => {
                self.set_aside(job);
                let what = format!("The server did not answer the call ({error}), which may have taken effect.");
                job.end(Ok(answers::unknown(job.id, &what)), false);
            }
        }
    }

    fn obtain(&self, job: &Job, ticket: Ticket) -> Result<Permit, Denial> {
        let mut place = None;
        self.gate.obtain(ticket, &mut |waiting: &Waiting| {
            if place.is_none() {
                let too_many =
                    |_| Denial::Unfit(format!("{MOST_WAITING} calls wait for signatures already; withdraw some"));
                place = Some(self.places_to_wait.try_acquire().map_err(too_many)?);
            }
            job.progress.send_replace(Progress::Waiting(waiting.clone()));
            Ok(())
        })
    }

    /// Records that the outcome of `job` will never be told.
    fn set_aside(&self, job: &Job) {
        if job.is_read_only {
            self.gate.close(job.id);
        } else if let Err(denial) = self.gate.close_as_unknown(job.id, &job.fingerprint) {
            tracing::error!("the outcome of {} is unknown, and {denial}", job.id);
        }
    }

    /// Waits for `job` on behalf of `request`.
    async fn follow(
        &self,
        job: &Job,
        mut progress: watch::Receiver<Progress>,
        patience: Patience,
        request: &Request,
    ) -> Answer {
        let deadline = Instant::now() + LONGEST_WAIT;
        let mut ticks = tokio::time::interval_at(Instant::now() + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
        let mut seconds = 0.0;
        loop {
            if request.ct.is_cancelled() {
                return Err(ErrorData::internal_error("the request was cancelled", None));
            }
            let is_over_time = patience == Patience::ForAWhile && Instant::now() >= deadline;
            match &*progress.borrow_and_update() {
                Progress::Ended { answer, .. } => {
                    job.note_answered(&request.id);
                    return answer.clone();
                }
                Progress::Waiting(waiting) if patience == Patience::UntilItWaits || is_over_time => {
                    job.note_told_of_waiting();
                    return Ok(answers::waiting(job.id, waiting, &self.gate.page()));
                }
                _ if is_over_time => return Ok(answers::under_way(job.id)),
                _ => {}
            }
            tokio::select! {
                _ = progress.changed() => {}
                () = request.ct.cancelled() => {}
                () = tokio::time::sleep_until(deadline), if patience == Patience::ForAWhile => {}
                _ = ticks.tick() => {
                    seconds += PROGRESS_INTERVAL.as_secs_f64();
                    if let Some(token) = request.meta.get_progress_token() {
                        let _ = request.peer.notify_progress(ProgressNotificationParam::new(token, seconds)).await;
                    }
                }
            }
        }
    }

    /// Answers `countersign_wait`.
    pub async fn wait(&self, arguments: &JsonObject, request: &Request) -> Answer {
        let Some(digits) = id_in(arguments) else { return Ok(answers::no_such_call()) };
        if let Some(job) = self.job_named(&digits) {
            return self.follow(&job, job.progress.subscribe(), Patience::ForAWhile, request).await;
        }
        Ok(match self.gate.unknown_call(&digits) {
            Ok(Some(id)) => {
                answers::unknown(id, "The call was begun, and its outcome was lost. It may have taken effect.")
            }
            Ok(None) => answers::no_such_call(),
            Err(denial) => return Err(ErrorData::internal_error(denial.to_string(), None)),
        })
    }

    /// Answers `countersign_withdraw`.
    pub async fn withdraw(&self, arguments: &JsonObject, request: &Request) -> Answer {
        let Some(digits) = id_in(arguments) else { return Ok(answers::no_such_call()) };
        let failed = |denial: Denial| ErrorData::internal_error(denial.to_string(), None);
        if let Some(id) = self.gate.unknown_call(&digits).map_err(failed)? {
            self.gate.dismiss(id).map_err(failed)?;
            self.jobs.lock().retain(|job| job.id != id);
            return Ok(answers::withdrawn(id, "The call is set aside. The same call can now be made as a new one."));
        }
        let Some(job) = self.job_named(&digits) else { return Ok(answers::no_such_call()) };
        if self.withdraw_job(&job).await {
            job.note_answered(&request.id);
            return Ok(answers::withdrawn(job.id, "The call is withdrawn, and will never run."));
        }
        // It is too late, so the agent is told what has become of the call.
        self.follow(&job, job.progress.subscribe(), Patience::ForAWhile, request).await
    }

    async fn withdraw_job(&self, job: &Job) -> bool {
        let (gate, id) = (self.gate.clone(), job.id);
        tokio::task::spawn_blocking(move || gate.withdraw(id)).await.unwrap_or(false)
    }

    fn job_named(&self, digits: &str) -> Option<Arc<Job>> {
        self.jobs.lock().iter().find(|job| job.id.to_string().starts_with(digits)).cloned()
    }

    pub fn note_cancelled(&self, request: &RequestId) {
        self.jobs.lock().iter().for_each(|job| job.note_cancelled(request));
    }

    /// Forgets the calls whose answers have been out for at least `time`.
    pub fn close_answered(&self, time: Duration) {
        let is_over = |job: &mut Arc<Job>| job.since_answered().is_some_and(|since| since >= time);
        let over: Vec<Arc<Job>> = self.jobs.lock().extract_if(.., is_over).collect();
        for job in over.iter().filter(|job| job.ending().is_some_and(|(_, has_started)| has_started)) {
            self.gate.close(job.id);
        }
    }

    /// Forgets the calls that are over, and the oldest of the answers that nobody has come for.
    pub fn tidy(&self) {
        self.close_answered(DELIVERY_TIME);
        let is_unclaimed = |job: &&Arc<Job>| {
            job.since_answered().is_none() && job.ending().is_some_and(|(at, _)| at.elapsed() > DELIVERY_TIME)
        };
        let unclaimed: Vec<Arc<Job>> = self.jobs.lock().iter().filter(is_unclaimed).cloned().collect();
        for job in unclaimed.iter().rev().skip(MOST_KEPT_ANSWERS) {
            if job.ending().is_some_and(|(_, has_started)| has_started) {
                self.set_aside(job);
            }
            self.jobs.lock().retain(|other| other.id != job.id);
        }
    }
}

/// The start of a call's id, from the arguments of one of the gate's own tools.
fn id_in(arguments: &JsonObject) -> Option<String> {
    Some(arguments.get("call")?.as_str()?.trim().to_ascii_lowercase()).filter(|digits| digits.len() >= SHORTEST_ID)
}
