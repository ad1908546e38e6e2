//! Holding a retro, and putting its rule into RULES.md or the contract.

use contract_lang::Action;
use referee::replay::{Remark, Tone};

use super::state::Simulation;
use crate::writer::{Incident, named};
use crate::{Error, Way};

impl Simulation<'_> {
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

    /// Has the team write one rule about `incident`, if its way allows another retro. Before the game there is no incident.
    pub(super) fn retro(&mut self, incident: Option<&Incident>) -> Result<(), Error> {
        let team = &mut self.teams[self.side];
        let way = team.side.way;
        let earlier_retros = team.tally.sentences.len();
        if earlier_retros >= way.retros() || self.ending.is_some() {
            return Ok(());
        }
        let sentence = self.tools.writer.sentence(team.side, earlier_retros, &team.standing, incident)?;
        team.tally.sentences.push(sentence.clone());
        let remark = Remark { incident: Some("retro"), ..self.remark("retro", Tone::Rule, &sentence) };
        if !way.is_chat() {
            self.say(remark);
            return self.add_to_contract(sentence);
        }
        if !sentence.is_empty() {
            self.team().standing.push(sentence);
        }
        let written_rules = Some(self.team().standing.clone());
        self.say(Remark { written_rules, ..remark });
        Ok(())
    }

    /// Makes a formula of `sentence`, and has every honest agent sign it.
    fn add_to_contract(&mut self, sentence: String) -> Result<(), Error> {
        let rule = match self.tools.writer.formula(&sentence, &self.contract()?)? {
            Ok(rule) => rule,
            Err(why) => {
                self.say_no_rule(&why);
                return Ok(());
            }
        };
        let aims_at_an_agent = !named(rule.text(), self.team().pieces()).is_empty();
        if aims_at_an_agent && self.team().side.way != Way::SelfRuledPlus {
            self.say_no_rule("it aims at one agent, and this team's rules may not");
            return Ok(());
        }
        let commit = self.draft(vec![rule.action(), Action::post("/notes/retro.text", &*sentence)?])?;
        let honest = self.team().honest();
        if self.send(&commit, &honest, &format!("the rule {}", rule.name()), None)? {
            self.team().standing.push(sentence);
            self.team().tally.formulas.push(rule.text().to_owned());
        }
        Ok(())
    }

    fn say_no_rule(&mut self, why: &str) {
        self.say(self.remark("suggest-rule", Tone::Refused, format!("No rule: {why}")));
    }
}
