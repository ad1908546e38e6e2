//! The standard layout of a rule file.

use crate::syntax::layout::{INDENT, lay_out};
use crate::{Action, Diagnostic, Rule, RuleFile, Source};

/// The file in the standard layout. Comments stay where they are, so a rule with one inside it is left as written.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let file = RuleFile::parse(source)?;
    let text = source.text();
    let mut out = String::new();
    let mut gap_start = 0;
    for (rule, span) in file.rules().iter().zip(file.spans()) {
        write_gap(&mut out, &text[gap_start..span.start]);
        out += &declaration(rule, &text[span.start..span.end]);
        gap_start = span.end;
    }
    write_gap(&mut out, &text[gap_start..]);
    let out = format!("{}\n", out.trim_end()).trim_start().to_owned();

    // A fault in the layout must never change a contract, so the result is read again and compared.
    match RuleFile::parse(&Source::new(source.name(), &out)) {
        Ok(again) if meaning(&again) == meaning(&file) => Ok(out),
        _ => {
            let error = Diagnostic::error("format", 0..0, "formatting would change what this file means");
            Err(vec![error.with_help("it is left as it is")])
        }
    }
}

/// What a commit would hold of the file: the name and the canonical text of each rule.
fn meaning(file: &RuleFile) -> Vec<Action> {
    file.rules().iter().map(|rule| rule.action()).collect()
}

/// The declaration of `rule` in the standard layout, in the same form as the one that was `written`.
fn declaration(rule: &Rule, written: &str) -> String {
    if has_comment(written) {
        return written.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    }
    let is_block = written.trim_end_matches([';', ' ', '\n']).ends_with('}');
    if !is_block {
        let head = format!("{}: ", rule.name());
        return format!("{head}{}", lay_out(rule.tree(), 0, head.len()));
    }
    let head = if written.to_lowercase().starts_with("export") {
        format!("export default rule {{\n{INDENT}starting_at $PARENT")
    } else {
        format!("rule {} {{", rule.name())
    };
    let formula = lay_out(rule.tree(), 2, 2 * INDENT.len());
    format!("{head}\n{INDENT}formula {{\n{INDENT}{INDENT}{formula}\n{INDENT}}}\n}}")
}

/// Whether `text` has a comment, outside its strings.
fn has_comment(text: &str) -> bool {
    // Inside a string, these are the quotes that would end it.
    let mut closing: Option<&[char]> = None;
    for (at, c) in text.char_indices() {
        match closing {
            Some(quotes) if quotes.contains(&c) => closing = None,
            Some(_) => {}
            None if c == '"' => closing = Some(&['"']),
            None if ['“', '”', '„'].contains(&c) => closing = Some(&['"', '“', '”']),
            None if c == '#' || text[at..].starts_with("//") => return true,
            None => {}
        }
    }
    false
}

/// Ends the line of the last rule, and writes the comments before the next. Empty lines in a row become one.
fn write_gap(out: &mut String, gap: &str) {
    let mut lines: Vec<&str> =
        gap.split('\n').map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')).collect();
    if !out.is_empty() {
        let beside_the_rule = lines.remove(0);
        if !beside_the_rule.is_empty() {
            out.push(' ');
            out.push_str(beside_the_rule);
        }
        out.push('\n');
    }
    // The last piece is only the start of the line on which the next rule stands.
    lines.pop_if(|last| last.is_empty());
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    for line in lines {
        out.push_str(line);
        out.push('\n');
    }
}
