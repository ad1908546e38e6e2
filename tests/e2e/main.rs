//! The real binaries, driven as their users drive them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod authoring;
mod commands;
mod crashes;
mod damage;
mod demo;
mod harness;
mod http;
mod readme;
mod stand_in;
mod trust;
mod vectors;
