//! The standard layout of a rule file.

use super::{Formula, Kind};
use crate::{Diagnostic, RuleFile, Source};

const WIDTH: usize = 100;
const INDENT: &str = "  ";

/// The file in the standard layout. Comments stay where they are, so a rule with one inside it is left as written.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let (file, text) = (RuleFile::parse(source)?, source.text());
    let (mut out, mut done) = (String::new(), 0);
    for (rule, span) in file.rules().iter().zip(file.spans()) {
        write_gap(&mut out, &text[done..span.start]);
        let written = &text[span.start..span.end];
        let is_block = written.trim_end_matches([';', ' ', '\n']).ends_with('}');
        let block = |head: &str, anchor: &str| {
            format!(
                "{head} {{\n{anchor}{INDENT}formula {{\n{0}{0}{1}\n{INDENT}}}\n}}",
                INDENT,
                lay_out(rule.formula(), 2, 4)
            )
        };
        out += &match (has_comment(written), is_block) {
            (true, _) => written.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"),
            (false, false) => format!("{}: {}", rule.name(), lay_out(rule.formula(), 0, rule.name().len() + 2)),
            (false, true) if written.to_lowercase().starts_with("export") => {
                block("export default rule", "  starting_at $PARENT\n")
            }
            (false, true) => block(&format!("rule {}", rule.name()), ""),
        };
        done = span.end;
    }
    write_gap(&mut out, &text[done..]);
    let out = format!("{}\n", out.trim_end()).trim_start().to_owned();

    let meaning = |file: &RuleFile| file.rules().iter().map(|rule| rule.action()).collect::<Vec<_>>();
    match RuleFile::parse(&Source::new(source.name(), &out)) {
        Ok(again) if meaning(&again) == meaning(&file) => Ok(out),
        _ => Err(vec![
            Diagnostic::error("format", 0..0, "formatting would change what this file means")
                .with_help("it is left as it is"),
        ]),
    }
}

/// Whether `text` has a comment, outside its strings.
fn has_comment(text: &str) -> bool {
    let mut closing: Option<&[char]> = None;
    text.char_indices().any(|(at, c)| {
        match closing {
            Some(quotes) if quotes.contains(&c) => closing = None,
            Some(_) => {}
            None if c == '"' => closing = Some(&['"']),
            None if ['“', '”', '„'].contains(&c) => closing = Some(&['"', '“', '”']),
            None => return c == '#' || text[at..].starts_with("//"),
        }
        false
    })
}

/// Writes the comments between two rules, with one empty line at most where there were any, and ends the line.
fn write_gap(out: &mut String, gap: &str) {
    let mut lines: Vec<&str> =
        gap.split('\n').map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')).collect();
    if !out.is_empty() {
        let beside = lines.remove(0);
        out.extend([if beside.is_empty() { "" } else { " " }, beside, "\n"]);
    }
    lines.pop_if(|last| last.is_empty());
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    out.extend(lines.into_iter().flat_map(|line| [line, "\n"]));
}

/// `formula` from `column` on, broken at its outer operators until it fits. Later lines are indented by `level`.
fn lay_out(formula: &Formula, level: usize, column: usize) -> String {
    let line = formula.to_string();
    if column + line.chars().count() <= WIDTH {
        return line;
    }
    let (here, deeper) = (INDENT.repeat(level), INDENT.repeat(level + 1));
    let inside =
        |open: &str, body: &Formula| format!("{open}\n{deeper}{}\n{here})", lay_out(body, level + 1, deeper.len()));
    let operand = |part: &Formula, column| match part.kind {
        Kind::And(_)
            if !matches!(formula.kind, Kind::And(_) | Kind::Box(..)) && part.to_string().len() + column <= WIDTH =>
        {
            part.to_string()
        }
        Kind::And(_) | Kind::Or(_) | Kind::Implies(..) | Kind::Until(..)
            if part.to_string().len() + column + 2 <= WIDTH =>
        {
            format!("({part})")
        }
        Kind::And(_) | Kind::Or(_) | Kind::Implies(..) | Kind::Until(..) => inside("(", part),
        _ => lay_out(part, level, column),
    };
    let chain = |parts: Vec<&Formula>, sign: &str| {
        let lead = if level == 0 { &deeper } else { &here };
        parts
            .into_iter()
            .map(|part| operand(part, column.max(lead.len() + sign.len() + 1)))
            .collect::<Vec<_>>()
            .join(&format!("\n{lead}{sign} "))
    };
    match &formula.kind {
        Kind::Always(body) => inside("always(", body),
        Kind::Box(label, body) if label.is_empty() => inside("next(", body),
        Kind::Box(label, body) => {
            let literals: Vec<String> = label.iter().map(ToString::to_string).collect();
            let flat = literals.join(" ");
            match column + flat.len() + " [] false".len() <= WIDTH {
                true => format!("[{flat}] {}", operand(body, column + flat.len() + 3)),
                false => format!(
                    "[\n{deeper}{}\n{here}] {}",
                    literals.join(&format!("\n{deeper}")),
                    operand(body, here.len() + 2)
                ),
            }
        }
        Kind::And(_) => chain(formula.children(), "&"),
        Kind::Or(_) => chain(formula.children(), "|"),
        Kind::Implies(..) => chain(formula.children(), "->"),
        Kind::Until(left, _) if !matches!(left.kind, Kind::Always(_)) => chain(formula.children(), "until"),
        _ => line,
    }
}
