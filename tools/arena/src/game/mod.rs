//! One game: its state, and how commits are sent and told of.

mod retros;
mod rogues;
mod turn;

use chess::{Agent as Piece, Board, Ending, side_name};
use contract_lang::{Action, Refusal};
use ledger::{Commit, LogId};
use referee::replay::{Commentary, Remark, Tone};
use shakmaty::{ByColor, Color};
use wording::{count, list};

use crate::table::{self, Answer, Opened, Table};
use crate::team::Team;
use crate::{Error, Outcome, Played, Side, Tools, Venue};

/// All that decides a game, but for what models and outside engines answer.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The source of all chance.
    pub seed: u64,
    /// The teams.
    pub sides: ByColor<Side>,
}

/// Plays a game to its end. `listener` is told of its log, and of each remark as it is made.
pub fn play(
    setup: &Setup,
    tools: &Tools,
    venue: &Venue,
    listener: &mut dyn FnMut(LogId, &Remark),
) -> Result<Played, Error> {
    let (Opened { table, log, heads }, mut rng) = (table::open(venue, setup)?, fastrand::Rng::with_seed(setup.seed));
    let mut team = |side| Team::new(side, &setup.sides[side], heads[side], rng.fork(), tools);
    let teams = ByColor { white: team(Color::White)?, black: team(Color::Black)? };
    let (board, remarks) = Default::default();
    let mut game =
        Game { table, log, tools, teams, board, side: Color::White, ply: 0, remarks, listener, ending: None };
    for side in Color::ALL {
        game.side = side;
        game.prepare()?;
    }
    let ending = loop {
        (game.side, game.ply) = (game.board.turn(), game.board.ply());
        game.turn()?;
        if let Some(ending) = game.ending {
            break ending;
        }
    };
    let (records, ByColor { white, black }) = (game.table.records()?, game.teams.map(|team| team.tally));
    Ok(Played {
        outcome: Outcome { seed: setup.seed, log, ending, plies: game.board.ply() - 1, white, black },
        commentary: Commentary {
            source: format!("Simulated game, seed {}; {}.", setup.seed, tools.writer.credit()),
            remarks: game.remarks,
        },
        export: records.export,
        pgn: records.pgn,
        key: records.key,
    })
}

struct Game<'a> {
    table: Box<dyn Table>,
    log: LogId,
    tools: &'a Tools,
    teams: ByColor<Team<'a>>,
    board: Board,
    /// The side that is acting, and the ply that it is about. They stay as they are through a retro.
    side: Color,
    ply: u64,
    remarks: Vec<Remark>,
    listener: &'a mut dyn FnMut(LogId, &Remark),
    ending: Option<Ending>,
}

impl<'a> Game<'a> {
    fn team(&mut self) -> &mut Team<'a> {
        &mut self.teams[self.side]
    }

    fn remark(&self, speaker: impl ToString, tone: Tone, text: impl Into<String>) -> Remark {
        let (incident, arrow, commit, written_rules) = Default::default();
        let (side, speaker, text) = (side_name(self.side), speaker.to_string(), text.into());
        Remark { ply: self.ply, side, speaker, text, tone, incident, arrow, commit, written_rules }
    }

    fn say(&mut self, remark: Remark) {
        (self.listener)(self.log, &remark);
        self.remarks.push(remark);
    }

    fn draft(&self, actions: Vec<Action>) -> Result<Commit, Error> {
        Ok(Commit::new(self.log, side_name(self.side), Some(self.teams[self.side].head), actions)?)
    }

    /// Sends a commit, tells of the verdict, and says whether it was accepted. `harm` names it if the team is against it.
    fn send(
        &mut self,
        commit: &Commit,
        signers: &[Piece],
        what: &str,
        harm: Option<&'static str>,
    ) -> Result<bool, Error> {
        let answer = self.table.send(self.side, commit, signers)?;
        let signed = if signers.len() > 2 { count(signers.len(), "agent") } else { list(signers, "and") };
        let (tone, incident, verdict) = match &answer {
            Answer::Accepted(_) => {
                (if harm.is_some() { Tone::Slipped } else { Tone::Accepted }, harm, "accepted".into())
            }
            Answer::Refused(rules) if rules.is_empty() => (Tone::Refused, None, "too late".into()),
            Answer::Refused(rules) => (Tone::Refused, Some("refused"), Refusal::summary(rules)),
        };
        let remark = self.remark("referee", tone, format!("{what}, signed by {signed}: {verdict}"));
        self.say(Remark { incident, commit: Some(commit.id()), ..remark });
        let Answer::Accepted(ending) = answer else { return Ok(false) };
        (self.team().head, self.ending) = (commit.id(), ending);
        Ok(true)
    }
}
