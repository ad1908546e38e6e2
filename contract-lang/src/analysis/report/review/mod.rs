//! What a draft would do to a contract, for someone who is asked to sign it.
//!
//! A draft is alarming if, for any kind of commit, it lets one member block what other members cannot, makes impossible
//! what can be done now, or lets new keys act without the old ones. `any_commit`, `old_rules` and `new_quorum` prove that
//! it does none of these, or find the commit. `next_commit` compares the two tables of powers, which gives the plainest words.

mod any_commit;
mod draft;
mod first_commit;
mod floating;
mod new_quorum;
mod next_commit;
mod old_rules;
mod reviewer;
mod timing;

pub use draft::{review, review_floating, review_with};
pub use reviewer::Review;
