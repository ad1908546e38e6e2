//! `contract suggest-rule`.

use std::path::PathBuf;

use clap::Args;
use contract_lang::{Action, Change, Contract, Signers};
use referee::chess::{Board, PIECES, team_agents};
use serde_json::json;
use suggest::{Author, Error, suggest};
use wording::printable;

use super::check_report;
use crate::input;
use crate::model_flags::ModelFlags;
use crate::outcome::Outcome;
use crate::terminal::{self, bad, dim};

/// Turn a sentence into a rule, and read it back. The output can be appended to a rule file
#[derive(Args)]
#[command(after_help = "Example:\n  contract suggest-rule \"every move needs twelve of the sixteen\"")]
pub struct SuggestRule {
    /// What the rule should say
    #[arg(required = true, value_name = "SENTENCE")]
    words: Vec<String>,
    /// The rules that it would join
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// The test file with the roster [default: the one beside --rules, else a chess team]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
}

/// The state of a chess team: White's if the sentence names one of White's pieces, else Black's.
fn chess_team(sentence: &str) -> anyhow::Result<contract_lang::State> {
    let team = |side| team_agents(&Board::default(), side).into_iter().map(|agent| agent.to_string());
    let white = team(shakmaty::Color::White).any(|agent| sentence.to_lowercase().contains(&agent));
    let roster = team(shakmaty::Color::from_white(white))
        .map(|name| Action::post(format!("{PIECES}/{name}.id"), contract_lang::testfile::key_of(&name)));
    let mut contract = Contract::default();
    contract.commit(&Change::new(roster.collect::<Result<_, _>>()?)?, &Signers::new())?;
    Ok(contract.state().clone())
}

impl SuggestRule {
    pub fn run(self, json: bool) -> Outcome {
        let sentence = self.words.join(" ");
        let rules = self.rules.as_deref().map(input::rule_file).transpose()?;
        let tests = self
            .tests
            .or_else(|| input::tests_beside(self.rules.as_ref()?))
            .as_deref()
            .map(input::test_file)
            .transpose()?;
        let state = tests.map_or_else(|| chess_team(&sentence), |tests| Ok(tests.state))?;
        let contract = Contract::founded(state, rules.as_ref().map_or(&[], |file| file.rules()));
        let suggestion = match suggest(&sentence, &contract, self.model.open()?.as_ref()) {
            Ok(suggestion) => suggestion,
            Err(Error::Refused(why)) => {
                if json {
                    terminal::json(&json!({"refused": why}))
                } else {
                    note!("{} {}", bad("no rule:"), printable(&why))
                }
                return Ok(false);
            }
            Err(other) => return Err(other.into()),
        };
        let (rule, findings) = (&suggestion.rule, &suggestion.review.findings);
        if json {
            let document = json!({"name": rule.name(), "formula": rule.text(), "english": rule.english(), "author": suggestion.author, "review": suggestion.review});
            terminal::json(&document);
            return Ok(true);
        }
        say!("{}\n{}: {}", dim(format!("// {}", rule.english())), rule.name(), printable(rule.text()));
        findings.iter().for_each(|finding| note!("{}", check_report::finding(finding)));
        if let Author::Model { name, .. } = &suggestion.author {
            note!("written by the model {}; use it only if the English above says what you meant", printable(name));
        }
        Ok(true)
    }
}
