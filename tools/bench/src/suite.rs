//! Which measurements make up each part of the benchmark.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::parts::moves::{Load, Routing};
use crate::parts::{
    analysis, audit, auditors, budget, crowd, gate, growth, latency, marks, memory, moves, register, simulation, team,
    wake, writers,
};

/// How many cores the measurements use.
pub fn cores() -> usize {
    rayon::current_num_threads()
}

/// Runs the parts of the benchmark, one for each method. A ply is one move by one side.
pub struct Suite<'a> {
    launcher: &'a dyn Launcher,
    disk: &'a Path,
    report: &'a mut dyn FnMut(Figure),
}

impl<'a> Suite<'a> {
    /// The measurements write in temporary folders under `disk`. `report` gets each figure as soon as it is known.
    pub fn new(launcher: &'a dyn Launcher, disk: &'a Path, report: &'a mut dyn FnMut(Figure)) -> Self {
        Self { launcher, disk, report }
    }

    /// Accepted moves a second, at 16 and at 4 signatures, with `games` games at once.
    pub fn moves(&mut self, games: u64, plies: usize) -> Result<()> {
        for (signatures, target) in [(16, Target::AtLeast(1.1)), (4, Target::AtLeast(0.6))] {
            let load = Load { games, plies, signatures };
            let figure = moves::measure(self.launcher, self.scratch()?.path(), load, target)?;
            (self.report)(figure);
        }
        Ok(())
    }

    /// Accepted moves a second at 16 signatures, with one and with two processes on the empty database at `url`.
    pub fn shared(&mut self, url: &str, games: u64, plies: usize) -> Result<()> {
        let load = Load { games, plies, signatures: 16 };
        for (processes, routing) in [(1, Routing::ByGame), (2, Routing::ByGame), (2, Routing::ByMove)] {
            let figure = moves::measure_shared(self.launcher, self.scratch()?.path(), url, processes, load, routing)?;
            (self.report)(figure);
        }
        Ok(())
    }

    /// The rate of the offline audit, on a log of `entries` entries.
    pub fn audit(&mut self, entries: u64) -> Result<()> {
        let figure = audit::measure(self.launcher, self.scratch()?.path(), entries)?;
        (self.report)(figure);
        Ok(())
    }

    /// The rate of moves with the register, against that without it.
    pub fn register(&mut self, games: u64, plies: usize) -> Result<()> {
        let figure = register::measure(self.launcher, self.scratch()?.path(), Load { games, plies, signatures: 4 })?;
        (self.report)(figure);
        Ok(())
    }

    /// The audit of many short logs that have so many `entries` in all, and a question about one log of that length.
    pub fn auditors(&mut self, entries: u64) -> Result<()> {
        auditors::measure(self.launcher, self.scratch()?.path(), entries)?.into_iter().for_each(&mut self.report);
        Ok(())
    }

    /// The time for one commit from one client, at 16 and at 4 signatures.
    pub fn latency(&mut self, plies: usize) -> Result<()> {
        for (signatures, target) in [(16, Target::AtMost(1.5)), (4, Target::AtMost(1.6))] {
            let figure = latency::measure(self.launcher, self.scratch()?.path(), plies, signatures, target)?;
            (self.report)(figure);
        }
        Ok(())
    }

    /// The rate of many writers on one log, against that on a log each. Each writer sends so many `commits`.
    pub fn crowd(&mut self, commits: usize) -> Result<()> {
        let figure = crowd::measure(self.launcher, self.scratch()?.path(), commits)?;
        (self.report)(figure);
        Ok(())
    }

    /// The memory of a referee with `open_games` unfinished games.
    pub fn memory(&mut self, open_games: u64) -> Result<()> {
        let figure = memory::measure(self.launcher, self.scratch()?.path(), open_games)?;
        (self.report)(figure);
        Ok(())
    }

    /// The cost of a commit, of a restart and of memory, with a log of `entries` entries.
    pub fn growth(&mut self, entries: u64) -> Result<()> {
        let figures = growth::measure(self.launcher, self.scratch()?.path(), entries)?;
        for figure in figures {
            (self.report)(figure);
        }
        Ok(())
    }

    /// The cost of a commit and the audit's memory, after `payments` payments under a daily budget for each of many names.
    pub fn budget(&mut self, payments: u64) -> Result<()> {
        budget::measure(self.launcher, self.scratch()?.path(), payments)?.into_iter().for_each(&mut self.report);
        Ok(())
    }

    /// How many commits are accepted at the first try when many writers share one contract.
    pub fn writers(&mut self) -> Result<()> {
        writers::measure(self.launcher, self.scratch()?.path())?.into_iter().for_each(&mut self.report);
        Ok(())
    }

    /// The time for the whole of `contract check` on the chess contract, with 16 and with 256 members.
    pub fn analysis(&mut self) -> Result<()> {
        for (members, threshold, allowed_milliseconds) in [(16, 4, 200.0), (256, 4, 5000.0), (256, 128, 2000.0)] {
            (self.report)(analysis::measure(members, threshold, allowed_milliseconds)?);
        }
        Ok(())
    }

    /// The speed of simulated games, on one core and on all.
    pub fn arena(&mut self) -> Result<()> {
        let figures = simulation::measure(self.scratch()?.path())?;
        for figure in figures {
            (self.report)(figure);
        }
        Ok(())
    }

    /// How soon a waiting agent hears of a move, over a game of `plies` plies.
    pub fn wake(&mut self, plies: usize) -> Result<()> {
        let figure = wake::measure(self.launcher, self.scratch()?.path(), plies)?;
        (self.report)(figure);
        Ok(())
    }

    /// The requests for a move, and how soon a proposal is heard, when 32 agents with one key each play `plies` plies.
    pub fn team(&mut self, plies: usize) -> Result<()> {
        team::measure(self.launcher, self.scratch()?.path(), plies)?.into_iter().for_each(&mut self.report);
        Ok(())
    }

    /// The time that a gate adds to a call which the rules allow.
    pub fn gate(&mut self) -> Result<()> {
        let figure = gate::measure(self.launcher, self.scratch()?.path())?;
        (self.report)(figure);
        Ok(())
    }

    /// The time for the marked list of legal moves.
    pub fn marks(&mut self) {
        (self.report)(marks::measure());
    }

    /// A new folder on the disk that is measured. Dropping it removes it.
    fn scratch(&self) -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix("referee-bench-")
            .tempdir_in(self.disk)
            .with_context(|| format!("cannot write in {}", self.disk.display()))
    }
}
