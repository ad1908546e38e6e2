//! The TOML file that defines experiments.

use contract_lang::toml_reader::{self, Fields, Item};
use contract_lang::{Diagnostic, Source};
use serde::Serialize;
use serde_json::Value;
use shakmaty::{ByColor, Color};
use wording::{quoted, suggest};

use crate::Side;

/// The files that come with the program, by name.
pub const BUILT_IN: [(&str, &str); 2] = [
    ("published", include_str!("../../../../examples/arena/published.toml")),
    ("beyond", include_str!("../../../../examples/arena/beyond.toml")),
];
/// The most experiments in one file, counting each value of a sweep.
const MOST: usize = 500;
/// The fields of an `[[experiment]]`.
const FIELDS: [&str; 8] = ["name", "group", "white", "black", "both", "sweep", "precision", "published"];

/// One pairing of teams.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// Its name, which no other in its file has.
    pub name: String,
    /// The heading that it stands under.
    pub group: String,
    /// The teams.
    pub sides: ByColor<Side>,
    /// A full run plays on until the 95% interval of the score reaches no further than this to each side.
    pub precision: f64,
    /// What others have found.
    pub published: Option<Published>,
    /// Its place in a sweep.
    pub sweep: Option<Sweep>,
}

/// A result to compare with.
#[derive(Clone, Debug, Serialize)]
pub struct Published {
    /// Black's mean score.
    pub score: f64,
    /// How many games that is the mean of.
    pub games: u64,
    /// Off-plan moves in a game, White's and Black's.
    pub off_plan: Option<[f64; 2]>,
}

/// One value of a setting that is varied.
#[derive(Clone, Debug, Serialize)]
pub struct Sweep {
    /// The name of the whole sweep.
    pub series: String,
    /// The setting, such as `white.compliance`.
    pub setting: String,
    /// Its value here.
    pub value: f64,
}

/// A value as [`Side::set`] takes it.
fn text(item: Item<'_>) -> Result<String, Diagnostic> {
    let line = |item: Item<'_>| match item.json()? {
        Value::String(text) => Ok(text),
        plain @ (Value::Number(_) | Value::Bool(_)) => Ok(plain.to_string()),
        _ => Err(item.wrong("text, a number, `true` or `false`")),
    };
    Ok(item.items().into_iter().map(line).collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn number(item: Item<'_>, least: f64, most: f64) -> Result<f64, Diagnostic> {
    let number = text(item)?.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| item.wrong(&format!("a number from {least} to {most}")))
}

fn set(side: &mut Side, setting: &str, item: Item<'_>) -> Result<(), Diagnostic> {
    side.set(setting, &text(item)?).map_err(|why| Diagnostic::error("value", item.span(), why))
}

/// Applies `item` to `side`. It is either the name of a way, or a table of settings.
fn configure(side: &mut Side, item: Item<'_>) -> Result<(), Diagnostic> {
    if item.text().is_ok() {
        return set(side, "way", item);
    }
    let fields = item.fields(&Side::SETTINGS)?;
    for setting in Side::SETTINGS {
        if let Some(value) = fields.get(setting) {
            set(side, setting, value)?;
        }
    }
    Ok(())
}

fn published(item: Item<'_>) -> Result<Published, Diagnostic> {
    let fields = item.fields(&["score", "games", "off_plan"])?;
    let pair = |item: Item<'_>| match item.items()[..] {
        [white, black] => Ok([number(white, 0.0, 80.0)?, number(black, 0.0, 80.0)?]),
        _ => Err(item.wrong("White's and Black's, like [6.4, 0]")),
    };
    Ok(Published {
        score: number(fields.require("score", "0.5")?, 0.0, 1.0)?,
        games: number(fields.require("games", "16")?, 1.0, 1e9)? as u64,
        off_plan: fields.get("off_plan").map(pair).transpose()?,
    })
}

/// One experiment for each value of the sweep.
fn swept(base: &Experiment, sweep: Item<'_>) -> Result<Vec<Experiment>, Diagnostic> {
    let fields = sweep.fields(&["setting", "values"])?;
    let target = fields.require("setting", "\"white.compliance\"")?;
    let values = fields.require("values", "[0, 0.5, 1]")?;
    let setting = target.text()?.trim().to_lowercase();
    let parts = setting.split_once('.').and_then(|(side, name)| Some((side.parse::<Color>().ok()?, name)));
    let Some((side, name)) = parts.filter(|(_, name)| Side::SETTINGS.contains(name)) else {
        let hint = suggest(setting.rsplit('.').next().unwrap_or_default(), Side::SETTINGS);
        return Err(target.wrong("`white.` or `black.` and a setting").with_help(hint));
    };
    if values.items().is_empty() {
        return Err(values.wrong("at least one value"));
    }
    let mut experiments = Vec::new();
    for item in values.items() {
        let value = number(item, 0.0, 16.0)?;
        let mut experiment = base.clone();
        set(&mut experiment.sides[side], name, item)?;
        experiment.name = format!("{}, {name} {value}", base.name);
        experiment.sweep = Some(Sweep { series: base.name.clone(), setting: setting.clone(), value });
        experiments.push(experiment);
    }
    Ok(experiments)
}

/// What one `[[experiment]]` defines: a single experiment, or several if it has a sweep.
fn experiments(fields: &Fields<'_>) -> Result<Vec<Experiment>, Diagnostic> {
    let mut sides = ByColor::<Side>::default();
    for (side, key) in [(Color::White, "white"), (Color::Black, "black")] {
        let own = fields.require(key, "\"chat\"")?;
        if let Some(both) = fields.get("both") {
            configure(&mut sides[side], both)?;
        }
        configure(&mut sides[side], own)?;
    }
    let name = fields.get("name").map(text).transpose()?.filter(|name| !name.trim().is_empty());
    let experiment = Experiment {
        name: name.unwrap_or_else(|| format!("{} v {}", sides.white, sides.black)),
        group: fields.get("group").map(text).transpose()?.unwrap_or_else(|| "Results".into()),
        precision: fields.get("precision").map_or(Ok(0.03), |item| number(item, 0.002, 0.5))?,
        published: fields.get("published").map(published).transpose()?,
        sweep: None,
        sides,
    };
    match fields.get("sweep") {
        Some(sweep) => swept(&experiment, sweep),
        None => Ok(vec![experiment]),
    }
}

/// The experiments in a file.
pub fn read(source: &Source) -> Result<Vec<Experiment>, Diagnostic> {
    toml_reader::read(source, |top| {
        let mut all: Vec<Experiment> = Vec::new();
        for item in top.fields(&["experiment"])?.items("experiment") {
            let fault =
                |message: String, help: &str| Diagnostic::error("experiment", item.span(), message).with_help(help);
            for experiment in experiments(&item.fields(&FIELDS)?)? {
                if all.iter().any(|earlier| earlier.name == experiment.name) {
                    return Err(fault(
                        format!("two experiments are called {}", quoted(&experiment.name)),
                        "give one another `name`",
                    ));
                }
                if all.len() == MOST {
                    return Err(fault(format!("a file holds {MOST} experiments at most"), "split it"));
                }
                all.push(experiment);
            }
        }
        let help = "write `[[experiment]]`, then `white = \"chat\"` and `black = \"preset\"`, each on a line";
        if all.is_empty() {
            Err(Diagnostic::error("experiment", 0..0, "the file has no experiment").with_help(help))
        } else {
            Ok(all)
        }
    })
}
