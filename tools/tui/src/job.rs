//! What the worker hears from the drawing thread and from the threads that it has started.

use std::sync::mpsc::Sender;

use anyhow::Result;
use ledger::{Commit, LogId};
use shakmaty::Color;

pub enum Job {
    Request(Request),
    /// A thread has stopped waiting for this log to grow.
    WaitEnded(LogId),
    /// The machine has finished the turn of this name.
    TurnEnded {
        name: String,
        outcome: Result<()>,
    },
    /// The board is quitting. The worker answers once all earlier jobs are done.
    Finish(Sender<()>),
}

/// Something that the person asks for, and that needs the referee.
pub enum Request {
    Open(LogId),
    /// A new game against the same opponent, with the person on this side.
    NewGame(Color),
    Submit(Commit),
    TakeBack,
    /// The latest games, or those from the `older` of a page on.
    ListGames {
        older: Option<u64>,
    },
    /// Another try at a turn that the machine failed, by that machine or by the built-in engine.
    RetryTurn {
        by_engine: bool,
    },
}
