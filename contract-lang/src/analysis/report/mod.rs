//! The answers in an author's words: the table of powers, claims, findings, differences and reviews.

mod analyst;
mod claims;
mod diff;
mod finding;
mod hazards;
mod lints;
mod powers;
mod review;
mod topics;

pub use analyst::Analyst;
pub use claims::{Claim, Outcome};
pub use diff::{Difference, diff, diff_without_roster, sample_roster};
pub use finding::Finding;
pub use powers::Power;
pub use review::{Review, review, review_floating, review_with};
