//! The real binaries, driven as their users drive them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[macro_use]
mod cluster;

mod approvals;
mod arena;
mod authoring;
mod backups;
mod clock;
mod commands;
mod crashes;
mod damage;
mod demo;
mod document;
mod engines;
mod failover;
mod floating;
mod floating_under_load;
mod harness;
mod http;
mod lying_register;
mod memory;
mod migration;
mod model_player;
mod model_servers;
mod openssh;
mod overload;
mod peers;
mod private;
mod processes;
mod proposals;
mod proxies;
mod questions;
mod readme;
mod register;
mod run;
mod stalls;
mod stand_in;
mod tampering;
mod tls;
mod treasury;
mod trust;
mod values;
mod vectors;
mod waiting;
mod witnesses;
