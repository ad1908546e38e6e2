//! What users name on the command line: files, keys and other arguments.

mod arguments;
mod export;
mod files;
mod keys;
pub mod posted;
mod token;

pub use arguments::{link, log_id, pair, period, time};
pub use export::{open_export, spooled};
pub use files::{cannot_read, policy, rule_file, saved_note, source, test_file, tests_beside, write, xdg_folder};
pub use keys::{public_key, referee_key, secret_key, secret_keys, witness_key};
pub use token::Token;
