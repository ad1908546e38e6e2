//! The outcome of `contract check`, for people.

use contract_lang::analysis::{Certainty, Finding, Power};
use contract_lang::{Check, Severity, TestResult};
use wording::{count, printable};

use crate::terminal::{bad, bold, dim, good, wary};

/// One finding on a line.
pub fn finding(finding: &Finding) -> String {
    let label =
        if finding.severity == Severity::Note { bold("note") } else { wary(format!("warning[{}]", finding.code)) };
    format!("{label}: {}", finding.message)
}

/// Prints all that a check found. With `brief`, the only scenarios shown are those that refute a claim.
pub fn print(name: &str, check: &Check, brief: bool) {
    for (source, diagnostic) in &check.diagnostics {
        say!("{}\n", diagnostic.render(&check.sources[*source], true));
    }
    print_powers(&check.powers);
    // A finding about a single rule is among the diagnostics above.
    for found in check.findings.iter().filter(|found| found.rule.is_none()) {
        say!("{}", finding(found));
    }
    if check.rules > 0 && check.members == 0 {
        say!(
            "{}: with no roster, who can do what is unknown; list the members in a test file, or use --url",
            bold("note")
        );
    }
    print_evidence(check, brief);
    if check.rules > 0 {
        say!();
    }
    for test in check.scenarios.iter().chain(&check.claims) {
        print_test(test);
    }
    print_totals(name, check);
}

/// Prints the table of who can reach each goal, and who can block it.
fn print_powers(powers: &[Power]) {
    if powers.is_empty() {
        return;
    }
    let mut rows = vec![["to", "it takes", "to block it"].map(String::from)];
    for power in powers {
        let mark = if needs_footnote(power) { " *" } else { "" };
        rows.push([power.goal.clone(), format!("{}{mark}", power.takes), power.blocks.clone()]);
    }
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let goal_width = width_of(0);
    let takes_width = width_of(1);
    for (place, [goal, takes, blocks]) in rows.iter().enumerate() {
        let line = format!("{goal:goal_width$}   {takes:takes_width$}   {blocks}");
        if place == 0 {
            say!("{}", bold(line));
        } else {
            say!("{}", line.trim_end());
        }
    }
    if let Some(least) = powers.iter().filter(|power| needs_footnote(power)).map(|power| power.certainty).min() {
        say!("* proved for the next commit only; later, fewer might do ({least})");
    }
    say!();
}

/// Whether the row has an answer that is not proved. A row with no answer at all says so in its own words.
fn needs_footnote(power: &Power) -> bool {
    power.certainty != Certainty::Proved && power.blocked_by.is_some()
}

fn print_evidence(check: &Check, brief: bool) {
    let scenarios =
        if brief { check.claims.iter().filter_map(|claim| claim.witness.as_ref()).collect() } else { check.evidence() };
    if scenarios.is_empty() {
        return;
    }
    say!("\n{}", dim("# The commits that show it. Each scenario has been run, and can be pasted into the test file."));
    if let Some(table) = &check.state_table {
        say!("\n{}", table.trim_end());
    }
    for scenario in scenarios {
        say!("\n{}", scenario.to_string().trim_end());
    }
}

fn print_test(test: &TestResult) {
    let mark = match (&test.failure, test.certainty) {
        (Some(_), _) => bad("FAIL"),
        (None, None | Some(Certainty::Proved)) => good("ok  "),
        (None, Some(_)) => wary("open"),
    };
    let how_sure = test.certainty.map(|certainty| dim(format!(" ({certainty})"))).unwrap_or_default();
    say!("{mark} {}{how_sure}", printable(&test.name));
}

fn print_totals(name: &str, check: &Check) {
    let mut totals = Vec::new();
    if check.rules > 0 {
        totals.push(count(check.rules, "rule"));
        totals.push(count(check.members, "member"));
        totals.push(count(check.scenarios.len(), "scenario"));
        totals.push(count(check.claims.len(), "claim"));
    }
    totals.push(count(check.count(Severity::Error), "error"));
    totals.push(count(check.count(Severity::Warning), "warning"));
    say!("{}: {}", bold(name), totals.join(", "));
}
