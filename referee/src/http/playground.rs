//! The rule playground: what `contract check` says of two texts. It needs no token, so its work is strictly bounded.

use axum::response::Response;
use contract_lang::analysis::{Options, Settings, Stop};
use contract_lang::testfile::TestFile;
use contract_lang::{Check, Source, toml_reader};
use ledger::Rejection;
use serde::Deserialize;

use super::board::parsed;
use super::request::Payload;
use super::routes::document;
use super::{Caller, Problem};
use crate::chess::Declaration;

/// The bytes of each of the two texts.
const TEXT_BYTES: usize = 16 * 1024;
/// The members and values that the scenarios may start with.
const VALUES: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texts {
    rules: String,
    #[serde(default)]
    tests: String,
}

/// Ends an analysis when the request that waits for it is dropped, as it is when the client hangs up.
struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.request();
    }
}

/// One check runs at a time, on a fifth of the usual work.
pub(super) async fn check(app: Caller, Payload(body): Payload) -> Result<Response, Problem> {
    let texts: Texts = parsed(&body)?;
    let longest = texts.rules.len().max(texts.tests.len());
    Rejection::unless_within(longest, TEXT_BYTES, "bytes in a text for the playground")?;
    let admitted = app.admit()?;
    let turn = app.shares.playground.clone().acquire_owned();
    let turn = tokio::time::timeout(app.limits.request_timeout, turn).await.map_err(|_| Problem::overloaded())?;

    let mut settings = Settings::from(Options { hurried: true, ..Options::default() });
    settings.actions.extend(Declaration::ALL.map(|declaration| declaration.name().to_owned()));
    let _stop = StopOnDrop(settings.stop.clone());
    // The work gets a task of its own, so that this one stays free to notice that the connection has closed.
    let work = async move { app.work_as((admitted, turn), move |_| run(&texts, &settings)).await };
    tokio::spawn(work).await.unwrap_or_else(|error| Err(Problem::internal(&error)))
}

fn run(texts: &Texts, settings: &Settings) -> Result<Response, Problem> {
    let tests = (!texts.tests.trim().is_empty()).then(|| Source::new("scenarios", &texts.tests));
    let test_file = tests.as_ref().and_then(|tests| TestFile::parse(&toml_reader::repaired(tests)).ok());
    let values = test_file.map_or(0, |file| file.state.len());
    Rejection::unless_within(values, VALUES, "members and values for the playground")?;
    let check = Check::run_with(Source::new("rules", &texts.rules), tests.as_ref(), None, settings);
    Ok(document(&check.to_json()))
}
