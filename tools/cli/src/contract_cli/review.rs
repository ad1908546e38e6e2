//! Showing the review of a draft to whoever is about to sign it, and asking them.

use std::io::IsTerminal;

use contract_lang::Severity;
use contract_lang::analysis::Review;

use crate::check_report;
use crate::terminal::{self, dim, wary};

/// A line for each finding and for its advice. `with_scenarios` adds the commits that show each.
pub fn lines(review: &Review, with_scenarios: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in &review.findings {
        lines.push(check_report::finding(finding));
        if let Some(help) = &finding.help {
            lines.push(dim(format!("  help: {help}")));
        }
        if with_scenarios && let Some(scenario) = &finding.witness {
            lines.push(format!("\n{scenario}"));
        }
    }
    if !review.certainty.covers_any_length() {
        let doubt = review.certainty;
        lines.push(format!(
            "{}: a later veto or loss cannot be ruled out ({doubt}); try --depth or --effort",
            wary("warning")
        ));
    }
    lines
}

/// Whether [`lines`] has a warning.
pub fn has_warning(review: &Review) -> bool {
    !review.certainty.covers_any_length() || review.findings.iter().any(|finding| finding.severity != Severity::Note)
}

/// The answer to a question that takes yes or no. It is `None` if there is no person to ask.
pub fn ask(question: &str) -> Option<bool> {
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        return None;
    }
    terminal::raw(format!("{question} [y/N] ").as_bytes());
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
