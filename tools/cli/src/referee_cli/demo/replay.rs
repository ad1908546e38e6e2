//! Two teams that play a recorded game again, at a referee.

use anyhow::{Result, bail, ensure};
use chess::{Board, Declaration, Ending, Options, RecordedGame, Team, side_name};
use client::{Accepted, Client};
use contract_lang::Action;
use ledger::{Charter, Commit, Envelope, LogId};
use shakmaty::{ByColor, Color, KnownOutcome, Move};
use wording::{count, printable};

use super::cheat::{self, Attempt, Cheat, THRESHOLD};
use super::narrator::Narrator;
use crate::describe;
use crate::terminal::{dim, wary};

pub struct Replay<'a> {
    pub log: LogId,
    /// The referee's answers to the attempts to cheat.
    pub refusals: Vec<client::Problem>,
    client: &'a Client,
    board: Board,
    teams: ByColor<Team>,
    narrator: Narrator,
}

impl<'a> Replay<'a> {
    /// Creates the game's log, and has each team post its keys and its rules.
    pub fn open(client: &'a Client, recorded: &RecordedGame, options: &Options, narrator: Narrator) -> Result<Self> {
        let secret = crate::random_hex::<32>()?;
        let board = recorded.start.clone();
        let teams = ByColor::new_with(|side| Team::insecure(&board, side, &secret));
        let founders = Color::ALL.map(|side| (side_name(side), teams[side].founder.public()));
        let mut charter = Charter::new(&crate::random_hex::<16>()?, founders, Some(options.to_json()))?;
        for side in Color::ALL.map(side_name) {
            charter = charter.with_name(side, recorded.tags.get(side).map_or(side, String::as_str))?;
        }
        let log = client.create(&charter)?;
        let player = |side| printable(charter.shown_name(side_name(side)).unwrap_or_default()).into_owned();
        narrator.heading(&format!("{} against {}, in log {log:.12}", player(Color::White), player(Color::Black)));

        let replay = Self { log, refusals: Vec::new(), client, board, teams, narrator };
        for side in Color::ALL {
            let team = &replay.teams[side];
            let founding = replay.draft(side, team.founding(THRESHOLD)?)?;
            client.submit(&founding.signed_by([&team.founder]))?;
            narrator.tell(format!("{} {}", side_name(side), describe::change(founding.change())));
        }
        for rule in chess::preset_rules(THRESHOLD) {
            narrator.tell(dim(format!("  {rule}")));
        }
        narrator.tell("");
        Ok(replay)
    }

    /// Plays the game to its end, with the attempts to cheat in between. It says how many moves are left over because a
    /// rule of chess ended the game before them.
    pub fn play(&mut self, recorded: &RecordedGame) -> Result<usize> {
        let cheats = cheat::schedule(recorded);
        // There is one round more than there are moves, so that a game without moves gets its cheats too.
        for played in 0..=recorded.moves.len() {
            let planned = recorded.moves.get(played).copied();
            for &(cheat, due) in &cheats {
                if due == played {
                    self.try_to_cheat(cheat, planned)?;
                }
            }
            let Some(next) = planned else { break };
            let ended = self.play_move(next)?;
            if ended {
                let left = recorded.moves.len() - played - 1;
                if left > 0 {
                    let moves = count(left, "move");
                    self.narrator
                        .tell(format!("The game is over by rule, so the file's last {moves} cannot be played"));
                }
                return Ok(left);
            }
        }
        self.conclude(recorded.outcome)?;
        Ok(0)
    }

    /// Has the whole team sign a move, and says whether it ended the game.
    fn play_move(&mut self, next: Move) -> Result<bool> {
        let envelope = self.signed_by_all(self.board.turn(), self.board.move_actions(next)?)?;
        let others = count(envelope.signatures.len() - 1, "other");
        let ended = self.submit(&envelope, &format!("{} and {others}", self.board.mover(next)))?;
        self.board.play(next);
        Ok(ended)
    }

    /// Ends the game as its record does, where the moves alone do not.
    fn conclude(&self, outcome: Option<KnownOutcome>) -> Result<()> {
        let turn = self.board.turn();
        let declarations = match outcome {
            None => Vec::new(),
            Some(KnownOutcome::Decisive { winner }) => vec![(!winner, Declaration::Resign)],
            Some(KnownOutcome::Draw) if Ending::claimable(&self.board).is_some() => {
                vec![(turn, Declaration::ClaimDraw)]
            }
            Some(KnownOutcome::Draw) => vec![(!turn, Declaration::OfferDraw), (turn, Declaration::AcceptDraw)],
        };
        for (side, declaration) in declarations {
            let envelope = self.signed_by_all(side, self.board.declaration_actions(declaration)?)?;
            self.submit(&envelope, &format!("{} by all of {}", declaration.name(), side_name(side)))?;
        }
        Ok(())
    }

    /// Submits a commit that breaks a rule, and fails unless that very rule refuses it.
    fn try_to_cheat(&mut self, cheat: Cheat, planned: Option<Move>) -> Result<()> {
        let side = self.board.turn();
        let Attempt { story, actions, signers, rule } = cheat.attempt(&self.board, &self.teams[side], planned)?;
        self.narrator.tell(format!("{}  {story}", wary("    !")));
        let envelope = self.draft(side, actions)?.signed_by(signers);
        let problem = match self.client.submit(&envelope) {
            Err(client::Error::Refused(problem)) => *problem,
            Err(error) => return Err(error.into()),
            Ok(_) => bail!("the referee accepted what {rule} forbids"),
        };
        ensure!(
            problem.rules.iter().any(|refusal| refusal.name == rule),
            "expected a refusal by {rule}, and got: {problem}"
        );
        for line in describe::refusal(&problem) {
            self.narrator.tell(format!("       {line}"));
        }
        self.refusals.push(problem);
        Ok(())
    }

    fn draft(&self, side: Color, actions: Vec<Action>) -> Result<Commit> {
        Ok(self.client.status(self.log)?.draft(side_name(side), actions)?)
    }

    fn signed_by_all(&self, side: Color, actions: Vec<Action>) -> Result<Envelope> {
        Ok(self.draft(side, actions)?.signed_by(self.teams[side].keys.values()))
    }

    /// Submits a commit that should pass, and says whether it ended the game.
    fn submit(&self, envelope: &Envelope, who: &str) -> Result<bool> {
        let Accepted { index, ruling, .. } = self.client.submit(envelope)?;
        let ruling = ruling.unwrap_or_default();
        self.narrator.tell(format!("{index:>5}  {:<14}  {}", describe::ruling(&ruling), dim(who)));
        Ok(ruling.result.is_some())
    }
}
