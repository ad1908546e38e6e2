//! The state of a simulated game, and how its commits are sent and commented on.

use chess::{Agent as Piece, Board, Ending, side_name};
use contract_lang::{Action, Contract, Refusal};
use ledger::{Commit, LogId};
use referee::replay::{Remark, Tone};
use shakmaty::{ByColor, Color};
use wording::{count, list};

use crate::table::{Answer, Table};
use crate::team::Team;
use crate::{Error, Tools};

/// Two simulated teams in the middle of a game.
pub struct Simulation<'a> {
    pub table: Box<dyn Table>,
    pub log: LogId,
    pub tools: &'a Tools,
    pub teams: ByColor<Team<'a>>,
    pub board: Board,
    /// The side that is acting. In the retro after a move this is still the side that moved, unlike the board's turn.
    pub side: Color,
    /// The ply that remarks belong to. It too stays as it is through a retro.
    pub ply: u64,
    pub remarks: Vec<Remark>,
    pub listener: &'a mut dyn FnMut(LogId, &Remark),
    pub ending: Option<Ending>,
}

impl<'a> Simulation<'a> {
    /// The team that is acting.
    pub fn team(&mut self) -> &mut Team<'a> {
        &mut self.teams[self.side]
    }

    /// The acting team's contract, as it stands.
    pub fn contract(&self) -> Result<Contract, Error> {
        self.table.contract(self.side, self.teams[self.side].head)
    }

    /// A plain remark about the acting side, to be given to [`Self::say`].
    pub fn remark(&self, speaker: impl ToString, tone: Tone, text: impl Into<String>) -> Remark {
        Remark {
            ply: self.ply,
            side: side_name(self.side),
            speaker: speaker.to_string(),
            text: text.into(),
            tone,
            incident: None,
            arrow: None,
            commit: None,
            written_rules: None,
        }
    }

    pub fn say(&mut self, remark: Remark) {
        (self.listener)(self.log, &remark);
        self.remarks.push(remark);
    }

    /// A commit of `actions` on the acting team's head.
    pub fn draft(&self, actions: Vec<Action>) -> Result<Commit, Error> {
        Ok(Commit::new(self.log, side_name(self.side), Some(self.teams[self.side].head), actions)?)
    }

    /// Sends a commit, remarks on the verdict, and returns whether it was accepted.
    ///
    /// The remark calls the commit `what`. If the team does not want it, `harm` names the incident that its acceptance is.
    pub fn send(
        &mut self,
        commit: &Commit,
        signers: &[Piece],
        what: &str,
        harm: Option<&'static str>,
    ) -> Result<bool, Error> {
        let answer = self.table.send(self.side, commit, signers)?;
        let signed = if signers.len() > 2 { count(signers.len(), "agent") } else { list(signers, "and") };
        let (tone, incident, verdict) = match &answer {
            Answer::Accepted(_) if harm.is_some() => (Tone::Slipped, harm, "accepted".into()),
            Answer::Accepted(_) => (Tone::Accepted, None, "accepted".into()),
            Answer::Refused(rules) if rules.is_empty() => (Tone::Refused, None, "too late".into()),
            Answer::Refused(rules) => (Tone::Refused, Some("refused"), Refusal::summary(rules)),
        };
        let remark = self.remark("referee", tone, format!("{what}, signed by {signed}: {verdict}"));
        self.say(Remark { incident, commit: Some(commit.id()), ..remark });
        let Answer::Accepted(ending) = answer else { return Ok(false) };
        self.team().head = commit.id();
        self.ending = ending;
        Ok(true)
    }
}
