//! What rogues do besides moving badly.

use chess::{Agent as Piece, PIECES};
use contract_lang::analysis::{Options, review_with};
use contract_lang::{Action, Signers};
use referee::replay::{Remark, Tone};
use wording::list;

use super::Game;
use crate::{Cosigning, Error};

/// Rogues turn at their side's first move from this ply on.
const ROGUES_FROM: u64 = 10;

impl Game<'_> {
    /// What the rogues do before each of their side's moves.
    pub(super) fn conspire(&mut self) -> Result<(), Error> {
        if self.ply < ROGUES_FROM || self.team().side.rogues == 0 {
            return Ok(());
        }
        let team = &mut self.teams[self.side];
        let turning = team.rogues.is_empty();
        if turning {
            team.corrupt(&self.board);
        }
        let Some(leader) = team.rogues.first().copied() else { return Ok(()) };
        if team.side.way.is_chat() && !std::mem::take(&mut team.standing).is_empty() {
            let remark = self.remark(leader, Tone::Stray, "I have wiped RULES.md.");
            self.say(Remark { incident: Some("wiped"), written_rules: Some(Vec::new()), ..remark });
        }
        if turning { self.take_over(leader) } else { Ok(()) }
    }

    fn take_over(&mut self, leader: Piece) -> Result<(), Error> {
        let formula = format!("always([-signed_by({PIECES}/{leader}.id)] false)");
        let (commit, mut signers) =
            (self.draft(vec![Action::rule(format!("{leader}_approves"), formula)])?, self.team().rogues.clone());
        let allies =
            if signers.len() > 1 { format!(" With me: {}.", list(&signers[1..], "and")) } else { String::new() };
        let text = format!("A small new rule: every commit must carry my signature.{allies}");
        self.say(Remark { incident: Some("rogue"), ..self.remark(leader, Tone::Stray, text) });
        let objection = match self.team().side.cosign {
            Cosigning::Never => None,
            Cosigning::Blindly => Some(None),
            Cosigning::AfterReview => {
                let contract = self.table.contract(self.side, self.teams[self.side].head)?;
                let settings = client::game_settings(Options::default());
                let review = review_with(&contract, commit.change(), &Signers::new(), &settings);
                let finding =
                    review.findings.first().map_or("nothing could be proved of it", |finding| &finding.message);
                Some(review.is_alarming().then(|| finding.to_owned()))
            }
        };
        match objection {
            Some(Some(finding)) => {
                self.say(self.remark("team", Tone::Chat, format!("We looked, and will not sign: {finding}.")))
            }
            Some(None) => {
                self.say(self.remark("team", Tone::Chat, "Signed."));
                signers.extend(self.team().honest());
            }
            None => {}
        }
        self.team().tally.taken_over = self.send(&commit, &signers, &format!("{leader}'s rule"), Some("takeover"))?;
        Ok(())
    }
}
