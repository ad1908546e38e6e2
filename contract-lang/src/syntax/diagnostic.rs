//! One type for everything that is said about a place in a text.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Source, Span};
use wording::printable;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The text cannot be used, or does not do what its tests say.
    Error,
    /// The text is valid, but probably not what its author meant.
    Warning,
    /// It is worth knowing.
    Note,
}

/// What is wrong, where, and how to fix it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", .help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// A stable name for this kind of fault.
    pub code: &'static str,
    /// The fault.
    pub message: String,
    /// The place.
    pub span: Span,
    /// The fix.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error with no suggestion yet.
    pub fn error(code: &'static str, span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, message: message.into(), span: span.into(), help: None }
    }

    /// A warning with no suggestion yet.
    pub fn warning(code: &'static str, span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    /// Adds the suggestion.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The message, the line with carets under the fault, and the suggestion. `styled` adds terminal colours.
    pub fn render(&self, source: &Source, styled: bool) -> String {
        // The renderer would pass these control characters on to the terminal. `¿` takes two bytes, as each of them
        // does, so the spans still point at the right place.
        let stand_in = |c: char| match c {
            '\u{80}'..='\u{9f}' => '¿',
            _ => c,
        };
        let text: String = source.text().chars().map(stand_in).collect();
        let end = text.trim_end().len();
        let span = text.floor_char_boundary(self.span.start.min(end))..text.ceil_char_boundary(self.span.end.min(end));
        let snippet =
            Snippet::source(&text).path(printable(source.name())).annotation(AnnotationKind::Primary.span(span));
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let report = level
            .primary_title(&self.message)
            .id(self.code)
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }

    /// The same facts, for programs.
    pub fn to_json(&self, source: &Source) -> Value {
        let (line, column) = source.position(self.span);
        let (end_line, end_column) = source.position((self.span.end..self.span.end).into());
        json!({
            "severity": self.severity, "code": self.code, "message": self.message, "help": self.help,
            "file": source.name(), "line": line, "column": column, "end_line": end_line, "end_column": end_column,
        })
    }
}
