//! The time that `contract check` takes to prove everything about the chess contract.

use std::time::Instant;

use anyhow::{Result, ensure};
use contract_lang::analysis::{Certainty, Options};
use contract_lang::{Check, Source};

use crate::figure::Figure;
use crate::timing::median;

const RULES: &str = include_str!("../../../../examples/chess/team.rules");
/// The check is timed this often, and the median counts.
const RUNS: usize = 5;

/// Measures the contract of a team of `members`, of whom `threshold` have to sign.
pub fn measure(members: usize, threshold: usize, allowed_milliseconds: f64) -> Result<Figure> {
    let rules = Source::new("rules", &RULES.replace("\"4\"", &threshold.to_string()));
    let names: Vec<String> = (0..members).map(|number| format!("piece{number}")).collect();
    let claim = format!("[[claim]]\nanything = true\nneeds = {threshold}\nblocked_by = {}", members + 1 - threshold);
    let tests = Source::new("tests", &format!("[members]\n\"/team/pieces\" = {names:?}\n{claim}"));
    let settings = client::game_settings(Options::default());
    let mut timings = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        let check = Check::run_with(rules.clone(), Some(&tests), None, &settings);
        timings.push(started.elapsed().as_secs_f64() * 1000.0);
        ensure!(proves_everything(&check), "not everything was proved");
    }
    let work = format!("analysis of the chess contract, {threshold} of {members} members");
    Ok(Figure::time(work, median(timings), "ms", allowed_milliseconds))
}

fn proves_everything(check: &Check) -> bool {
    check.diagnostics.is_empty()
        && check.powers.iter().all(|power| power.certainty == Certainty::Proved)
        && check.findings.iter().all(|finding| finding.certainty == Certainty::Proved)
}
