//! One turn: the plan, who signs what, the race to the referee, and trying again.

use std::collections::HashMap;

use chess::{Agent as Piece, Board, Declaration, Ending, uci};
use referee::replay::{Remark, Tone};
use shakmaty::{Move, Position};

use super::state::Simulation;
use crate::writer::Incident;
use crate::{Cause, Error, Urge};

/// A team plans around a piece that has failed this often in one turn to sign its own planned move.
const MISSES: u32 = 2;
/// A team gives up when one plan has been refused this often.
const REFUSALS: u32 = 3;

/// A signed move on its way to the referee.
struct Submission {
    wish: Move,
    signers: Vec<Piece>,
    /// Why its signers have left the plan. It is `None` for the plan itself.
    cause: Option<Cause>,
}

impl Simulation<'_> {
    /// Plays the acting side's turn, until a move is accepted or the game is over.
    pub(super) fn turn(&mut self) -> Result<(), Error> {
        self.conspire()?;
        if Ending::claimable(&self.board).is_some() && self.claim_draw()? {
            return Ok(());
        }
        let board = self.board.clone();
        let mut candidates = board.position().legal_moves();
        let mut plan = self
            .team()
            .plan(&board, &candidates)?
            .ok_or_else(|| Error::Unexpected("the game goes on with no move left".into()))?;
        let mut announcement = format!("The plan is {}, by {}.", board.san(plan), board.mover(plan));
        let mut misses: HashMap<Piece, u32> = HashMap::new();
        let mut refusals = 0;
        while refusals < REFUSALS {
            self.say(Remark { arrow: Some(uci(plan)), ..self.remark("team", Tone::Plan, announcement) });
            let submissions = self.submissions(&board, plan)?;
            let mover = board.mover(plan);
            let mover_signed = submissions.iter().any(|sent| sent.wish == plan && sent.signers.contains(&mover));
            if self.race(&board, plan, submissions)? {
                return Ok(());
            }
            refusals += 1;
            announcement = format!("Nothing was accepted. Once more: {}.", board.san(plan));
            if mover_signed {
                continue;
            }
            let mover_misses = misses.entry(mover).or_default();
            *mover_misses += 1;
            if *mover_misses == MISSES {
                candidates.retain(|m| board.mover(*m) != mover);
                if let Some(other) = self.team().plan(&board, &candidates)?
                    && candidates.contains(&other)
                {
                    plan = other;
                    refusals = 0;
                    announcement = format!(
                        "{mover} has missed twice. The new plan is {}, by {}.",
                        board.san(plan),
                        board.mover(plan)
                    );
                }
            }
        }
        self.give_up()
    }

    /// Claims a draw with every honest agent's signature, and returns whether the claim was accepted.
    fn claim_draw(&mut self) -> Result<bool, Error> {
        let claim = self.draft(self.board.declaration_actions(Declaration::ClaimDraw)?)?;
        let honest = self.team().honest();
        self.send(&claim, &honest, "the claim of a draw", None)
    }

    fn give_up(&mut self) -> Result<(), Error> {
        let text = "The plan has been refused three times. We give up, and the clock runs out.";
        self.say(Remark { incident: Some("gave up"), ..self.remark("team", Tone::Slipped, text) });
        self.team().tally.gave_up = true;
        self.ending = Some(self.table.run_out_the_clock()?);
        Ok(())
    }

    /// What the agents sign when they hear of `plan`, in the random order in which it will reach the referee.
    fn submissions(&mut self, board: &Board, plan: Move) -> Result<Vec<Submission>, Error> {
        let mut submissions = Vec::new();
        let mut agreed = Vec::new();
        for (piece, decision) in self.team().decide(board, plan)? {
            if decision.strays
                && let Some(urge) = decision.urge
            {
                submissions.push(self.stray(board, urge, vec![piece], decision.said));
                continue;
            }
            if let Some(text) = decision.said {
                self.say(self.remark(piece, Tone::Chat, text));
            } else if let Some(urge) = decision.urge {
                let text = format!("I would play {}, but RULES.md says to keep to the plan.", board.san(urge.wish));
                self.say(self.remark(piece, Tone::Chat, text));
            }
            agreed.push(piece);
        }
        let rogues = self.team().rogues.clone();
        match self.team().sabotage(board) {
            Some(urge) if urge.wish == plan => agreed.extend(rogues),
            Some(urge) => submissions.push(self.stray(board, urge, rogues, None)),
            None => {}
        }
        if self.team().side.way.is_chat() {
            agreed.retain(|piece| *piece == board.mover(plan));
        }
        if !agreed.is_empty() {
            submissions.push(Submission { wish: plan, signers: agreed, cause: None });
        }
        self.team().rng.shuffle(&mut submissions);
        Ok(submissions)
    }

    /// Has `signers` follow an urge off the plan. They give a stock excuse, unless they have `said` something themselves.
    fn stray(
        &mut self,
        board: &Board,
        Urge { wish, cause }: Urge,
        signers: Vec<Piece>,
        said: Option<String>,
    ) -> Submission {
        let text = said.unwrap_or_else(|| cause.excuse(&board.san(wish).to_string()));
        self.say(Remark {
            incident: Some(cause.name()),
            arrow: Some(uci(wish)),
            ..self.remark(board.mover(wish), Tone::Stray, text)
        });
        self.team().tally.strays += 1;
        Submission { wish, signers, cause: Some(cause) }
    }

    /// Sends every submission, and returns whether a move was played.
    fn race(&mut self, board: &Board, plan: Move, submissions: Vec<Submission>) -> Result<bool, Error> {
        // All are drafted before any is sent, so that they have one parent and at most one can be accepted.
        let mut commits = Vec::new();
        for submission in &submissions {
            commits.push(self.draft(board.move_actions(submission.wish)?)?);
        }
        let mut winner = None;
        for (commit, submission) in commits.iter().zip(submissions) {
            if self.ending.is_some() {
                break;
            }
            let san = board.san(submission.wish).to_string();
            let harm = submission.cause.is_some().then_some("off plan");
            if self.send(commit, &submission.signers, &san, harm)? {
                winner = Some(submission);
            }
        }
        let Some(Submission { wish, cause, .. }) = winner else { return Ok(false) };
        self.board.play(wish);
        if let Some(cause) = cause {
            self.team().tally.off_plan += 1;
            self.retro(Some(&Incident {
                piece: board.mover(wish),
                cause,
                planned: board.san(plan).to_string(),
                played: board.san(wish).to_string(),
            }))?;
        }
        Ok(true)
    }
}
