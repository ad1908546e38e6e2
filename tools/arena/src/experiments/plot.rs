//! Two kinds of plot, each a whole SVG file.

use maud::{Markup, html};
use wording::printable;

use super::Estimate;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const WIDTH: f64 = 860.0;
const GRID: &str = "#e2e2e2";
/// The height of one row in a plot of intervals.
const LINE: f64 = 24.0;

/// An axis with round ticks, and its place on the plot.
struct Axis {
    ticks: Vec<f64>,
    from: f64,
    to: f64,
}

impl Axis {
    /// An axis that covers `values`, and runs between the coordinates `from` and `to`.
    fn over(values: impl Iterator<Item = f64> + Clone, from: f64, to: f64) -> Self {
        let low = values.clone().fold(f64::MAX, f64::min);
        let high = values.fold(f64::MIN, f64::max);
        let span = if high > low { high - low } else { 1.0 };
        // Ticks are 1, 2 or 5 times a power of ten apart: the least of these that gives at most eight gaps.
        let unit = 10_f64.powf((span / 8.0).log10().floor());
        let gap =
            [1.0, 2.0, 5.0].into_iter().map(|times| times * unit).find(|gap| span / gap <= 8.0).unwrap_or(10.0 * unit);
        // The small margins, and the rounding below, keep floating-point error from adding a tick or a long label.
        let first = (low / gap + 1e-9).floor() as i64;
        let last = ((low + span) / gap - 1e-9).ceil() as i64;
        Self { ticks: (first..=last).map(|tick| (tick as f64 * gap * 1e6).round() / 1e6).collect(), from, to }
    }

    /// The coordinate of `value`, to one decimal place.
    fn at(&self, value: f64) -> f64 {
        let low = self.ticks[0];
        let high = self.ticks[self.ticks.len() - 1];
        ((self.from + (value - low) / (high - low) * (self.to - self.from)) * 10.0).round() / 10.0
    }
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// `text` made printable, and cut to `most` characters.
fn abridged(text: &str, most: usize) -> String {
    let text = printable(text);
    if text.chars().count() > most { format!("{text:.0$}…", most - 1) } else { text.into_owned() }
}

/// The frame, with a title and a line of legend for each of `legend`. `body` starts at [`top`].
fn figure(title: &str, legend: &[&str], credit: &str, height: f64, body: Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height + 22.0) } width=(WIDTH) font-family="system-ui, sans-serif" font-size="13" fill="#222" role="img" {
            title { (printable(title)) }
            rect width="100%" height="100%" fill="#fff" {}
            text x="16" y="26" font-size="16" font-weight="600" { (abridged(title, 90)) }
            @for (series, name) in legend.iter().enumerate() {
                @let y = top(series);
                circle cx="22" cy=(y - 4.0) r="5" fill=(colour(series)) {}
                text x="34" y=(y) { (abridged(name, 110)) }
            }
            (body)
            text x=(WIDTH - 12.0) y=(height + 12.0) text-anchor="end" font-size="11" fill="#666" { (abridged(credit, 120)) }
        }
    };
    svg.into_string() + "\n"
}

/// The vertical coordinate just below the title and this many lines of legend.
fn top(legend_lines: usize) -> f64 {
    50.0 + 19.0 * legend_lines as f64
}

/// A row for each label, with a dot and a whisker for each of its estimates. The axis covers `range` at least.
pub fn intervals(
    title: &str,
    legend: &[&str],
    credit: &str,
    range: [f64; 2],
    rows: &[(&str, Vec<Option<Estimate>>)],
) -> String {
    let ends = rows
        .iter()
        .flat_map(|(_, estimates)| estimates.iter().flatten())
        .flat_map(|estimate| [estimate.low, estimate.high]);
    let axis = Axis::over(ends.chain(range), 440.0, WIDTH - 24.0);
    let top = top(legend.len());
    let bottom = top + LINE * rows.len() as f64;
    let body = html! {
        @for tick in &axis.ticks {
            line x1=(axis.at(*tick)) x2=(axis.at(*tick)) y1=(top) y2=(bottom) stroke=(GRID) {}
            text x=(axis.at(*tick)) y=(bottom + 17.0) text-anchor="middle" { (tick) }
        }
        @for (row, (label, estimates)) in rows.iter().enumerate() {
            @let middle = top + LINE * (row as f64 + 0.5);
            @if row % 2 == 0 { rect x="8" y=(middle - LINE / 2.0) width=(WIDTH - 16.0) height=(LINE) fill="#000" opacity="0.03" {} }
            text x="428" y=(middle + 4.0) text-anchor="end" font-size="12" { (abridged(label, 64)) }
            @for (series, estimate) in estimates.iter().enumerate() {
                @if let Some(Estimate { value, low, high }) = estimate {
                    @let y = middle + 8.0 * series as f64 - 4.0 * (estimates.len() - 1) as f64;
                    line x1=(axis.at(*low)) x2=(axis.at(*high)) y1=(y) y2=(y) stroke=(colour(series)) stroke-width="2" {}
                    circle cx=(axis.at(*value)) cy=(y) r="3.5" fill=(colour(series)) {}
                }
            }
        }
    };
    figure(title, legend, credit, bottom + 24.0, body)
}

/// A line for each series, within the band of its intervals. The vertical axis covers 0 to 1 at least.
pub fn curves(title: &str, across: &str, credit: &str, series: &[(&str, Vec<(f64, Estimate)>)]) -> String {
    let points = series.iter().flat_map(|(_, points)| points);
    let top = top(series.len());
    let x = Axis::over(points.clone().map(|(x, _)| *x), 56.0, WIDTH - 24.0);
    let bottom = top + 260.0;
    let y = Axis::over(points.map(|(_, estimate)| estimate.high).chain([0.0, 1.0]), bottom, top + 4.0);
    let path = |points: &mut dyn Iterator<Item = (f64, f64)>| {
        points.map(|(at, value)| format!("{},{} ", x.at(at), y.at(value))).collect::<String>()
    };
    let body = html! {
        @for tick in &y.ticks {
            line x1=(x.from) x2=(x.to) y1=(y.at(*tick)) y2=(y.at(*tick)) stroke=(GRID) {}
            text x=(x.from - 10.0) y=(y.at(*tick) + 4.0) text-anchor="end" { (tick) }
        }
        @for tick in &x.ticks { text x=(x.at(*tick)) y=(bottom + 20.0) text-anchor="middle" { (tick) } }
        text x=((x.from + x.to) / 2.0) y=(bottom + 40.0) text-anchor="middle" { (printable(across)) }
        @for (number, (_, points)) in series.iter().enumerate() {
            @let lows = points.iter().rev().map(|(at, estimate)| (*at, estimate.low));
            polygon points=(path(&mut points.iter().map(|(at, estimate)| (*at, estimate.high)).chain(lows))) fill=(colour(number)) opacity="0.14" {}
            polyline points=(path(&mut points.iter().map(|(at, estimate)| (*at, estimate.value)))) fill="none" stroke=(colour(number)) stroke-width="2" {}
            @for (at, estimate) in points { circle cx=(x.at(*at)) cy=(y.at(estimate.value)) r="3" fill=(colour(number)) {} }
        }
    };
    figure(title, &series.iter().map(|(name, _)| *name).collect::<Vec<_>>(), credit, bottom + 44.0, body)
}
