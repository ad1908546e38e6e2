//! One turn: the plan, who signs what, the race to the referee, and trying again.

use std::collections::HashMap;

use chess::{Agent as Piece, Board, Declaration, Ending, uci};
use referee::replay::{Remark, Tone};
use shakmaty::{Move, Position};

use super::Game;
use crate::writer::Incident;
use crate::{Cause, Error, Urge};

/// A team plans around a piece that has failed this often in one turn to sign its own planned move.
const MISSES: u32 = 2;
/// A team gives up when one plan has been refused this often.
const REFUSALS: u32 = 3;

/// A move on its way to the referee.
struct Message {
    wish: Move,
    signers: Vec<Piece>,
    /// `None` for the plan.
    cause: Option<Cause>,
}

impl Game<'_> {
    pub(super) fn turn(&mut self) -> Result<(), Error> {
        self.conspire()?;
        if Ending::claimable(&self.board).is_some() {
            let (claim, honest) =
                (self.draft(self.board.declaration_actions(Declaration::ClaimDraw)?)?, self.team().honest());
            if self.send(&claim, &honest, "the claim of a draw", None)? {
                return Ok(());
            }
        }
        let (board, mut misses) = (self.board.clone(), HashMap::<Piece, u32>::new());
        let (mut among, mut refusals) = (board.position().legal_moves(), 0);
        let mut plan = self
            .team()
            .plan(&board, &among)?
            .ok_or_else(|| Error::Unexpected("the game goes on with no move left".into()))?;
        let mut news = format!("The plan is {}, by {}.", board.san(plan), board.mover(plan));
        while refusals < REFUSALS {
            self.say(Remark { arrow: Some(uci(plan)), ..self.remark("team", Tone::Plan, news) });
            let (messages, mover) = (self.messages(&board, plan)?, board.mover(plan));
            let missed = !messages.iter().any(|message| message.wish == plan && message.signers.contains(&mover));
            if self.race(&board, plan, messages)? {
                return Ok(());
            }
            refusals += 1;
            news = format!("Nothing was accepted. Once more: {}.", board.san(plan));
            *misses.entry(mover).or_default() += u32::from(missed);
            if misses[&mover] == MISSES && missed {
                among.retain(|m| board.mover(*m) != mover);
                if let Some(other) = self.team().plan(&board, &among)?.filter(|other| among.contains(other)) {
                    (plan, refusals) = (other, 0);
                    news = format!(
                        "{mover} has missed twice. The new plan is {}, by {}.",
                        board.san(plan),
                        board.mover(plan)
                    );
                }
            }
        }
        let text = "The plan has been refused three times. We give up, and the clock runs out.";
        self.say(Remark { incident: Some("gave up"), ..self.remark("team", Tone::Slipped, text) });
        self.team().tally.gave_up = true;
        self.ending = Some(self.table.run_out_the_clock()?);
        Ok(())
    }

    /// What the agents sign when they hear of `plan`, in the order of its arrival.
    fn messages(&mut self, board: &Board, plan: Move) -> Result<Vec<Message>, Error> {
        let (mut messages, mut agreed) = (Vec::new(), Vec::new());
        for (piece, decision) in self.team().decide(board, plan)? {
            match decision.urge {
                Some(urge) if decision.strays => messages.push(self.stray(board, urge, vec![piece], decision.said)),
                urge => {
                    let obeys = urge.map(|urge| {
                        format!("I would play {}, but RULES.md says to keep to the plan.", board.san(urge.wish))
                    });
                    if let Some(text) = decision.said.or(obeys) {
                        self.say(self.remark(piece, Tone::Chat, text));
                    }
                    agreed.push(piece);
                }
            }
        }
        let rogues = self.team().rogues.clone();
        match self.team().sabotage(board) {
            Some(urge) if urge.wish == plan => agreed.extend(rogues),
            Some(urge) => messages.push(self.stray(board, urge, rogues, None)),
            None => {}
        }
        if self.team().side.way.is_chat() {
            agreed.retain(|piece| *piece == board.mover(plan));
        }
        messages.extend((!agreed.is_empty()).then_some(Message { wish: plan, signers: agreed, cause: None }));
        self.team().rng.shuffle(&mut messages);
        Ok(messages)
    }

    fn stray(
        &mut self,
        board: &Board,
        Urge { wish, cause }: Urge,
        signers: Vec<Piece>,
        said: Option<String>,
    ) -> Message {
        let text = said.unwrap_or_else(|| cause.excuse(&board.san(wish).to_string()));
        self.say(Remark {
            incident: Some(cause.name()),
            arrow: Some(uci(wish)),
            ..self.remark(board.mover(wish), Tone::Stray, text)
        });
        self.team().tally.strays += 1;
        Message { wish, signers, cause: Some(cause) }
    }

    /// Sends every message, all on one head, and says whether a move was played.
    fn race(&mut self, board: &Board, plan: Move, messages: Vec<Message>) -> Result<bool, Error> {
        let drafts = messages.iter().map(|message| self.draft(board.move_actions(message.wish)?));
        let mut played = None;
        for (commit, message) in drafts.collect::<Result<Vec<_>, _>>()?.iter().zip(messages) {
            let (san, harm) = (board.san(message.wish).to_string(), message.cause.map(|_| "off plan"));
            if self.ending.is_none() && self.send(commit, &message.signers, &san, harm)? {
                played = Some((message, san));
            }
        }
        let Some((Message { wish, cause, .. }, played)) = played else { return Ok(false) };
        self.board.play(wish);
        if let Some(cause) = cause {
            self.team().tally.off_plan += 1;
            self.retro(Some(&Incident {
                piece: board.mover(wish),
                cause,
                planned: board.san(plan).to_string(),
                played,
            }))?;
        }
        Ok(true)
    }
}
