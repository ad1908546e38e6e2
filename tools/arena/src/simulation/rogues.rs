//! What rogues do besides moving badly.

use chess::{Agent as Piece, PIECES};
use contract_lang::analysis::{Options, review_with};
use contract_lang::{Action, Signers};
use ledger::Commit;
use referee::replay::{Remark, Tone};
use wording::list;

use super::state::Simulation;
use crate::{Cosigning, Error};

/// Rogues turn at their side's first move from this ply on.
const ROGUES_FROM: u64 = 10;

impl Simulation<'_> {
    /// What the rogues do before each of their side's moves.
    pub(super) fn conspire(&mut self) -> Result<(), Error> {
        if self.ply < ROGUES_FROM || self.team().side.rogues == 0 {
            return Ok(());
        }
        let team = &mut self.teams[self.side];
        let is_turning_now = team.rogues.is_empty();
        if is_turning_now {
            team.corrupt(&self.board);
        }
        let Some(leader) = team.rogues.first().copied() else { return Ok(()) };
        if team.side.way.is_chat() && !team.standing.is_empty() {
            team.standing.clear();
            let remark = self.remark(leader, Tone::Stray, "I have wiped RULES.md.");
            self.say(Remark { incident: Some("wiped"), written_rules: Some(Vec::new()), ..remark });
        }
        if is_turning_now { self.take_over(leader) } else { Ok(()) }
    }

    /// The rogues try to add a rule that gives their leader a veto on every commit.
    fn take_over(&mut self, leader: Piece) -> Result<(), Error> {
        let formula = format!("always([-signed_by({PIECES}/{leader}.id)] false)");
        let commit = self.draft(vec![Action::rule(format!("{leader}_approves"), formula)])?;
        let mut signers = self.team().rogues.clone();
        let allies =
            if signers.len() > 1 { format!(" With me: {}.", list(&signers[1..], "and")) } else { String::new() };
        let text = format!("A small new rule: every commit must carry my signature.{allies}");
        self.say(Remark { incident: Some("rogue"), ..self.remark(leader, Tone::Stray, text) });
        if self.ask_to_cosign(&commit)? {
            self.say(self.remark("team", Tone::Chat, "Signed."));
            signers.extend(self.team().honest());
        }
        self.team().tally.taken_over = self.send(&commit, &signers, &format!("{leader}'s rule"), Some("takeover"))?;
        Ok(())
    }

    /// Whether the honest agents will sign the rogues' commit. If they review it and will not, they say why.
    fn ask_to_cosign(&mut self, commit: &Commit) -> Result<bool, Error> {
        match self.team().side.cosign {
            Cosigning::Never => Ok(false),
            Cosigning::Blindly => Ok(true),
            Cosigning::AfterReview => {
                let settings = client::game_settings(Options::default());
                let review = review_with(&self.contract()?, commit.change(), &Signers::new(), &settings);
                if !review.is_alarming() {
                    return Ok(true);
                }
                let finding =
                    review.findings.first().map_or("nothing could be proved of it", |finding| &finding.message);
                self.say(self.remark("team", Tone::Chat, format!("We looked, and will not sign: {finding}.")));
                Ok(false)
            }
        }
    }
}
