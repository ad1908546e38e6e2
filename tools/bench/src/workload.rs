//! Commits that are signed beforehand, so that signing them is not timed.

use anyhow::Result;
use client::Client;
use contract_lang::Action;
use ledger::{Charter, Commit, CommitId, Envelope, LogId, Origin};
use rayon::prelude::*;
use referee::chess::{Agent, Board, Ending, Options, Team, side_name};
use shakmaty::{ByColor, Color, Move, Position};

/// The signatures that a team's contract asks for.
const THRESHOLD: usize = 4;

/// A game between two teams with keys of their own, under the three usual rules.
pub struct SignedGame {
    pub charter: Charter,
    pub teams: ByColor<Team>,
    /// Each side's first commit, which posts its keys and its rules.
    foundings: Vec<Envelope>,
    pub moves: Vec<Envelope>,
}

impl SignedGame {
    /// A random game of `plies` plies that has not ended, with `signatures` signatures on each move.
    pub fn new(origin: &Origin, seed: u64, plies: usize, signatures: usize) -> Result<Self> {
        let mut board = Board::default();
        let name = format!("game {seed}");
        let teams = ByColor::new_with(|side| Team::insecure(&board, side, &name));
        let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
        let charter = Charter::new(&name, founders, Some(Options::default().to_json()))?;
        let log = charter.log_id(origin);

        let mut heads = ByColor::default();
        let mut next_commit = |side: Color, actions| -> Result<Commit> {
            let commit = Commit::new(log, side_name(side), heads[side], actions)?;
            heads[side] = Some(commit.id());
            Ok(commit)
        };
        let mut foundings = Vec::new();
        for side in Color::ALL {
            let commit = next_commit(side, teams[side].founding(THRESHOLD)?)?;
            foundings.push(commit.signed_by([&teams[side].founder]));
        }
        let mut moves = Vec::with_capacity(plies);
        for chosen in random_line(seed, plies) {
            let side = board.turn();
            let commit = next_commit(side, board.move_actions(chosen)?)?;
            moves.push(commit.signed_by(teams[side].quorum(board.mover(chosen), signatures)));
            board.play(chosen);
        }
        Ok(Self { charter, teams, foundings, moves })
    }

    /// Creates its log and founds both sides.
    pub fn open(&self, client: &Client) -> Result<()> {
        client.create(&self.charter)?;
        for founding in &self.foundings {
            client.submit(founding)?;
        }
        Ok(())
    }
}

/// `plies` random legal moves that do not end the game.
fn random_line(seed: u64, plies: usize) -> Vec<Move> {
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        if let Some(line) = try_random_line(&mut rng, plies) {
            return line;
        }
    }
}

/// `None` if the moves that were drawn end the game.
fn try_random_line(rng: &mut fastrand::Rng, plies: usize) -> Option<Vec<Move>> {
    let mut board = Board::default();
    let mut line = Vec::new();
    for _ in 0..plies {
        let chosen = rng.choice(board.position().legal_moves())?;
        board.play(chosen);
        if Ending::automatic(&board).is_some() {
            return None;
        }
        line.push(chosen);
    }
    Some(line)
}

/// A contract without a game, so its log never ends. It has sixteen keys, the three usual rules, and a fourth rule that
/// has to remember who went last.
pub struct EndlessContract {
    pub charter: Charter,
    pub log: LogId,
    team: Team,
    head: Option<CommitId>,
    commits_made: usize,
    signatures: usize,
}

impl EndlessContract {
    pub fn new(origin: &Origin, nonce: &str, signatures: usize) -> Result<Self> {
        let team = Team::insecure(&Board::default(), Color::White, "endless");
        let charter = Charter::new(nonce, [("main", team.founder.public())], None)?;
        Ok(Self { log: charter.log_id(origin), charter, team, head: None, commits_made: 0, signatures })
    }

    /// Its next `count` commits. The very first is the founder's, and then the agents take turns.
    pub fn next_commits(&mut self, count: usize) -> Result<Vec<Envelope>> {
        let agents: Vec<Agent> = self.team.keys.keys().copied().collect();
        let mut commits = Vec::with_capacity(count);
        for number in self.commits_made..self.commits_made + count {
            let agent = agents[number % agents.len()];
            let actions = match self.head {
                None => self.founding()?,
                Some(_) => vec![Action::post(format!("/moves/{agent}.text"), format!("{number:08}"))?],
            };
            let commit = Commit::new(self.log, "main", self.head, actions)?;
            self.head = Some(commit.id());
            commits.push((commit, agent));
        }
        self.commits_made += count;
        Ok(commits.into_par_iter().map(|(commit, agent)| self.sign(commit, agent)).collect())
    }

    fn founding(&self) -> Result<Vec<Action>> {
        let mut actions = self.team.founding(THRESHOLD)?;
        let take_turns = "always([+modifies(/moves/$k.text)] [+modifies(/moves/$k.text)] false)";
        actions.push(Action::rule("take_turns", take_turns));
        Ok(actions)
    }

    fn sign(&self, commit: Commit, agent: Agent) -> Envelope {
        match commit.parent() {
            None => commit.signed_by([&self.team.founder]),
            Some(_) => commit.signed_by(self.team.quorum(agent, self.signatures)),
        }
    }
}
