//! The time that `contract check` takes to prove everything about the chess contract.

use std::time::Instant;

use anyhow::{Result, ensure};
use contract_lang::analysis::{Certainty, Options};
use contract_lang::{Check, Source};

use super::{Figure, Target, median};

const RULES: &str = include_str!("../../../../../examples/chess/team.rules");

pub fn measure(members: usize, threshold: usize, most_milliseconds: f64) -> Result<Figure> {
    let rules = Source::new("rules", &RULES.replace("\"4\"", &threshold.to_string()));
    let names: Vec<String> = (0..members).map(|number| format!("piece{number}")).collect();
    let claim = format!("[[claim]]\nanything = true\nneeds = {threshold}\nblocked_by = {}", members + 1 - threshold);
    let tests = Source::new("tests", &format!("[members]\n\"/team/pieces\" = {names:?}\n{claim}"));
    let settings = client::game_settings(Options::default());
    let timings = (0..5).map(|_| {
        let started = Instant::now();
        let check = Check::run_with(rules.clone(), Some(&tests), None, &settings);
        let elapsed = started.elapsed().as_secs_f64() * 1000.0;
        let mut certainties = check
            .powers
            .iter()
            .map(|power| power.certainty)
            .chain(check.findings.iter().map(|finding| finding.certainty));
        ensure!(
            check.diagnostics.is_empty() && certainties.all(|certainty| certainty == Certainty::Proved),
            "not everything was proved"
        );
        Ok(elapsed)
    });
    Ok(Figure {
        work: format!("analysis of the chess contract, {threshold} of {members} members"),
        value: median(timings.collect::<Result<_>>()?),
        unit: "ms",
        reference: most_milliseconds,
        against: "the time allowed".into(),
        target: Some(Target::AtMost(1.0)),
    })
}
