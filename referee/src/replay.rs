//! The replay page: one HTML file with no outside requests. It holds a log, or follows the one beside its own URL.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use contract_lang::Rule;
use ledger::{CommitId, Entry};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

/// The page's scripts. Each comes after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("../web/api.js"),
    include_str!("../web/dom.js"),
    include_str!("../web/values.js"),
    include_str!("../web/proposals.js"),
    include_str!("../web/board.js"),
    include_str!("../web/history.js"),
    include_str!("../web/panels.js"),
    include_str!("../web/source.js"),
    include_str!("../web/replay.js"),
];
const STYLE: &str = concat!(include_str!("../web/base.css"), include_str!("../web/replay.css"));
const PAGE: &str = include_str!("../web/replay.html");

/// The modules as one script. That works because each import is on one line, and no two modules define one name.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.map(|line| format!("{}\n", line.strip_prefix("export ").unwrap_or(line))).collect()
});

/// The page's Content-Security-Policy: its own script and style, and requests to its own origin.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    let script = BASE64_STANDARD.encode(Sha256::digest(&*SCRIPT));
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    )
});

/// What was said around a game. It is no part of the log, and no audit covers it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Commentary {
    /// Where it comes from, for the page's heading.
    pub source: String,
    /// In order.
    pub remarks: Vec<Remark>,
}

/// One line of commentary.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Remark {
    /// The ply that it belongs to; 0 is before the game.
    pub ply: u64,
    /// The contract that it is about.
    pub side: &'static str,
    /// Who says it.
    pub speaker: String,
    /// What is said.
    pub text: String,
    /// How it is shown.
    pub tone: Tone,
    /// If it is worth jumping to, why, in a word or two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incident: Option<&'static str>,
    /// A move, in UCI, to draw on the board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrow: Option<String>,
    /// The commit that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitId>,
    /// The lines of the side's RULES.md from here on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_rules: Option<Vec<String>>,
}

/// What kind of thing a remark says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// What the team means to play.
    Plan,
    /// Somebody means to do something else.
    Stray,
    /// Other talk.
    Chat,
    /// A rule is written.
    Rule,
    /// The referee took the plan, or another commit that the team wanted.
    Accepted,
    /// The referee took a commit that the team did not want.
    Slipped,
    /// The referee refused a commit.
    Refused,
}

fn page(data: &serde_json::Value) -> String {
    // With no `<` in it, nothing in the data can end its element. It goes in last, so it is never taken for a slot.
    let data = data.to_string().replace('<', "\\u003c");
    let slots = [
        ("{policy}", &**POLICY),
        ("<style></style>", &format!("<style>{STYLE}</style>")),
        ("{script}", &SCRIPT),
        ("{data}", &data),
    ];
    slots.into_iter().fold(PAGE.to_owned(), |page, (slot, text)| page.replacen(slot, text, 1))
}

/// The page for `/v1/logs/{log}/view`.
pub fn live_page() -> &'static str {
    static LIVE: LazyLock<String> = LazyLock::new(|| page(&json!(null)));
    &LIVE
}

/// The page that holds `export`, and works offline.
pub fn saved_page(export: &str, commentary: &Commentary) -> String {
    let entries = export
        .lines()
        .filter(|line| line.contains(r#""op":"rule""#))
        .filter_map(|line| Entry::parse(line.as_bytes()).ok());
    let rules = entries
        .flat_map(|entry| entry.envelope().map(|sent| sent.commit.change().rules().to_vec()).unwrap_or_default());
    let english: BTreeMap<_, _> = rules.map(|rule| (rule.text().to_owned(), Rule::english(&rule))).collect();
    page(&json!({"export": export, "english": english, "commentary": commentary}))
}
