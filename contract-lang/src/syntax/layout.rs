//! Breaks a formula that is too long for one line into several.
//!
//! Throughout, `column` is where the first line starts, and `level` is how many times later lines are indented.

use super::{Atom, Formula, Kind, Literal};

const WIDTH: usize = 100;
pub const INDENT: &str = "  ";

/// `formula`, broken at its outer operators until it fits.
pub fn lay_out(formula: &Formula<Atom>, level: usize, column: usize) -> String {
    let line = formula.to_string();
    if column + line.chars().count() <= WIDTH {
        return line;
    }
    match &formula.kind {
        Kind::Always(body) => in_brackets("always(", body, level),
        Kind::Box(label, body) if label.is_empty() => in_brackets("next(", body, level),
        Kind::Box(label, body) => labelled(formula, label, body, level, column),
        Kind::And(_) => chain(formula, "&", level, column),
        Kind::Or(_) => chain(formula, "|", level, column),
        Kind::Implies(..) => chain(formula, "->", level, column),
        // An `always` on the left has a spelling of its own, which only the canonical line gives.
        Kind::Until(left, _) if !matches!(left.kind, Kind::Always(_)) => chain(formula, "until", level, column),
        _ => line,
    }
}

/// `opening`, then `body` on lines of its own, then the closing bracket.
fn in_brackets(opening: &str, body: &Formula<Atom>, level: usize) -> String {
    let here = INDENT.repeat(level);
    let deeper = INDENT.repeat(level + 1);
    format!("{opening}\n{deeper}{}\n{here})", lay_out(body, level + 1, deeper.len()))
}

/// `formula`, which is `[label] body`. A label that does not fit gets a line for each literal.
fn labelled(
    formula: &Formula<Atom>,
    label: &[Literal<Atom>],
    body: &Formula<Atom>,
    level: usize,
    column: usize,
) -> String {
    let literals: Vec<String> = label.iter().map(ToString::to_string).collect();
    let flat = literals.join(" ");
    if column + flat.len() + " [] false".len() <= WIDTH {
        let head = format!("[{flat}] ");
        return format!("{head}{}", operand(formula, body, level, column + head.len()));
    }
    let here = INDENT.repeat(level);
    let deeper = INDENT.repeat(level + 1);
    let lines = literals.join(&format!("\n{deeper}"));
    format!("[\n{deeper}{lines}\n{here}] {}", operand(formula, body, level, here.len() + "] ".len()))
}

/// The operands of `formula`, one to a line, with `sign` before each but the first.
fn chain(formula: &Formula<Atom>, sign: &str, level: usize, column: usize) -> String {
    // The lines are indented at least once, so that none looks like the start of another rule.
    let lead = format!("{}{sign} ", INDENT.repeat(level.max(1)));
    let column = column.max(lead.len());
    let parts: Vec<String> = formula.children().into_iter().map(|part| operand(formula, part, level, column)).collect();
    parts.join(&format!("\n{lead}"))
}

/// `part`, an operand of `parent`, in brackets if it has operands on both sides of its own operator.
fn operand(parent: &Formula<Atom>, part: &Formula<Atom>, level: usize, column: usize) -> String {
    if !matches!(part.kind, Kind::And(_) | Kind::Or(_) | Kind::Implies(..) | Kind::Until(..)) {
        return lay_out(part, level, column);
    }
    let line = part.to_string();
    // `&` binds more tightly than `|`, `->` and `until`, so beneath those it needs no brackets.
    let binds_tighter = matches!(part.kind, Kind::And(_)) && !matches!(parent.kind, Kind::And(_) | Kind::Box(..));
    if binds_tighter && column + line.len() <= WIDTH {
        line
    } else if column + line.len() + "()".len() <= WIDTH {
        format!("({line})")
    } else {
        in_brackets("(", part, level)
    }
}
