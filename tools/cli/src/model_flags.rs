//! The flags that choose a language model.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use model::{Api, Model, Settings};

use crate::outcome::usage;

#[derive(Args)]
#[command(next_help_heading = "Language model")]
pub struct ModelFlags {
    /// The model's name. Without it, none is asked
    #[arg(long, env = "COUNTERSIGN_MODEL", value_name = "NAME")]
    model: Option<String>,
    /// The kind of endpoint: openai (or any compatible server), or anthropic
    #[arg(long, env = "COUNTERSIGN_MODEL_API", value_name = "API", default_value = "openai")]
    model_api: Api,
    /// The endpoint, like http://127.0.0.1:8080/v1. Its key, if any, is read from COUNTERSIGN_MODEL_KEY
    /// [default: the vendor's, with OPENAI_API_KEY or ANTHROPIC_API_KEY]
    #[arg(long, env = "COUNTERSIGN_MODEL_URL", value_name = "URL")]
    model_url: Option<String>,
    /// How long to wait for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    model_timeout: u64,
    /// Where answers are kept by prompt [default: countersign/model in the user's cache folder]
    #[arg(long, env = "COUNTERSIGN_MODEL_CACHE", value_name = "DIR")]
    model_cache: Option<PathBuf>,
    /// Neither read nor keep answers
    #[arg(long)]
    no_model_cache: bool,
}

impl ModelFlags {
    pub fn open(&self) -> Result<Option<Model>> {
        self.open_with_cache(None)
    }

    /// `usual` is where answers are kept unless a flag says otherwise.
    pub fn open_with_cache(&self, usual: Option<PathBuf>) -> Result<Option<Model>> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let Some(name) = self.model.clone().filter(|name| !name.is_empty()) else {
            return if self.model_url.is_some() {
                Err(usage("an endpoint is set, but no model; name it with --model"))
            } else {
                Ok(None)
            };
        };
        // A vendor's key goes to that vendor alone.
        let vendors = variable(self.model_api.key_variable()).filter(|_| self.model_url.is_none());
        let users =
            variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let cache = self.model_cache.clone().or(usual).or(users.map(|cache| cache.join("countersign/model")));
        let settings = Settings {
            url: self.model_url.clone().unwrap_or(self.model_api.default_url().into()),
            key: variable("COUNTERSIGN_MODEL_KEY").or(vendors),
            timeout: Duration::from_secs(self.model_timeout),
            cache: cache.filter(|_| !self.no_model_cache),
            ..Settings::new(self.model_api, &name)
        };
        Model::new(settings).map(Some).map_err(usage)
    }
}
