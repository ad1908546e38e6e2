//! A rule: a name, a formula, and the program that it compiles to.

use std::sync::OnceLock;

use crate::eval::program::Program;
use crate::syntax::{self, Atom, Formula};
use crate::{Action, Diagnostic, Predicate, Span, Version, limits};
use wording::quoted;

/// These three give an estimate of the memory for a rule in all its forms.
const RULE_OVERHEAD_BYTES: usize = 1024;
const BYTES_PER_CHARACTER: usize = 32;
const LITERAL_BYTES: usize = 512;

/// A named formula that commits can break, ready to run.
#[derive(Debug)]
pub struct Rule {
    name: String,
    text: String,
    tree: Formula<Atom>,
    /// What [`Self::formula`] gives, once it has been asked for.
    plain_view: OnceLock<Formula>,
    /// What [`Self::english`] gives, once it has been asked for.
    pub(crate) in_english: OnceLock<String>,
    program: Program,
    footprint: usize,
}

impl Rule {
    /// Reads a rule as a commit holds it. Spans refer to `text`.
    pub fn new(name: &str, text: &str) -> Result<Self, Diagnostic> {
        check_name(name, Span::default())?;
        check_length(text.len(), Span::default())?;
        Self::compile(name.to_owned(), text.to_owned(), syntax::parse_formula(text)?)
    }

    /// Validates and compiles `formula`, whose text is `text`. The caller has checked the name and the length.
    pub(crate) fn compile(name: String, text: String, formula: Formula<Atom>) -> Result<Self, Diagnostic> {
        syntax::validate(&formula)?;
        let footprint =
            RULE_OVERHEAD_BYTES + BYTES_PER_CHARACTER * text.len() + LITERAL_BYTES * formula.literals().count();
        let program = Program::new(&formula);
        Ok(Self {
            name,
            text,
            tree: formula,
            plain_view: OnceLock::new(),
            in_english: OnceLock::new(),
            program,
            footprint,
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text in a commit: as it was sent, or the canonical spelling if it came from a file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its syntax tree.
    pub fn tree(&self) -> &Formula<Atom> {
        &self.tree
    }

    /// Its syntax tree in the types of version 1. Use [`Self::tree`] for a rule that may be of a later version.
    ///
    /// An atom that version 1 lacks stands as a named action whose name is the atom's text, so the tree prints right.
    pub fn formula(&self) -> &Formula {
        let plain = |atom: &Atom| atom.as_plain().cloned().unwrap_or_else(|| Predicate::Action(atom.to_string()));
        self.plain_view.get_or_init(|| self.tree.map(&plain))
    }

    /// The first version of the format whose logs can hold it.
    pub fn version(&self) -> Version {
        if self.first_atom_of_version_2().is_some() { Version::Two } else { Version::One }
    }

    fn first_atom_of_version_2(&self) -> Option<&Atom> {
        self.program.atoms.iter().find(|atom| atom.as_plain().is_none())
    }

    /// Checks that a log of `version` can hold it.
    pub(crate) fn check_version(&self, version: Version) -> Result<(), String> {
        if version == Version::One
            && let Some(atom) = self.first_atom_of_version_2()
        {
            return Err(format!(
                "rule {} has {}, which needs format version 2, and this log is of version 1; create a log whose \
                 charter has \"version\": 2",
                self.name,
                quoted(&atom.to_string())
            ));
        }
        let mut patterns = self.program.atoms.iter().flat_map(Atom::patterns);
        patterns.try_for_each(|pattern| syntax::path::check_path_length(pattern.as_str(), version))
    }

    /// The action that adds it to a contract.
    pub fn action(&self) -> Action {
        Action::rule(&self.name, &self.text)
    }

    /// About how much memory it takes.
    pub(crate) fn footprint(&self) -> usize {
        self.footprint
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }
}

/// Checks that `name` can name a rule. An error points at `span`.
pub(crate) fn check_name(name: &str, span: Span) -> Result<(), Diagnostic> {
    let valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.len() <= limits::NAME_LENGTH
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if valid {
        return Ok(());
    }
    let help = format!("use up to {} ASCII letters, digits and `_`, and no digit first", limits::NAME_LENGTH);
    Err(Diagnostic::error("name", span, format!("{} cannot name a rule", quoted(name))).with_help(help))
}

/// Checks the length of a rule's text. An error points at `span`.
pub(crate) fn check_length(bytes: usize, span: Span) -> Result<(), Diagnostic> {
    if bytes <= limits::RULE_BYTES {
        return Ok(());
    }
    let message = format!("the rule's text has {bytes} bytes; the most is {}", limits::RULE_BYTES);
    Err(Diagnostic::error("limit", span, message).with_help("split it into several rules"))
}
