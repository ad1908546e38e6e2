//! Simulating one game, from founding the two contracts to collecting the log.

mod retros;
mod rogues;
mod state;
mod turn;

use chess::{Board, Ending};
use ledger::LogId;
use referee::replay::{Commentary, Remark};
use shakmaty::{ByColor, Color};
use state::Simulation;

use crate::table::{self, Opened};
use crate::team::Team;
use crate::{Error, Outcome, Played, Setup, Tools, Venue};

/// Plays a game to its end. `listener` is told of its log, and of each remark as it is made.
pub fn play(
    setup: &Setup,
    tools: &Tools,
    venue: &Venue,
    listener: &mut dyn FnMut(LogId, &Remark),
) -> Result<Played, Error> {
    let Opened { table, log, heads } = table::open(venue, setup)?;
    let mut rng = fastrand::Rng::with_seed(setup.seed);
    let white = Team::new(Color::White, &setup.sides.white, heads.white, rng.fork(), tools)?;
    let black = Team::new(Color::Black, &setup.sides.black, heads.black, rng.fork(), tools)?;
    let mut simulation = Simulation {
        table,
        log,
        tools,
        teams: ByColor { white, black },
        board: Board::default(),
        side: Color::White,
        ply: 0,
        remarks: Vec::new(),
        listener,
        ending: None,
    };
    let ending = play_to_the_end(&mut simulation)?;

    let records = simulation.table.records()?;
    let ByColor { white, black } = simulation.teams.map(|team| team.tally);
    Ok(Played {
        outcome: Outcome { seed: setup.seed, log, ending, plies: simulation.board.ply() - 1, white, black },
        commentary: Commentary {
            source: format!("Simulated game, seed {}; {}.", setup.seed, tools.writer.credit()),
            remarks: simulation.remarks,
        },
        export: records.export,
        pgn: records.pgn,
        key: records.key,
    })
}

fn play_to_the_end(simulation: &mut Simulation<'_>) -> Result<Ending, Error> {
    for side in Color::ALL {
        simulation.side = side;
        simulation.prepare()?;
    }
    loop {
        simulation.side = simulation.board.turn();
        simulation.ply = simulation.board.ply();
        simulation.turn()?;
        if let Some(ending) = simulation.ending {
            return Ok(ending);
        }
    }
}
