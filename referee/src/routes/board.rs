//! The route behind the boards: a step of the board protocol.

use std::sync::Arc;

use axum::response::Response;
use futures_util::future::select_all;
use ledger::{LogId, Origin, Rejection};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::request::Payload;
use super::routes::document;
use super::{Caller, Problem};
use crate::protocol::{self, Call, Progress, Reader, Step};
use crate::{Error, Referee, view};

impl Reader for Referee {
    type Error = Error;

    fn origin(&self) -> &Origin {
        self.notary().origin()
    }

    fn status(&self, log: LogId) -> Result<Option<Value>, Error> {
        match self.read(log, |open| view::status(open.log())) {
            Err(Error::NoLog(_)) => Ok(None),
            status => status.map(Some),
        }
    }

    fn contract(&self, log: LogId, name: &str) -> Result<Value, Error> {
        self.read(log, |open| view::contract(open, name))?
    }
}

pub(super) fn parsed<T: DeserializeOwned>(body: &[u8]) -> Result<T, Rejection> {
    serde_json::from_slice(body).map_err(|error| Rejection::malformed("body", format!("{:.300}", error.to_string())))
}

/// The caller's next step. A wait is done here, and is not one.
pub(super) async fn step(app: Caller, Payload(body): Payload) -> Result<Response, Problem> {
    let (mut call, engine) = (Arc::new(parsed::<Call>(&body)?), app.engine);
    let (deadline, mut admitted) = (tokio::time::Instant::now() + app.limits.long_poll, false);
    loop {
        let asked = call.clone();
        let next = move |referee: &Referee| {
            let step = protocol::step(referee, &asked, engine)?;
            let logs = if let Step::Wait(sizes, _) = &step { &sizes[..] } else { &[] };
            let watched =
                logs.iter().map(|(log, size)| Ok((referee.watch(*log)?, *size))).collect::<Result<Vec<_>, Error>>()?;
            Ok((step, watched))
        };
        let (step, watched) =
            if std::mem::replace(&mut admitted, true) { app.resume(next).await? } else { app.work(next).await? };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let session = match step {
            Step::Answer(answer) => return Ok(document(&json!({"answer": answer}))),
            Step::Create(charter) => return Ok(document(&json!({"create": text(&charter.to_bytes())}))),
            Step::Prepare(commit) => return Ok(document(&json!({"prepare": text(commit.canonical())}))),
            Step::Play(commit) => return Ok(document(&json!({"play": text(commit.canonical())}))),
            Step::Wait(_, session) => session,
        };
        let grown = watched
            .into_iter()
            .map(|(mut size, seen)| Box::pin(async move { size.wait_for(|size| *size > seen).await.is_ok() }));
        let call = Arc::make_mut(&mut call);
        call.session.get_or_insert(session);
        tokio::select! {
            (true, ..) = select_all(grown) => {}
            () = tokio::time::sleep_until(deadline) => call.progress = Progress::TimedOut,
            () = app.stopped() => return Err(Problem::stopping()),
        }
    }
}
