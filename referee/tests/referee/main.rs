//! A referee in this process, on a clock that the tests move.
#![allow(clippy::unwrap_used, clippy::panic)]

mod audit;
mod chess;
mod marks;
mod refusals;
mod table;
