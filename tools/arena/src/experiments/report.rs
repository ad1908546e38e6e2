//! The files of a report, and the two CSV tables among them.

use std::path::Path;

use serde_json::json;
use wording::inert;

use super::{Results, page};
use crate::files::write;
use crate::{Error, notary};

impl Results {
    /// Writes `index.html` with its plots, `results.json`, `experiments.csv`, `games.csv` and `referee.pub`.
    pub fn save(&self, out: &Path) -> Result<(), Error> {
        write(&out.join("results.json"), &format!("{}\n", json!(self)))?;
        write(&out.join("experiments.csv"), &experiments_csv(self))?;
        write(&out.join("games.csv"), &games_csv(self))?;
        write(&out.join("referee.pub"), &format!("{}\n", notary().public_key()))?;
        for (name, content) in page::files(self) {
            write(&out.join(name), &content)?;
        }
        Ok(())
    }
}

fn experiments_csv(results: &Results) -> String {
    let header = "experiment white black games black_losses draws black_wins black_score low high white_off_plan black_off_plan \
                  white_gave_up black_gave_up white_taken_over black_taken_over white_compliance black_compliance published writer";
    let figure = |figure: f64| format!("{figure:.4}");
    let figure_or_blank = |known: Option<f64>| known.map(figure).unwrap_or_default();
    let mut lines = Vec::new();
    for row in &results.experiments {
        let mut cells = [&row.name, &row.teams[0], &row.teams[1]].map(|text| inert(text)).to_vec();
        cells.push(row.games.len().to_string());
        cells.extend(row.counts.map(|count| count.to_string()));
        cells.extend([row.score.value, row.score.low, row.score.high].map(figure));
        cells.extend(row.off_plan.map(figure));
        cells.extend(row.gave_up.map(figure));
        cells.extend(row.taken_over.map(figure));
        cells.extend(row.compliance.map(figure_or_blank));
        cells.push(figure_or_blank(row.published_score.map(|theirs| theirs.value)));
        cells.push(results.writer.clone());
        lines.push(cells);
    }
    csv(header, lines)
}

fn games_csv(results: &Results) -> String {
    let header = "experiment seed black_score reason plies white_off_plan black_off_plan white_taken_over black_taken_over replay writer";
    let mut lines = Vec::new();
    for row in &results.experiments {
        for (number, game) in row.games.iter().enumerate() {
            lines.push(vec![
                inert(&row.name),
                game.seed.to_string(),
                game.score().to_string(),
                game.ending.reason.to_string(),
                game.plies.to_string(),
                game.white.off_plan.to_string(),
                game.black.off_plan.to_string(),
                game.white.taken_over.to_string(),
                game.black.taken_over.to_string(),
                row.replays.get(number).cloned().unwrap_or_default(),
                results.writer.clone(),
            ]);
        }
    }
    csv(header, lines)
}

/// A table as CSV. `header` has the titles of the columns, with spaces between them.
fn csv(header: &str, lines: Vec<Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing to memory fails only if the lines differ in length, which these never do.
    let _ = writer.write_record(header.split(' '));
    for line in lines {
        let _ = writer.write_record(line);
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
