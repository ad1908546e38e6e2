//! `contract suggest-rule`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use chess::{Board, PIECES, team_agents};
use clap::Args;
use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Signers, State, Version};
use serde_json::json;
use shakmaty::Color;
use suggest::{Author, Error, made_up_roster, suggest};
use wording::{list, printable};

use crate::check_report;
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
    /// The test file with the roster [default: the one beside --rules, else a made-up one]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
}

/// The state of a chess team: White's if the sentence names one of White's pieces, else Black's.
fn chess_team(sentence: &str) -> Result<State> {
    let board = Board::default();
    let sentence = sentence.to_lowercase();
    let names_white = team_agents(&board, Color::White).iter().any(|agent| sentence.contains(&agent.to_string()));
    let mut roster = Vec::new();
    for agent in team_agents(&board, Color::from_white(names_white)) {
        let name = agent.to_string();
        roster.push(Action::post(format!("{PIECES}/{name}.id"), key_of(&name))?);
    }
    let mut contract = Contract::default();
    contract.commit(&Change::new(roster)?, &Signers::new())?;
    Ok(contract.state().clone())
}

impl SuggestRule {
    pub fn run(self, json: bool) -> Outcome {
        let sentence = self.words.join(" ");
        let contract = self.contract_to_join(&sentence)?;
        let model = self.model.open()?;
        let suggestion = match suggest(&sentence, &contract, model.as_ref()) {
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
        let rule = &suggestion.rule;
        if json {
            let document = json!({
                "name": rule.name(),
                "formula": rule.text(),
                "english": rule.english(),
                "author": suggestion.author,
                "review": suggestion.review,
            });
            terminal::json(&document);
            return Ok(true);
        }
        say!("{}\n{}: {}", dim(format!("// {}", rule.english())), rule.name(), printable(rule.text()));
        for finding in &suggestion.review.findings {
            note!("{}", check_report::finding(finding));
        }
        if let Author::Model { name, .. } = &suggestion.author {
            note!("written by the model {}; use it only if the English above says what you meant", printable(name));
        }
        Ok(true)
    }

    /// The contract that the new rule is analysed in.
    fn contract_to_join(&self, sentence: &str) -> Result<Contract> {
        let mut rules = Vec::new();
        let mut tests_path = self.tests.clone();
        if let Some(path) = &self.rules {
            rules = input::rule_file(path)?.rules().to_vec();
            tests_path = tests_path.or_else(|| input::tests_beside(path));
        }
        let state = match tests_path {
            Some(path) => input::test_file(&path)?.state,
            None => match made_up_roster(sentence) {
                Some(state) => {
                    let folders: BTreeSet<&str> = state.keys_under("/").map(|(path, _)| path.folder()).collect();
                    note!("assuming members in {}; give the real roster with --tests", list(folders, "and"));
                    state
                }
                None => chess_team(sentence)?,
            },
        };
        Ok(Contract::founded_at(Version::LATEST, 0, state, &rules))
    }
}
