//! The flags that choose a language model.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use model::{Api, Model};
use player::ModelSpec;

use crate::outcome::usage;

#[derive(Args)]
#[command(next_help_heading = "Language model")]
pub struct EndpointFlags {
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
}

impl EndpointFlags {
    /// The model that the flags name, if they name one.
    pub fn spec(&self) -> Result<Option<ModelSpec>> {
        let Some(name) = self.model.clone().filter(|name| !name.is_empty()) else {
            if self.model_url.is_some() {
                return Err(usage("an endpoint is set, but no model; name it with --model"));
            }
            return Ok(None);
        };
        Ok(Some(ModelSpec { name, api: self.model_api, url: self.model_url.clone(), seconds: self.model_timeout }))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Language model")]
pub struct ModelFlags {
    #[command(flatten)]
    endpoint: EndpointFlags,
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
        let Some(spec) = self.endpoint.spec()? else { return Ok(None) };
        let model = spec.open(self.cache_folder(usual)).map_err(usage)?;
        Ok(Some(model))
    }

    fn cache_folder(&self, usual: Option<PathBuf>) -> Option<PathBuf> {
        if self.no_model_cache {
            return None;
        }
        let users = crate::input::xdg_folder("XDG_CACHE_HOME", ".cache").map(|folder| folder.join("model"));
        self.model_cache.clone().or(usual).or(users)
    }
}
