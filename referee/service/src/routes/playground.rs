//! The rule playground: what `contract check` says of two texts. It needs no token, so its work is strictly bounded.

use contract_lang::analysis::{Options, Settings, Stop};
use contract_lang::testfile::TestFile;
use contract_lang::{Check, Source, toml_reader};
use ledger::Rejection;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::http::{Answer, Caller, Operation, Payload, Problem, json};
use crate::plug::{GameRoutes, Plug};

/// The most bytes in each of the two texts.
const TEXT_BYTES: usize = 16 * 1024;
/// The most members and values that the scenarios may start with.
const VALUES: usize = 64;

/// What the playground is to check.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlaygroundTexts {
    /// The text of a rule file.
    rules: String,
    /// The text of its test file.
    #[serde(default)]
    #[schemars(skip_serializing_if = "String::is_empty")]
    tests: String,
}

/// Ends an analysis when the request that waits for it is dropped, as it is when the client hangs up.
struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.request();
    }
}

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let checking = Operation::new("checkRules", "What `contract check` says of rules and scenarios")
        .takes::<PlaygroundTexts>()
        .answers::<Map<String, Value>>(200, "What `contract check --json` prints");
    GameRoutes::default().post("/v1/playground", check::<P>, checking)
}

/// One check runs at a time, on a fifth of the usual work.
async fn check<P: Plug>(caller: Caller, body: Payload) -> Answer {
    let texts: PlaygroundTexts = body.parse()?;
    let longest = texts.rules.len().max(texts.tests.len());
    Rejection::unless_within(longest, TEXT_BYTES, "bytes in a text for the playground")?;
    let admitted = caller.admit()?;
    let turn = caller.shared.shares.playground.clone().acquire_owned();
    let turn = tokio::time::timeout(caller.limits().request_timeout, turn).await.map_err(|_| Problem::overloaded())?;

    // The rules need not be for a game, so of the game's goals only the names of its actions are used.
    let mut settings = Settings::from(Options { hurried: true, ..Options::default() });
    settings.actions = P::review_goals(Options::default()).actions;
    let _stop = StopOnDrop(settings.stop.clone());
    // The work gets a task of its own, so that this one stays free to notice that the connection has closed.
    let work = async move { caller.work_with((admitted, turn), move || run(&texts, &settings)).await };
    tokio::spawn(work).await.unwrap_or_else(|error| Err(Problem::internal(&error)))
}

fn run(texts: &PlaygroundTexts, settings: &Settings) -> Answer {
    let tests = (!texts.tests.trim().is_empty()).then(|| Source::new("scenarios", &texts.tests));
    let test_file = tests.as_ref().and_then(|tests| TestFile::parse(&toml_reader::repaired(tests)).ok());
    let values = test_file.map_or(0, |file| file.state.len());
    Rejection::unless_within(values, VALUES, "members and values for the playground")?;
    let check = Check::run_with(Source::new("rules", &texts.rules), tests.as_ref(), None, settings);
    json(&check.to_json())
}
