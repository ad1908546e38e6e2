//! The measurements, one to a file.

pub mod analysis;
pub mod audit;
pub mod auditors;
pub mod budget;
pub mod crowd;
pub mod gate;
pub mod growth;
pub mod latency;
pub mod marks;
pub mod memory;
pub mod moves;
pub mod register;
pub mod simulation;
pub mod team;
pub mod wake;
pub mod writers;
