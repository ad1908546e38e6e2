//! The model for proofs. Every real history is a history of this model; docs/soundness.md says why.
//!
//! It never knows a value, a total or the time, only [`facts`] about each and [`relations`] between them. It knows few
//! paths one by one, and sums up the rest as [`places`]. It knows only the members' [`keys`]. Whatever it does not know
//! is a free bit, which the solver may set as it likes within the [`axioms`].

mod axioms;
mod certain;
mod changes;
mod estimate;
mod facts;
mod keys;
mod layout;
mod machine;
mod places;
mod quantities;
mod relations;
mod tallies;
#[cfg(test)]
mod tests;

pub use layout::ProofModel;
