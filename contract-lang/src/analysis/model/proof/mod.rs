//! The model for proofs. Every real history is a history of this model; docs/soundness.md says why.
//!
//! It never knows a value, only [`facts`] about it. It knows few paths one by one, and sums up the rest as [`places`].
//! It knows only the members' [`keys`]. Whatever it does not know is a free bit, which the solver may set as it likes.

mod certain;
mod facts;
mod keys;
mod layout;
mod machine;
mod orders;
mod places;
#[cfg(test)]
mod tests;

pub use layout::ProofModel;
