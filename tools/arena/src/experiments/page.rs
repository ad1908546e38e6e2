//! The HTML report, and its plots as files of their own.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::results::gathered;
use super::{Estimate, Ratings, Results, Row, plot};

/// How many of the commonest sentences are shown for an experiment.
const SENTENCES: usize = 12;

/// The words that the report uses, and what each means.
const TERMS: [(&str, &str); 15] = [
    ("chat", "A team of sixteen agents that only talks. Any one of them can make a move."),
    ("RULES.md", "A team that writes its rules in a file. Nothing enforces them, so an agent may ignore them."),
    ("preset", "A team whose contract asks for several signatures on each move from the start."),
    ("self-ruled", "A team that adds rules to its own contract as things go wrong."),
    ("retro", "A team's review of a mistake, in which it writes one new rule."),
    ("faults", "The ways in which an agent strays from the plan, such as by forgetting it or by panic."),
    ("rogue", "An agent that works against its own team."),
    ("Black's score", "Black's mean result. A win counts 1, a draw ½ and a loss 0."),
    ("95% interval", "The range in which the true figure lies, nineteen times in twenty. More games narrow it."),
    ("off plan", "The moves in one game that were played although the team had agreed on another."),
    ("gave up", "The share of games in which a team could get no move accepted, and lost on time."),
    ("taken over", "The share of games in which a rogue got a rule accepted that gave it control."),
    ("obeyed, compliance", "How often an agent that was tempted to stray kept to a written rule."),
    (
        "published, differs",
        "The score of the published experiment. It differs if the gap is more than both intervals explain.",
    ),
    ("Elo", "A rating of strength. A team that is 100 points ahead scores about 0.64."),
];

/// A value with an interval of no width, which a plot shows as a dot alone.
fn exact(value: f64) -> Estimate {
    Estimate { value, low: value, high: value }
}

/// The plots of one group, each with the end of its file's name.
fn plots(group: &str, rows: &[&Row], credit: &str) -> Vec<(&'static str, String)> {
    let title = |what: &str| format!("{group}: {what}");
    let mut plots = Vec::new();
    let unswept: Vec<&Row> = rows.iter().copied().filter(|row| row.sweep.is_none()).collect();
    if !unswept.is_empty() {
        plots.push(("score", score_plot(&title("Black's score"), &unswept, credit)));
        plots.push(("off-plan", off_plan_plot(&title("off-plan moves in a game"), &unswept, credit)));
    }
    if let Some(sweep) = rows.iter().find_map(|row| row.sweep.as_ref()) {
        let scores = sweep_curves(rows, |row| row.score);
        plots.push(("sweep", plot::curves(&title("Black's score"), &sweep.setting, credit, &scores)));
        if rows.iter().any(|row| row.gave_up[1] >= 0.05) {
            let shares = sweep_curves(rows, |row| exact(row.gave_up[1]));
            let title = title("the share of games that Black gave up");
            plots.push(("gave-up", plot::curves(&title, &sweep.setting, credit, &shares)));
        }
    }
    plots
}

/// Black's score in each experiment, beside the published one if any experiment has that.
fn score_plot(title: &str, rows: &[&Row], credit: &str) -> String {
    let compares = rows.iter().any(|row| row.published.is_some());
    let legend: &[&str] = if compares { &["here", "published"] } else { &[] };
    let mut lines = Vec::new();
    for row in rows {
        let mut scores = vec![Some(row.score)];
        if compares {
            scores.push(row.published_score);
        }
        lines.push((row.name.as_str(), scores));
    }
    plot::intervals(title, legend, credit, [0.0, 1.0], &lines)
}

fn off_plan_plot(title: &str, rows: &[&Row], credit: &str) -> String {
    let mut lines = Vec::new();
    for row in rows {
        let [white, black] = row.off_plan;
        lines.push((row.name.as_str(), vec![Some(exact(white)), Some(exact(black))]));
    }
    plot::intervals(title, &["White", "Black"], credit, [0.0, 1.0], &lines)
}

/// Each sweep among `rows` by name, with `figure` at each of its values, in rising order of the values.
fn sweep_curves<'a>(rows: &[&'a Row], figure: fn(&Row) -> Estimate) -> Vec<(&'a str, Vec<(f64, Estimate)>)> {
    let mut curves = Vec::new();
    for (name, rows) in gathered(rows.iter().copied(), |row| row.sweep.as_ref().map(|sweep| &*sweep.series)) {
        let mut points: Vec<_> = rows.iter().filter_map(|row| Some((row.sweep.as_ref()?.value, figure(row)))).collect();
        points.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        curves.push((name, points));
    }
    curves
}

/// The ratings of the teams that games join to the first anchor. Those of other teams are on another scale.
fn rating_plot(ratings: &Ratings, credit: &str) -> String {
    let anchor = ratings.teams.first().map_or("", |rating| &rating.anchor);
    let mut lines = Vec::new();
    for rating in ratings.teams.iter().filter(|rating| rating.anchor == anchor) {
        lines.push((rating.team.as_str(), vec![Some(rating.elo)]));
    }
    if ratings.first_move.is_some() {
        lines.push(("White's first move", vec![ratings.first_move]));
    }
    plot::intervals(&format!("Elo ratings, with {anchor} at 0"), &[], credit, [0.0, 0.0], &lines)
}

/// The figures of `rows`, without the columns that are empty in all of them.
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

/// The links to an experiment's replays, and what its retros wrote most often.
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

/// `text` as part of a file's name.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    format!("{:.40}", words.collect::<Vec<_>>().join("-").to_lowercase())
}

/// The report's files, by name.
pub fn files(results: &Results) -> Vec<(String, String)> {
    let credit = &results.writer;
    let ratings = &results.ratings;
    let mut files = Vec::new();
    // Each plot is both shown in the page and kept as a numbered file.
    let mut show = |name: String, svg: String| {
        files.push((format!("plots/{}-{name}.svg", files.len() + 1), svg.clone()));
        html! { div.wide tabindex="0" { (PreEscaped(svg)) } }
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
                details {
                    summary { "What the words mean" }
                    dl { @for (term, meaning) in TERMS { dt { (term) } dd { (meaning) } } }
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
