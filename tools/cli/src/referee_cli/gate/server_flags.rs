//! The flags that say which MCP server a gate stands in front of, and what passes between that and the agent.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use gate::mcp::{Allowed, Target};

use crate::outcome::usage;

#[derive(Args)]
#[command(next_help_heading = "The MCP server")]
pub struct ServerFlags {
    /// Instead of a command: the endpoint of a server that speaks Streamable HTTP
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    server_url: Option<String>,
    /// The bearer token that the server at --server-url needs
    #[arg(long, value_name = "TOKEN", env = "COUNTERSIGN_SERVER_TOKEN", hide_env_values = true)]
    server_token: Option<String>,
    /// The folder in which to start the command [default: the present one]
    #[arg(long, value_name = "DIR", conflicts_with = "server_url")]
    server_dir: Option<PathBuf>,
    /// Log only a salted hash of any argument that has this name, or has a member of this name inside it
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub secret: Vec<String>,
    /// Let these pass although no contract covers them
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Ungated>,
    /// The command that starts the server
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "server_url")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Ungated {
    Resources,
    Prompts,
    Sampling,
}

impl ServerFlags {
    pub fn target(&self) -> Target {
        match &self.server_url {
            Some(url) => Target::Url { url: url.trim().to_owned(), token: self.server_token.clone() },
            None => Target::Command { words: self.command.clone(), folder: self.server_dir.clone() },
        }
    }

    pub fn allowed(&self) -> Allowed {
        let mut allowed = Allowed::default();
        allowed.resources = self.allow.contains(&Ungated::Resources);
        allowed.prompts = self.allow.contains(&Ungated::Prompts);
        allowed.sampling = self.allow.contains(&Ungated::Sampling);
        allowed
    }

    pub fn has_token(&self) -> bool {
        self.server_url.is_some() && self.server_token.is_some()
    }

    /// The same flags as arguments again, but for the token. They work from any folder.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let mut arguments = Vec::new();
        for name in &self.secret {
            arguments.push(format!("--secret={name}"));
        }
        for kind in self.allow.iter().filter_map(ValueEnum::to_possible_value) {
            arguments.push(format!("--allow={}", kind.get_name()));
        }
        arguments.extend(self.whereabouts()?);
        Ok(arguments)
    }

    /// The arguments that say which server it is.
    pub fn whereabouts(&self) -> Result<Vec<String>> {
        if let Some(url) = &self.server_url {
            return Ok(vec![format!("--server-url={}", url.trim())]);
        }
        let mut arguments = Vec::new();
        let names_a_file_here = |word: &OsString| Path::new(word).is_relative() && Path::new(word).exists();
        if self.server_dir.is_some() || self.command.iter().any(names_a_file_here) {
            let folder = std::path::absolute(self.server_dir.as_deref().unwrap_or(Path::new("."))).map_err(usage)?;
            arguments.push(format!("--server-dir={}", folder.display()));
        }
        arguments.push("--".to_owned());
        arguments.extend(self.command.iter().map(|word| word.to_string_lossy().into_owned()));
        Ok(arguments)
    }
}
