//! A referee in this process, on a clock that the tests move.
#![allow(clippy::unwrap_used, clippy::panic)]

mod audit;
mod chess;
mod club;
mod marks;
mod names;
mod refusals;
mod table;
mod terms;
mod terms_property;
