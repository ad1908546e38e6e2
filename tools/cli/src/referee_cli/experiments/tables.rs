//! The results of experiments, as tables for a terminal.

use arena::experiments::{Estimate, Results, Row};
use unicode_width::UnicodeWidthStr;
use wording::printable;

use crate::terminal::bold;

/// The cells of one line of a table.
type Line = Vec<String>;

/// Prints a table for each group of experiments, and one of the teams' ratings.
pub fn print(results: &Results) {
    for (group, rows) in results.groups() {
        let body: Vec<Line> = rows.iter().map(|row| line(&row.name, row.cells())).collect();
        print_table(&line(group, Row::COLUMNS), &body);
    }

    let mut ratings = Vec::new();
    for rating in &results.ratings.teams {
        // The anchor is the team that the others are rated against, so it has no rating of its own.
        if rating.team != rating.anchor {
            ratings.push(rating_line(&rating.team, rating.elo, &rating.anchor));
        }
    }
    if let Some(estimate) = results.ratings.first_move {
        ratings.push(rating_line("White's first move", estimate, ""));
    }
    print_table(&line("Ratings", ["Elo", "95% interval", "against"]), &ratings);
    say!("Pairs are White / Black; {}.", printable(&results.writer));
}

fn line(name: &str, cells: impl IntoIterator<Item = impl Into<String>>) -> Line {
    let mut line = vec![printable(name).into_owned()];
    line.extend(cells.into_iter().map(Into::into));
    line
}

fn rating_line(name: &str, elo: Estimate, against: &str) -> Line {
    let [value, interval] = elo.points();
    line(name, [value, interval, printable(against).into_owned()])
}

/// The first column is aligned left, and the others right. A column that is empty below its title is left out.
fn print_table(titles: &Line, body: &[Line]) {
    let body_width = |column: usize| body.iter().map(|line| line[column].width()).max().unwrap_or(0);
    let width = |column: usize| body_width(column).max(titles[column].width());
    let laid_out = |line: &Line| {
        let mut text = line[0].clone();
        text.push_str(&" ".repeat(width(0) - line[0].width()));
        for (column, cell) in line.iter().enumerate().skip(1) {
            if body_width(column) > 0 {
                text.push_str(&format!("  {cell:>width$}", width = width(column)));
            }
        }
        text
    };
    say!("{}", bold(laid_out(titles)));
    for line in body {
        say!("{}", laid_out(line).trim_end());
    }
    say!();
}
