//! Commits signed beforehand.

use anyhow::Result;
use contract_lang::Action;
use ledger::{Charter, Commit, CommitId, Envelope, LogId, Origin};
use rayon::prelude::*;
use referee::chess::{Agent, Board, Ending, Options, Team, side_name};
use shakmaty::{ByColor, Color, Move, Position};

const THRESHOLD: usize = 4;

/// A game between two teams with keys of their own, under the three usual rules.
pub struct SignedGame {
    pub charter: Charter,
    pub foundings: Vec<Envelope>,
    pub moves: Vec<Envelope>,
}

/// Random legal moves that do not end the game.
fn random_line(seed: u64, plies: usize) -> Vec<Move> {
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let mut board = Board::default();
        let step = || {
            let m = rng.choice(board.position().legal_moves())?;
            board.play(m);
            Ending::automatic(&board).is_none().then_some(m)
        };
        let line: Vec<Move> = std::iter::from_fn(step).take(plies).collect();
        if line.len() == plies {
            return line;
        }
    }
}

impl SignedGame {
    pub fn new(origin: &Origin, seed: u64, plies: usize, signatures: usize) -> Result<Self> {
        let (mut board, name) = (Board::default(), format!("game {seed}"));
        let teams = ByColor::new_with(|side| Team::insecure(&board, side, &name));
        let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
        let charter = Charter::new(&name, founders, Some(Options::default().to_json()))?;
        let (log, mut heads) = (charter.log_id(origin), ByColor::default());
        let mut next = |side: Color, actions| -> Result<Commit> {
            let commit = Commit::new(log, side_name(side), heads[side], actions)?;
            heads[side] = Some(commit.id());
            Ok(commit)
        };
        let found = |side: Color| Ok(next(side, teams[side].founding(THRESHOLD)?)?.signed_by([&teams[side].founder]));
        let foundings = Color::ALL.into_iter().map(found).collect::<Result<_>>()?;
        let mut moves = Vec::with_capacity(plies);
        for m in random_line(seed, plies) {
            let side = board.turn();
            moves.push(next(side, board.move_actions(m)?)?.signed_by(teams[side].quorum(board.mover(m), signatures)));
            board.play(m);
        }
        Ok(Self { charter, foundings, moves })
    }

    /// Creates its log and founds both sides.
    pub fn open(&self, client: &client::Client) -> Result<()> {
        client.create(&self.charter)?;
        Ok(self.foundings.iter().try_for_each(|founding| client.submit(founding).map(drop))?)
    }
}

/// A stand-alone contract that never ends: sixteen keys, the three usual rules, and one that remembers who went last.
pub struct Endless {
    pub charter: Charter,
    pub log: LogId,
    team: Team,
    head: Option<CommitId>,
    made: usize,
    signatures: usize,
}

impl Endless {
    pub fn new(origin: &Origin, nonce: &str, signatures: usize) -> Result<Self> {
        let team = Team::insecure(&Board::default(), Color::White, "endless");
        let charter = Charter::new(nonce, [("main", team.founder.public())], None)?;
        Ok(Self { log: charter.log_id(origin), charter, team, head: None, made: 0, signatures })
    }

    /// Its next `count` commits. The very first is the founder's.
    pub fn take(&mut self, count: usize) -> Result<Vec<Envelope>> {
        let agents: Vec<Agent> = self.team.keys.keys().copied().collect();
        let mut commits = Vec::with_capacity(count);
        for number in self.made..self.made + count {
            let agent = agents[number % agents.len()];
            let actions = match self.head {
                None => {
                    let turns = Action::rule(
                        "take_turns",
                        "always([+modifies(/moves/$k.text)] [+modifies(/moves/$k.text)] false)",
                    );
                    [self.team.founding(THRESHOLD)?, vec![turns]].concat()
                }
                Some(_) => vec![Action::post(format!("/moves/{agent}.text"), format!("{number:08}"))?],
            };
            let commit = Commit::new(self.log, "main", self.head, actions)?;
            self.head = Some(commit.id());
            commits.push((commit, agent));
        }
        self.made += count;
        let sign = |(commit, agent): (Commit, Agent)| match commit.parent() {
            None => commit.signed_by([&self.team.founder]),
            Some(_) => commit.signed_by(self.team.quorum(agent, self.signatures)),
        };
        Ok(commits.into_par_iter().map(sign).collect())
    }
}
