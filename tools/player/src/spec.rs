//! Which machine plays, in a form that can be kept with a game. It holds no API key.

use std::path::PathBuf;
use std::time::Duration;

use engine::UciSettings;
use model::{Api, Model, Settings};
use serde::{Deserialize, Serialize};

/// The longest wait for a UCI engine's answer.
const UCI_TIMEOUT: Duration = Duration::from_secs(60);

/// A machine that has not been started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Spec {
    /// The built-in engine.
    #[default]
    Engine,
    /// A UCI engine.
    Uci(UciSpec),
    /// A language model.
    Model(ModelSpec),
}

/// A UCI engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UciSpec {
    /// Its program.
    pub program: PathBuf,
    /// The positions that it may search for one move.
    pub nodes: u64,
}

impl UciSpec {
    /// How to start it.
    pub fn settings(&self) -> UciSettings {
        UciSettings { program: self.program.clone(), nodes: self.nodes, timeout: UCI_TIMEOUT }
    }
}

/// A language model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelSpec {
    /// Its name.
    pub name: String,
    /// The kind of its endpoint.
    pub api: Api,
    /// That endpoint, unless it is the vendor's.
    pub url: Option<String>,
    /// The longest wait for one answer.
    pub seconds: u64,
}

impl ModelSpec {
    /// The model, with its key from the environment, keeping its answers in `cache`.
    pub fn open(&self, cache: Option<PathBuf>) -> Result<Model, model::Error> {
        let settings = Settings::from_environment(self.api, &self.name, self.url.as_deref());
        Model::new(Settings { timeout: Duration::from_secs(self.seconds), cache, ..settings })
    }
}
