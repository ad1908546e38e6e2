//! The flag for a referee's token.

use clap::Args;
use client::Client;

#[derive(Args)]
#[group(skip)]
pub struct Token {
    /// The token for a referee that asks for one
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true, display_order = 802)]
    token: Option<String>,
}

impl Token {
    pub fn given_to(&self, client: Client) -> Client {
        client.with_token(self.token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(str::to_owned))
    }
}
