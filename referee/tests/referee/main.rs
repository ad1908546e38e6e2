//! A referee in this process, on a clock that the tests move.
#![allow(clippy::unwrap_used, clippy::panic)]

mod audit;
mod chess;
mod clock;
mod club;
mod floating_moves;
mod marks;
mod names;
mod penalties;
mod refusals;
mod table;
mod terms;
mod terms_in_version_2;
mod terms_property;
mod times;
