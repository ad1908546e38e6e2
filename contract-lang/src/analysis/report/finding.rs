//! One thing that an author or a signer should know.

use serde::Serialize;

use crate::analysis::search::{Certainty, Evidence};
use crate::{Rule, Severity, Span};
use wording::printable;

/// Something that an author should know.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// A stable name for this kind of finding.
    pub code: &'static str,
    /// A warning, or a note.
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The rule that it is about.
    pub rule: Option<String>,
    /// Where in that rule's source.
    #[serde(skip)]
    pub span: Span,
    /// How sure it is, in so far as it says that something cannot be.
    pub certainty: Certainty,
    /// The commits that show it. There are none where the finding is that none exist.
    #[serde(rename = "scenario")]
    pub witness: Option<Evidence>,
}

impl Finding {
    /// The analysis ended before it had asked all its questions.
    pub(crate) fn not_analysed() -> Self {
        let message = "the analysis reached its limit on work, so warnings may be missing";
        let finding = Self::warning("not-analysed", message).with_help("allow more work with --effort");
        finding.with_certainty(Certainty::Unknown)
    }

    pub(super) fn new(code: &'static str, severity: Severity, message: impl AsRef<str>) -> Self {
        Self {
            code,
            severity,
            message: printable(message.as_ref()).into_owned(),
            help: None,
            rule: None,
            span: Span::default(),
            certainty: Certainty::Proved,
            witness: None,
        }
    }

    pub(super) fn warning(code: &'static str, message: impl AsRef<str>) -> Self {
        Self::new(code, Severity::Warning, message)
    }

    pub(super) fn note(code: &'static str, message: impl AsRef<str>) -> Self {
        Self::new(code, Severity::Note, message)
    }

    pub(super) fn at(self, rule: &Rule, span: Span) -> Self {
        Self { rule: Some(rule.name().to_owned()), span, ..self }
    }

    pub(super) fn with_help(self, help: impl AsRef<str>) -> Self {
        Self { help: Some(printable(help.as_ref()).into_owned()), ..self }
    }

    pub(super) fn with_certainty(self, certainty: Certainty) -> Self {
        Self { certainty, ..self }
    }

    /// Adds the commits that show it, under its message as their name.
    pub(super) fn shown_by(self, evidence: Option<Evidence>) -> Self {
        Self { witness: evidence.map(|evidence| evidence.named(&self.message)), ..self }
    }
}
