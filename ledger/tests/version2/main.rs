//! What a log of version 2 adds: floating commits, expiry, declines, their limits and their pools.
#![allow(clippy::unwrap_used, clippy::panic)]

mod club;
mod counting_store;
mod declines;
mod floating;
mod handover;
mod limits;
mod pool_costs;
mod pools;
mod replay;
mod runs;
mod snapshots;
mod version_1;
