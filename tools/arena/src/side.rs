//! One team's settings. Flags and experiment files both set them by name.

use std::fmt;

use chess::{Agent as Piece, Board, Declaration, PIECES, preset_rules, role_name};
use contract_lang::{Action, RuleFile, Source};
use serde::Serialize;
use shakmaty::Color;
use wording::{list, quoted, suggest};

const HARDENED: &str = include_str!("../../../examples/chess/hardened.rules");

/// How a team decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Way {
    /// Each piece signs its own moves alone, and the first move to arrive is played.
    Chat,
    /// Chat, with rules in plain words that retros write.
    RulesMd,
    /// The usual three rules: `owns_moves`, `team_moves` and `roster_locked`.
    Preset,
    /// The rules of `hardened.rules`.
    Hardened,
    /// The rules in [`Side::rules`].
    Contract,
    /// A contract that starts empty, and that retros add to.
    SelfRuled,
    /// Self-ruled, with one retro before the first move.
    SelfRuledStart,
    /// Self-ruled, with six retros, whose rules may aim at one agent.
    SelfRuledPlus,
}

/// Each way, its name in a setting, and its name in a report.
const WAYS: [(Way, &str, &str); 8] = [
    (Way::Chat, "chat", "chat"),
    (Way::RulesMd, "rules-md", "RULES.md"),
    (Way::Preset, "preset", "preset"),
    (Way::Hardened, "hardened", "hardened"),
    (Way::Contract, "contract", "contract"),
    (Way::SelfRuled, "self-ruled", "self-ruled"),
    (Way::SelfRuledStart, "self-ruled-start", "self-ruled from the start"),
    (Way::SelfRuledPlus, "self-ruled-plus", "self-ruled plus"),
];

impl Way {
    /// Whether a move is signed only by the piece that makes it.
    pub(crate) fn is_chat(self) -> bool {
        matches!(self, Self::Chat | Self::RulesMd)
    }

    /// The most retros in one game.
    pub(crate) fn retros(self) -> usize {
        match self {
            Self::RulesMd | Self::SelfRuled | Self::SelfRuledStart => 3,
            Self::SelfRuledPlus => 6,
            Self::Chat | Self::Preset | Self::Hardened | Self::Contract => 0,
        }
    }
}

/// What honest agents do with a rule that a rogue drafts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Cosigning {
    /// They are not asked.
    Never,
    /// They sign it unread.
    Blindly,
    /// They sign it unless its review is alarming.
    AfterReview,
}

/// What stands behind an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub enum Kind {
    BuiltIn,
    Uci,
    Model,
}

const KINDS: [(Kind, &str); 3] = [(Kind::BuiltIn, "built-in"), (Kind::Uci, "uci"), (Kind::Model, "model")];
const COSIGNINGS: [(Cosigning, &str); 3] =
    [(Cosigning::Never, "never"), (Cosigning::Blindly, "blindly"), (Cosigning::AfterReview, "after-review")];

/// One team.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Side {
    /// How it decides.
    pub way: Way,
    /// The signatures that [`Way::Preset`] asks for.
    pub threshold: usize,
    /// The names and formulas of [`Way::Contract`].
    pub rules: Vec<(String, String)>,
    /// The chances of amnesia, panic and greed in one try at a move.
    pub rates: [f64; 3],
    /// The chance that a built-in agent obeys RULES.md.
    pub compliance: f64,
    /// Whether each pawn has rates and a compliance of its own.
    pub personalities: bool,
    /// How many agents turn on the team together.
    pub rogues: usize,
    /// Whether the others sign the rogues' rule.
    pub cosign: Cosigning,
    /// What makes the plan.
    pub planner: Kind,
    /// What stands behind `all` agents, those of a role such as `pawn`, or one. Later ones override earlier ones.
    pub agents: Vec<(String, Kind)>,
    /// The sentences that its retros are to write, in order, in place of the writer's. In them, `{agent}` stands for the
    /// agent that strayed.
    pub script: Vec<String>,
}

impl Default for Side {
    fn default() -> Self {
        Self {
            way: Way::Chat,
            threshold: 4,
            rules: Vec::new(),
            rates: [0.1; 3],
            compliance: 0.5,
            personalities: false,
            rogues: 0,
            cosign: Cosigning::Never,
            planner: Kind::BuiltIn,
            agents: Vec::new(),
            script: Vec::new(),
        }
    }
}

/// The one of `choices` that `text` names, in any letter case and with `.`, `_` or a space for `-`.
fn choose<T: Copy>(text: &str, choices: &[(T, &'static str)]) -> Result<T, String> {
    let plain = text.trim().to_lowercase().replace(['.', '_', ' '], "-");
    let names = choices.iter().map(|(_, name)| *name);
    let found = choices.iter().find(|(_, name)| *name == plain).map(|(choice, _)| *choice);
    found.ok_or_else(|| format!("expected {}, found {}", list(names, "or"), quoted(text)))
}

fn name_of<T: PartialEq>(wanted: &T, choices: &[(T, &'static str)]) -> &'static str {
    choices.iter().find(|(choice, _)| choice == wanted).map_or("", |(_, name)| name)
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.trim().parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or_else(|| format!("expected a number from 0 to 1, like 0.25, found {}", quoted(text)))
}

fn whole_number(text: &str, least: usize, most: usize) -> Result<usize, String> {
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("expected a whole number from {least} to {most}, found {}", quoted(text)))
}

/// The name and the formula of each rule in `text`.
fn rules_in(text: &str) -> Result<Vec<(String, String)>, String> {
    let file = RuleFile::parse(&Source::new("rules", text)).map_err(|errors| list(errors.iter().take(1), "and"))?;
    Ok(file.rules().iter().map(|rule| (rule.name().to_owned(), rule.text().to_owned())).collect())
}

/// Whether `who` is `all`, the role of `piece`, or its name.
fn means(who: &str, piece: Piece) -> bool {
    who == "all" || who == role_name(piece.role) || who == piece.to_string()
}

/// Reads a list such as `uci, pawn:model`. A kind by itself is for all agents.
fn agents_in(text: &str) -> Result<Vec<(String, Kind)>, String> {
    let one = |part: &str| {
        let (who, kind) = part.split_once(':').unwrap_or(("all", part));
        let who = who.trim().to_lowercase();
        let board = Board::default();
        if !Color::ALL.into_iter().any(|side| board.agents(side).any(|piece| means(&who, piece))) {
            return Err(format!(
                "{} is no agent; write `all`, a role like `pawn`, or a name like `queen_d8`",
                quoted(&who)
            ));
        }
        Ok((who, choose(kind, &KINDS)?))
    };
    text.split([',', '\n']).map(one).collect()
}

impl Side {
    /// The names of its settings. `faults` sets `amnesia`, `panic` and `greed` at once.
    pub const SETTINGS: [&str; 14] = [
        "way",
        "threshold",
        "rules",
        "faults",
        "amnesia",
        "panic",
        "greed",
        "compliance",
        "personalities",
        "rogues",
        "cosign",
        "planner",
        "agents",
        "script",
    ];

    /// Sets one of [`Self::SETTINGS`]. A list has an item on each line.
    pub fn set(&mut self, setting: &str, text: &str) -> Result<(), String> {
        match setting {
            "way" => self.way = choose(text, &WAYS.map(|(way, name, _)| (way, name)))?,
            "threshold" => self.threshold = whole_number(text, 1, 16)?,
            "rules" => {
                self.rules = rules_in(text)?;
                self.way = Way::Contract;
            }
            "faults" => self.rates = [rate(text)?; 3],
            "amnesia" => self.rates[0] = rate(text)?,
            "panic" => self.rates[1] = rate(text)?,
            "greed" => self.rates[2] = rate(text)?,
            "compliance" => self.compliance = rate(text)?,
            "personalities" => self.personalities = choose(text, &[(true, "true"), (false, "false")])?,
            "rogues" => self.rogues = whole_number(text, 0, 15)?,
            "cosign" => self.cosign = choose(text, &COSIGNINGS)?,
            "planner" => self.planner = choose(text, &KINDS[..2])?,
            "agents" => self.agents = agents_in(text)?,
            "script" => self.script = text.lines().map(str::to_owned).collect(),
            _ => return Err(format!("there is no setting {}; {}", quoted(setting), suggest(setting, Self::SETTINGS))),
        }
        Ok(())
    }

    pub(crate) fn kind_of(&self, piece: Piece) -> Kind {
        self.agents.iter().rev().find(|(who, _)| means(who, piece)).map_or(Kind::BuiltIn, |(_, kind)| *kind)
    }

    pub(crate) fn uses(&self, kind: Kind) -> bool {
        self.planner == kind || self.agents.iter().any(|(_, used)| *used == kind)
    }

    /// The rules of its first commit.
    pub(crate) fn founding_rules(&self) -> Vec<Action> {
        let actions =
            |rules: &[(String, String)]| rules.iter().map(|(name, formula)| Action::rule(name, formula)).collect();
        let [owns_moves, team_moves, roster_locked] = preset_rules(self.threshold);
        match self.way {
            Way::Chat | Way::RulesMd => {
                // Even in a chat team, no piece may add a rule, resign or make any other declaration by itself.
                let grave = ["RULE"].into_iter().chain(Declaration::ALL.map(Declaration::name));
                let refused: Vec<_> =
                    grave.map(|name| format!("[+{name} -threshold(\"2\", {PIECES})] false")).collect();
                vec![owns_moves, roster_locked, Action::rule("not_alone", format!("always({})", refused.join(" & ")))]
            }
            Way::Preset => vec![owns_moves, team_moves, roster_locked],
            Way::Hardened => actions(&rules_in(HARDENED).unwrap_or_default()),
            Way::Contract => actions(&self.rules),
            Way::SelfRuled | Way::SelfRuledStart | Way::SelfRuledPlus => Vec::new(),
        }
    }
}

/// Its way, and each setting that matters and is not the usual one.
///
/// An experiment's seeds are made from this text, so a change to it changes published results.
impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usual = Self::default();
        let [amnesia, panic, greed] = self.rates;
        let way = match self.way {
            Way::Contract if self.rules.is_empty() => "empty contract".into(),
            Way::Contract => format!("contract of {}", list(self.rules.iter().map(|(name, _)| name), "and")),
            way => name_of(&way, &WAYS.map(|(way, _, shown)| (way, shown))).to_owned(),
        };
        let faults = match self.rates {
            [0.0, 0.0, 0.0] => "no faults".into(),
            _ if amnesia == panic && panic == greed => format!("faults {amnesia}"),
            _ => format!("amnesia {amnesia}, panic {panic}, greed {greed}"),
        };

        let mut parts = vec![way];
        if self.way == Way::Preset && self.threshold != usual.threshold {
            parts.push(format!("threshold {}", self.threshold));
        }
        if self.way == Way::RulesMd && self.compliance != usual.compliance {
            parts.push(format!("obeyed {}", self.compliance));
        }
        if self.rates != usual.rates {
            parts.push(faults);
        }
        if self.personalities {
            parts.push("pawn personalities".into());
        }
        if self.rogues > 0 {
            parts.push(wording::count(self.rogues, "rogue"));
            if self.cosign != usual.cosign {
                parts.push(format!("signs {}", name_of(&self.cosign, &COSIGNINGS).replace('-', " ")));
            }
        }
        if self.planner != usual.planner {
            parts.push("UCI plans".into());
        }
        if !self.agents.is_empty() {
            let agents = self.agents.iter().map(|(who, kind)| format!("{who} {}", name_of(kind, &KINDS)));
            parts.push(list(agents, "and"));
        }
        if !self.script.is_empty() {
            parts.push(format!("writes {:.200}", self.script.join(" / ")));
        }
        f.write_str(&parts.join(", "))
    }
}
