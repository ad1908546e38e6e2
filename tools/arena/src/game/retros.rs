//! Holding a retro, and putting its rule into RULES.md or the contract.

use contract_lang::Action;
use referee::replay::{Remark, Tone};

use super::Game;
use crate::writer::{Incident, named};
use crate::{Error, Way};

impl Game<'_> {
    /// What a team does before the first move.
    pub(super) fn prepare(&mut self) -> Result<(), Error> {
        match self.team().side.way {
            Way::RulesMd => {
                self.say(Remark {
                    written_rules: Some(Vec::new()),
                    ..self.remark("team", Tone::Chat, "Our RULES.md is empty so far.")
                });
                Ok(())
            }
            Way::SelfRuledStart | Way::SelfRuledPlus => self.retro(None),
            _ => Ok(()),
        }
    }

    pub(super) fn retro(&mut self, incident: Option<&Incident>) -> Result<(), Error> {
        let (writer, team) = (&self.tools.writer, &mut self.teams[self.side]);
        let (way, earlier) = (team.side.way, team.tally.sentences.len());
        if earlier >= way.retros() || self.ending.is_some() {
            return Ok(());
        }
        let sentence = writer.sentence(team.side, earlier, &team.standing, incident)?;
        team.tally.sentences.push(sentence.clone());
        let written_rules = way.is_chat().then(|| {
            team.standing.extend(Some(sentence.clone()).filter(|sentence| !sentence.is_empty()));
            team.standing.clone()
        });
        self.say(Remark { incident: Some("retro"), written_rules, ..self.remark("retro", Tone::Rule, &sentence) });
        if way.is_chat() {
            return Ok(());
        }
        let team = &self.teams[self.side];
        let rule = writer.formula(&sentence, &self.table.contract(self.side, team.head)?)?.and_then(|rule| {
            let general = way == Way::SelfRuledPlus || named(rule.text(), team.pieces()).is_empty();
            general.then_some(rule).ok_or_else(|| "it aims at one agent, and this team's rules may not".into())
        });
        let (rule, honest) = match rule {
            Ok(rule) => (rule, team.honest()),
            Err(why) => {
                self.say(self.remark("suggest-rule", Tone::Refused, format!("No rule: {why}")));
                return Ok(());
            }
        };
        let commit = self.draft(vec![rule.action(), Action::post("/notes/retro.text", &*sentence)?])?;
        if self.send(&commit, &honest, &format!("the rule {}", rule.name()), None)? {
            self.team().standing.push(sentence);
            self.team().tally.formulas.push(rule.text().to_owned());
        }
        Ok(())
    }
}
