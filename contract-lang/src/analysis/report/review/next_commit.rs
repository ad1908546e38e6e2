//! What a draft changes in the table of powers.

use std::collections::BTreeMap;

use super::reviewer::{Reviewer, UNANIMITY};
use crate::Severity;
use crate::analysis::report::analyst::{Analyst, some_of};
use crate::analysis::report::finding::Finding;
use crate::analysis::report::powers::Power;
use crate::analysis::report::topics::Topic;
use crate::analysis::search::{Certainty, Evidence};

/// A topic that the draft makes harder, and the commits that show it.
#[derive(Clone)]
pub(super) struct Row {
    pub topic: Topic,
    pub evidence: Option<Evidence>,
}

/// What a draft makes harder for the next commit.
#[derive(Default)]
pub(super) struct Losses {
    /// For each member, what that member can newly block and some other member cannot.
    vetoes: BTreeMap<usize, Vec<Row>>,
    /// What newly needs every member.
    unanimous: Vec<Row>,
    pub impossible: Vec<Row>,
}

impl Losses {
    /// Notes that each of `members` can newly block `row`. `all_can` says that every member can block it.
    pub fn add_vetoes(&mut self, row: &Row, members: &[usize], all_can: bool) {
        if !all_can {
            members.iter().for_each(|member| self.vetoes.entry(*member).or_default().push(row.clone()));
        } else if !members.is_empty() {
            self.unanimous.push(row.clone());
        }
    }
}

impl Reviewer<'_> {
    pub fn compare_next_commit(&mut self, before: &Analyst) {
        let mut losses = Losses::default();
        // The answers for each plain goal, so that a kind of commit which fares the same is not mentioned again.
        let mut answers = BTreeMap::new();
        for topic in self.topics.clone() {
            let (Ok((old_rights, was)), Ok((rights, is))) = (before.power_now(&topic), self.after.power_now(&topic))
            else {
                self.doubt(Certainty::Unknown);
                continue;
            };
            let could_block = before.baseline().keys_of(&old_rights.essential);
            let is_new = |member: &usize| !could_block.contains(&self.after.baseline().members[*member].key);
            let gained: Vec<usize> = rights.essential.iter().copied().filter(is_new).collect();
            let row = Row { topic, evidence: is.witness.clone() };
            losses.add_vetoes(&row, &gained, rights.essential.len() == self.after.members());

            let answer = [was.needs, was.blocked_by, is.needs, is.blocked_by];
            let is_repeated = answers.insert(row.topic.goal.clone(), answer) == Some(answer);
            if was.needs.is_some() && is.needs.is_none() {
                losses.impossible.push(row);
            } else if (was.needs, was.blocked_by) != (is.needs, is.blocked_by) && !is_repeated {
                self.review.findings.push(self.changed_power(&row.topic, &was, is));
            }
        }
        self.report(losses);
    }

    fn changed_power(&self, topic: &Topic, was: &Power, is: Power) -> Finding {
        let what = match &topic.family {
            Some(family) => format!("{} {}", family.written, self.after.scope_of(family)),
            None => topic.verb(),
        };
        let mut message = format!("after this, it takes {} to {what} (before: {})", is.takes, was.takes);
        if was.needs.is_some() {
            message += &format!("; {} can block it (before: {})", is.blocks, was.blocks);
        }
        let is_easier = is.needs.is_some_and(|needs| was.needs.is_none_or(|before| needs < before));
        Finding::new("power", if is_easier { Severity::Warning } else { Severity::Note }, message).shown_by(is.witness)
    }

    pub fn report(&mut self, losses: Losses) {
        let mut members_by_veto: BTreeMap<String, (Vec<usize>, Option<Evidence>)> = BTreeMap::new();
        for (member, rows) in losses.vetoes {
            let (members, _) =
                members_by_veto.entry(self.every_row(&rows)).or_insert((Vec::new(), rows[0].evidence.clone()));
            members.push(member);
            self.vetoes_reported.insert(member);
        }
        for (what, (members, evidence)) in members_by_veto {
            self.warn("veto", &self.can_block(&members, &what), evidence);
        }
        if let Some(first) = losses.unanimous.first().filter(|_| self.after.members() > 1) {
            let everyone: Vec<usize> = (0..self.after.members()).collect();
            self.warn(
                UNANIMITY,
                &self.can_block(&everyone, &self.every_row(&losses.unanimous)),
                first.evidence.clone(),
            );
        }
        if let Some(first) = losses.impossible.first() {
            let message = format!("{} is refused, whoever signs", self.every_row(&losses.impossible));
            self.warn("impossible", &message, first.evidence.clone());
            self.loss_reported = true;
        }
    }

    fn every_row(&self, rows: &[Row]) -> String {
        self.every(&rows.iter().map(|row| &row.topic).collect::<Vec<_>>())
    }

    fn can_block(&self, members: &[usize], what: &str) -> String {
        let each_of = if members.len() > 1 { "each of " } else { "" };
        format!("{each_of}{} alone can block {what}", some_of(&self.after.baseline().names_of(members)))
    }
}
