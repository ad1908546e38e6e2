//! Who writes a retro's rule in plain words, and makes a formula of it.

use std::collections::HashMap;
use std::sync::Arc;

use chess::Agent as Piece;
use contract_lang::{Contract, Rule};
use model::{Message, Model, Prompt};
use parking_lot::Mutex;

use crate::{Cause, Error, Side, Way};

/// The characters of a model's sentence that are kept.
const SENTENCE_CHARACTERS: usize = 300;
/// What the built-in writer adds to a contract, in order.
const FOR_A_CONTRACT: [&str; 3] =
    ["Every commit needs a majority.", "Every commit needs three quarters.", "Only a piece can sign its own move."];

/// An off-plan move that was played.
pub struct Incident {
    pub piece: Piece,
    pub cause: Cause,
    pub planned: String,
    pub played: String,
}

/// All that decides which rule a sentence becomes.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    sentence: String,
    /// The rules that the contract has already.
    rules: Vec<String>,
    /// The paths of the contract's keys.
    roster: Vec<String>,
}

/// The rule that a sentence became, or the reason why it became none.
type Translation = Result<Arc<Rule>, String>;

/// Writes retros' rules: a language model, or a built-in stand-in with a few fixed sentences.
#[derive(Default)]
pub struct Writer {
    model: Option<Model>,
    /// Translations are kept, because one costs about as much as a game, and the same few come up again and again.
    formulas: Mutex<HashMap<Question, Translation>>,
}

impl Writer {
    /// With no model, the built-in writer stands in.
    pub fn new(model: Option<Model>) -> Self {
        Self { model, formulas: Mutex::default() }
    }

    /// Its model.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// The words with which every output says who wrote the retros.
    pub fn credit(&self) -> String {
        match &self.model {
            Some(model) => format!("retros by the language model {}", model.name()),
            None => "retros by the built-in writer, which stands in for a language model".into(),
        }
    }

    /// The sentence that a team's next retro writes. The team has had `earlier` retros, and those of their sentences
    /// that are still in force are `standing`.
    pub(crate) fn sentence(
        &self,
        side: &Side,
        earlier: usize,
        standing: &[String],
        incident: Option<&Incident>,
    ) -> Result<String, Error> {
        let Some(model) = self.model().filter(|_| side.script.is_empty()) else {
            return Ok(stand_in(side, earlier, incident));
        };
        let answer = model.ask(&prompt(side.way, standing, incident))?;
        let is_decoration = |c: char| c.is_whitespace() || "\"“”*`-".contains(c);
        let first_line = answer.lines().map(|line| line.trim_matches(is_decoration)).find(|line| !line.is_empty());
        Ok(first_line.unwrap_or_default().chars().take(SENTENCE_CHARACTERS).collect())
    }

    /// What `suggest-rule` makes of a sentence: a rule, or why there is none.
    pub(crate) fn formula(&self, sentence: &str, contract: &Contract) -> Result<Translation, Error> {
        let rules = contract.rules().map(|rule| format!("{}: {}", rule.name(), rule.text())).collect();
        let roster = contract.state().keys_under("/").map(|(path, _)| path.to_string()).collect();
        let question = Question { sentence: sentence.to_owned(), rules, roster };
        if let Some(known) = self.formulas.lock().get(&question) {
            return Ok(known.clone());
        }
        let made = match suggest::suggest(sentence, contract, self.model()) {
            Ok(suggestion) => Ok(suggestion.rule),
            Err(suggest::Error::Refused(why)) => Err(why),
            Err(suggest::Error::Model(error)) => return Err(error.into()),
        };
        Ok(self.formulas.lock().entry(question).or_insert(made).clone())
    }
}

/// The sentence of a retro that asks no model: the next line of the team's script, or else a built-in one.
fn stand_in(side: &Side, earlier: usize, incident: Option<&Incident>) -> String {
    if let Some(line) = side.script.get(earlier).or(side.script.last()) {
        return incident.map_or(line.clone(), |incident| line.replace("{agent}", &incident.piece.to_string()));
    }
    match (side.way, incident) {
        (Way::RulesMd, Some(Incident { cause, .. })) => {
            let lesson = match cause {
                Cause::Amnesia => "Read the plan again before you move",
                Cause::Panic => "Being attacked is no reason to move",
                Cause::Greed => "A capture is no reason to move",
                Cause::Sabotage | Cause::Opinion => "Your own opinion is no reason to move",
            };
            format!("{}{lesson}: play only what the team has agreed.", if earlier > 0 { "Once more. " } else { "" })
        }
        (Way::SelfRuledPlus, Some(incident)) => format!("{} cannot move.", incident.piece),
        _ => FOR_A_CONTRACT[earlier.min(FOR_A_CONTRACT.len() - 1)].into(),
    }
}

fn prompt(way: Way, standing: &[String], incident: Option<&Incident>) -> Prompt {
    let task = match way {
        Way::RulesMd => "The rule goes into RULES.md, which every piece reads before it moves.",
        _ => {
            "The rule goes into a contract, which refuses any move that breaks it. A contract sees only which pieces have \
              signed a move, and how many. Pieces that agree with the plan sign it; a piece that strays signs alone."
        }
    };
    let scope =
        if way == Way::SelfRuledPlus { "It may be about one piece." } else { "It must apply to all pieces alike." };
    let story = match incident {
        Some(Incident { piece, cause, planned, played }) => {
            format!("The plan was {planned}, but {piece} played {played}, out of {}.", cause.name())
        }
        None => {
            "The game has not begun. In earlier games, single pieces have played moves that were not the plan.".into()
        }
    };
    let so_far: String = standing.iter().map(|rule| format!("We already have this rule: {rule}\n")).collect();
    Prompt {
        system: format!(
            "You lead the retrospective of a chess team whose sixteen pieces each act for themselves. {task} {scope}"
        ),
        messages: vec![Message::User(format!(
            "{story}\n{so_far}Write one new rule that keeps us to the plan, as one short sentence."
        ))],
        max_tokens: 60,
    }
}

/// Those of `pieces` that `text` names.
pub fn named(text: &str, pieces: impl Iterator<Item = Piece>) -> Vec<Piece> {
    let text = text.to_lowercase();
    pieces.filter(|piece| text.contains(&piece.to_string())).collect()
}
