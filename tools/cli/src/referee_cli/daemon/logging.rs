//! The flags for the log that a server writes to standard error.

use std::io::IsTerminal;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Logging {
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// error, warn, info, or debug for every request and verdict
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Logging {
    pub fn start(&self) {
        let logs = tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(self.log_level)
            .with_target(false)
            .log_internal_errors(false);
        let usual = if std::io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
        match self.log_format.unwrap_or(usual) {
            LogFormat::Text => logs.init(),
            LogFormat::Json => logs.json().flatten_event(true).init(),
        }
    }
}

/// For a command that has no such flags: only warnings and errors, as text.
pub fn log_warnings() {
    Logging { log_format: Some(LogFormat::Text), log_level: tracing::Level::WARN }.start();
}
