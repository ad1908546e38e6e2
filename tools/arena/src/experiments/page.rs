//! The HTML report, and its plots as files of their own.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::results::gathered;
use super::{Estimate, Ratings, Results, Row, plot};

/// The commonest sentences that are shown for an experiment.
const SENTENCES: usize = 12;

fn exact(value: f64) -> Estimate {
    Estimate { value, low: value, high: value }
}

/// The plots of one group, each with the end of its file's name.
fn plots(group: &str, rows: &[&Row], credit: &str) -> Vec<(&'static str, String)> {
    let (mut plots, title) = (Vec::new(), |what: &str| format!("{group}: {what}"));
    let single: Vec<&Row> = rows.iter().copied().filter(|row| row.sweep.is_none()).collect();
    if !single.is_empty() {
        let legend: &[&str] =
            if single.iter().any(|row| row.published.is_some()) { &["here", "published"] } else { &[] };
        let scores = single
            .iter()
            .map(|row| (&*row.name, [Some(row.score), row.published_score][..legend.len().max(1)].to_vec()));
        plots.push((
            "score",
            plot::intervals(&title("Black's score"), legend, credit, [0.0, 1.0], &scores.collect::<Vec<_>>()),
        ));
        let off_plan: Vec<_> =
            single.iter().map(|row| (&*row.name, row.off_plan.map(|mean| Some(exact(mean))).into())).collect();
        plots.push((
            "off-plan",
            plot::intervals(&title("off-plan moves in a game"), &["White", "Black"], credit, [0.0, 1.0], &off_plan),
        ));
    }
    let series = gathered(rows.iter().copied(), |row| row.sweep.as_ref().map(|sweep| &*sweep.series));
    if let Some(sweep) = rows.iter().find_map(|row| row.sweep.as_ref()) {
        let curves = |what: &str, of: fn(&Row) -> Estimate| {
            let points = |rows: &[&Row]| {
                let mut points: Vec<_> =
                    rows.iter().filter_map(|row| Some((row.sweep.as_ref()?.value, of(row)))).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                points
            };
            plot::curves(
                &title(what),
                &sweep.setting,
                credit,
                &series.iter().map(|(name, rows)| (*name, points(rows))).collect::<Vec<_>>(),
            )
        };
        plots.push(("sweep", curves("Black's score", |row| row.score)));
        if rows.iter().any(|row| row.gave_up[1] >= 0.05) {
            plots.push(("gave-up", curves("the share of games that Black gave up", |row| exact(row.gave_up[1]))));
        }
    }
    plots
}

/// The teams that games join to the first anchor.
fn rating_plot(ratings: &Ratings, credit: &str) -> String {
    let anchor = ratings.teams.first().map_or("", |rating| &rating.anchor);
    let teams = ratings
        .teams
        .iter()
        .filter(|rating| rating.anchor == anchor)
        .map(|rating| (&*rating.team, vec![Some(rating.elo)]));
    let first_move = ratings.first_move.map(|estimate| ("White's first move", vec![Some(estimate)]));
    plot::intervals(
        &format!("Elo ratings, with {anchor} at 0"),
        &[],
        credit,
        [0.0, 0.0],
        &teams.chain(first_move).collect::<Vec<_>>(),
    )
}

fn table(rows: &[&Row]) -> Markup {
    let cells: Vec<_> = rows.iter().map(|row| row.cells()).collect();
    let used: Vec<usize> =
        (0..Row::COLUMNS.len()).filter(|column| cells.iter().any(|row| !row[*column].is_empty())).collect();
    html! {
        div.wide tabindex="0" { table {
            thead { tr { th { "White v Black" } @for column in &used { th { (Row::COLUMNS[*column]) } } } }
            tbody { @for (row, cells) in rows.iter().zip(&cells) { tr { th { (row.name) } @for column in &used { td { (cells[*column]) } } } } }
        } }
    }
}

fn games(row: &Row) -> Markup {
    let mut sentences: Vec<_> = row.sentences.iter().collect();
    sentences.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    html! {
        details {
            summary { (row.name) }
            p.games { @for (game, path) in row.games.iter().zip(&row.replays) {
                a href=(path) title={ "seed " (game.seed) ", " (game.ending.reason) } { (game.ending.result.to_string().replace("1/2", "½")) } " "
            } }
            ul { @for (sentence, times) in sentences.into_iter().take(SENTENCES) { li { (times) " × " q { (sentence) } } } }
        }
    }
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    format!("{:.40}", words.collect::<Vec<_>>().join("-").to_lowercase())
}

/// The report's files, by name.
pub fn files(results: &Results) -> Vec<(String, String)> {
    let (credit, ratings, mut files) = (&results.writer, &results.ratings, Vec::new());
    let mut show = |name: String, svg: String| {
        files.push((format!("plots/{}-{name}.svg", files.len() + 1), svg.clone()));
        PreEscaped(svg)
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Arena results" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main {
                h1 { "Arena results" }
                p {
                    (results.experiments.iter().map(|row| row.games.len()).sum::<usize>()) " simulated games, seed " (results.seed) "; " (credit) ". "
                    "Intervals are 95%. A pair of figures is White's, then Black's. As data: "
                    @for name in ["results.json", "experiments.csv", "games.csv"] { a href=(name) { (name) } " " }
                }
                @for (group, rows) in results.groups() {
                    h2 { (group) }
                    @for (kind, svg) in plots(group, &rows, credit) { (show(format!("{}-{kind}", slug(group)), svg)) }
                    (table(&rows))
                    h3 { "Replays, and what the retros wrote" }
                    @for row in rows { (games(row)) }
                }
                h2 { "Ratings" }
                (show("elo".into(), rating_plot(ratings, credit)))
                @if ratings.first_move.is_none() { p { "These pairings cannot tell the first move from strength, so it is taken as 0." } }
                div.wide tabindex="0" { table {
                    thead { tr { th { "team" } th { "Elo" } th { "95% interval" } th { "against" } } }
                    tbody { @for rating in ratings.teams.iter().filter(|rating| rating.team != rating.anchor) {
                        tr { th { (rating.team) } @for cell in rating.elo.points() { td { (cell) } } td { (rating.anchor) } }
                    } }
                } }
            } }
        }
    };
    files.push(("index.html".into(), page.into_string()));
    files
}
