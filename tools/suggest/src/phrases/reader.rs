//! The parts of which sentences are made: which commits are meant, and who must sign them.

use contract_lang::Contract;

use super::pattern::{EACH, MEMBERS, ROSTER, number, whole};
use crate::actions::{actions_in, common_action};
use crate::draft::Draft;
use crate::roster::Roster;

/// The kind of commit that a sentence is about.
pub struct Subject {
    /// What it is called in a rule's name.
    pub name: String,
    /// Literals, such as `+RESIGN`. A commit is of this kind if any of them holds. An empty one holds for every commit.
    pub triggers: Vec<String>,
}

/// Who must sign.
pub struct Approval {
    /// What they are called in a rule's name.
    pub name: String,
    /// The predicate that holds when they have signed.
    pub predicate: String,
}

/// `Ok(None)` means that the words were not understood. `Err` means that they were, and ask for something impossible.
pub type Reading<T> = Result<Option<T>, String>;

/// Reads the parts of one sentence.
pub struct Reader<'a> {
    pub contract: &'a Contract,
    pub roster: &'a Roster,
    /// The sentence as it was typed, for the letter case of action names.
    pub sentence: &'a str,
}

/// The reading of a sentence that has been understood. `name` is cut down to what a rule's name may hold.
pub fn draft(name: &str, formula: String) -> Reading<Draft> {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').to_lowercase();
    Ok(Some(Draft { name, formula }))
}

/// Checks the size that a sentence gives a folder of keys, as in "12 of the 16". `stated` is empty if it gives none.
fn check_size(folder: &str, size: usize, stated: &str) -> Result<(), String> {
    if stated.is_empty() || number(stated)? == size {
        return Ok(());
    }
    Err(format!(
        "the sentence counts {stated} members, and {folder} has {size}; give the right roster, or change the number"
    ))
}

impl Subject {
    /// The formula that refuses these commits: all of them, or those for which the predicate `unless` does not hold.
    pub fn refuse(&self, unless: Option<&str>) -> String {
        let mut refusals = Vec::new();
        for trigger in &self.triggers {
            let label = match unless {
                Some(predicate) => format!("{trigger} -{predicate}"),
                None => trigger.clone(),
            };
            refusals.push(format!("[{}] false", label.trim()));
        }
        format!("always({})", refusals.join(" & "))
    }
}

impl Reader<'_> {
    /// Reads "every move", "resigning", "changing /notes" or "SHIP".
    pub fn subject(&self, text: &str) -> Option<Subject> {
        let changed = |path: &str| vec![format!("+modifies({path})")];
        let actions = |names: &[&str]| names.iter().map(|name| format!("+{name}")).collect();
        // Each row has a name, the words for it, and its triggers.
        let table: [(&str, String, Vec<String>); 7] = [
            ("moves", "moves?|moving|make a move".into(), changed("/moves")),
            ("commits", "commits?|actions?|decisions?|everything|anything".into(), vec![String::new()]),
            (
                "rules",
                format!("(?:(?:add|adding|post|posting|make|making) {EACH})?(?:new |more )?rules?|rule changes?"),
                actions(&["RULE"]),
            ),
            (
                "roster",
                format!("(?:chang(?:e|es|ing)|modify|modifying)(?: to| of)? {ROSTER}|{ROSTER} changes?"),
                changed(self.roster.top()),
            ),
            ("resigning", "resign|resigning|resignations?".into(), actions(&["RESIGN"])),
            ("draws", "draws?".into(), actions(&["OFFER_DRAW", "ACCEPT_DRAW", "CLAIM_DRAW"])),
            ("takebacks", "take ?backs?".into(), actions(&["OFFER_TAKEBACK", "ACCEPT_TAKEBACK"])),
        ];
        for (name, pattern, triggers) in table {
            if whole(&format!("(?:to )?{EACH}(?:{pattern})"), text).is_some() {
                return Some(Subject { name: name.into(), triggers });
            }
        }
        if let Some(path) = whole(&format!(r"{EACH}(?:chang(?:e|es|ing)|modify|modifying)(?: to| of)? (/\S*)"), text) {
            return Some(Subject { name: path[0].into(), triggers: changed(path[0]) });
        }
        let action = self.action(text)?;
        Some(Subject { triggers: actions(&[&action]), name: action })
    }

    /// Reads "SHIP" or "a deploy", and gives the name of the action.
    pub fn action(&self, text: &str) -> Option<String> {
        let word = whole(&format!("(?:to )?{EACH}(?:action )?([a-z][a-z0-9_]+)"), text)?[0];
        let in_capitals = word.to_uppercase();
        // Capitals mark a word as the name of an action, unless the whole sentence is in capitals.
        if self.sentence.contains(&in_capitals) && self.sentence.contains(char::is_lowercase) {
            return Some(in_capitals);
        }
        let is_meant = |name: &&str| *name == in_capitals || Some(*name) == in_capitals.strip_suffix('S');
        actions_in(self.contract).find(is_meant).or_else(|| common_action(word)).map(str::to_owned)
    }

    /// Reads "the king" or "pawn_h7".
    pub fn member(&self, text: &str) -> Reading<Approval> {
        let Some(name) = whole(r"(?:the )?([a-z0-9_]+)", text) else { return Ok(None) };
        let path = self.roster.find(name[0])?;
        Ok(path.map(|path| Approval { name: path.stem().to_owned(), predicate: format!("signed_by({path})") }))
    }

    /// The approval of any `needed` members of the team.
    fn threshold(&self, needed: usize, stated_size: &str) -> Reading<Approval> {
        check_size(&self.roster.folder, self.roster.size, stated_size)?;
        let predicate = format!("threshold(\"{needed}\", {})", self.roster.folder);
        Ok(Some(Approval { name: needed.to_string(), predicate }))
    }

    /// Reads "a person", "2 of the 5 reviewers" or "the whole board", where the last word names a folder of keys.
    fn group(&self, text: &str) -> Reading<Approval> {
        let pattern = r"(?:at least )?(an?|any|all|every|the whole|\d+)(?: (?:out )?of)?(?: the)?(?: (\d+))? ([a-z_]+)(?: s signature)?";
        let Some(found) = whole(pattern, text) else { return Ok(None) };
        let Some((folder, size)) = self.roster.group(found[2]) else { return Ok(None) };
        check_size(folder, size, found[1])?;
        let (name, predicate) = match found[0] {
            "a" | "an" | "any" => (found[2].to_owned(), format!("any_signed({folder})")),
            "all" | "every" | "the whole" => ("all".to_owned(), format!("all_signed({folder})")),
            digits => (digits.to_owned(), format!("threshold(\"{}\", {folder})", number(digits)?)),
        };
        Ok(Some(Approval { name, predicate }))
    }

    /// Reads "12 of the 16", "a majority", "two thirds", "everyone" or "the queen's signature".
    pub fn approval(&self, text: &str) -> Reading<Approval> {
        let size = self.roster.size;
        let text = whole("(?:the )?(?:signatures?|approval|consent|agreement|support) (?:of|from) (.+)", text)
            .map_or(text, |of| of[0]);
        if let Some(approval) = self.group(text)? {
            return Ok(Some(approval));
        }
        // Its one group is the size of the team, if the sentence gives that.
        let of_team = format!(
            r"(?: (?:out )?of (?:the |our |all )?(?:(\d+)|team|us|{MEMBERS}))?(?: {MEMBERS})?(?: (?:vote|to sign|to agree|from the team|of the team))?"
        );
        if let Some(found) = whole(&format!(r"(at least |more than |any |a )?(\d+){of_team}"), text) {
            let count = number(found[1])?;
            let needed = if found[0] == "more than " { count + 1 } else { count };
            return self.threshold(needed, found[2]);
        }
        if let Some(found) =
            whole(&format!("(?:a |the )?(?:(?:simple )?majority|more than half)(?: vote)?{of_team}"), text)
        {
            return self.threshold(size / 2 + 1, found[0]);
        }
        if let Some(found) = whole(
            &format!(r"(?:at least )?(?:a )?(?:half|(\d+) (thirds?|quarters?|percent))(?: majority)?{of_team}"),
            text,
        ) {
            let (numerator, denominator) = match found[1] {
                "third" | "thirds" => (number(found[0])?, 3),
                "quarter" | "quarters" => (number(found[0])?, 4),
                "percent" => (number(found[0])?, 100),
                _ => (1, 2),
            };
            return self.threshold((size * numerator).div_ceil(denominator), found[2]);
        }
        let everyone = format!(
            r"(?:everyone|everybody)(?: s signature)?|(?:all|every)(?: of)?(?: the)?(?: (\d+))?(?: {MEMBERS})?|the (?:whole|entire) team|unanimity|(?:a )?unanimous(?: vote| consent| approval| agreement)?"
        );
        if let Some(found) = whole(&everyone, text) {
            check_size(&self.roster.folder, size, found[0])?;
            return Ok(Some(Approval { name: "all".into(), predicate: format!("all_signed({})", self.roster.folder) }));
        }
        self.member(whole("(.+) s (?:signature|approval|consent)", text).map_or(text, |whose| whose[0]))
    }
}
