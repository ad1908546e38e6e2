//! Sentences about things that take several commits. Their rules use the paths and actions of the contracts in `examples`.

use super::pattern::{EACH, MAY, NEEDS, whole};
use super::reader::{Approval, Reader, Reading, draft};
use crate::draft::Draft;
use crate::periods::{PERIOD, period};

const SHA: &str = "(?:sha|commit|change|revision)s?";
const OTHER_THAN_AUTHOR: &str = "(?:someone|somebody) other than (?:its|the) author";

/// The formula that has each of these parts hold of every commit.
fn always(parts: &[String]) -> String {
    format!("always({})", parts.join(" & "))
}

impl Reader<'_> {
    /// Reads "merge only the sha that CI passed and that someone other than its author approved", or either half.
    pub fn merges(&self, text: &str) -> Reading<Draft> {
        let Some(clauses) = merge_clauses(text) else { return Ok(None) };
        let mut name = "merge".to_owned();
        let mut parts = vec!["[+modifies(/main) -MERGE] false".to_owned()];
        for clause in clauses {
            if whole("tested|ci (?:has )?(?:passed|tested)|(?:has )?passed ci", clause).is_some() {
                name.push_str("_tested");
                parts.extend(self.tested_by_ci()?);
            } else if whole(&format!("{OTHER_THAN_AUTHOR}(?: (?:has )?approved)?"), clause).is_some() {
                name.push_str("_approved");
                parts.extend(self.approved_by_another());
            } else {
                return Ok(None);
            }
        }
        draft(&name, always(&parts))
    }

    fn tested_by_ci(&self) -> Result<[String; 2], String> {
        let (folder, _) = self.roster.group("ci").ok_or("no key is under /ci; give a roster with CI's key there")?;
        Ok([
            "[+MERGE -sets_from(/main/sha.text, /ci/passed.text)] false".to_owned(),
            format!("[+modifies(/ci) -any_signed({folder})] false"),
        ])
    }

    /// The author is whoever signed the commit that proposed the sha at `/change/sha.text`.
    fn approved_by_another(&self) -> [String; 6] {
        let team = &self.roster.folder;
        let author = format!("signed_by({team}/$k.id)");
        [
            "[+MERGE -sets_from(/main/sha.text, /review/approved.text)] false".to_owned(),
            format!("[+modifies(/change) -any_signed({team})] false"),
            format!("[+modifies(/review) -any_signed({team})] false"),
            "[+modifies(/review) -sets_from(/review/approved.text, /change/sha.text)] false".to_owned(),
            "[+modifies(/review) +modifies(/change)] false".to_owned(),
            format!("[+modifies(/change) +{author}] ([+modifies(/review) +{author}] false until +modifies(/change))"),
        ]
    }

    /// Reads "a deploy needs an approval in the last hour" or "a deploy needs 2 of 5, and the approval lasts an hour".
    pub fn recent_approvals(&self, text: &str) -> Reading<Draft> {
        let recently = format!("(?:in|within|from) the (?:last|past) ({PERIOD})");
        let lasts = format!("(?:lasts?|expires? after|(?:is|are) (?:good|valid) for) ({PERIOD})");
        // Each form has these groups: the action, who approves it, and for how long.
        let forms = [
            format!("(.+?) {NEEDS} (?:an )?approval(?: (?:by|from|of) (.+))? {recently}"),
            format!("(.+?) {NEEDS} (.+?) (?:and (?:the|their|its|that)|whose) approval {lasts}"),
            format!("{EACH}approvals? (?:of|for|to) (.+?)() {lasts}"),
            format!(r"({EACH}\w+)(?: s)? approvals?() {lasts}"),
        ];
        for form in forms {
            let Some(&[action, approver, window]) = whole(&form, text).as_deref() else { continue };
            let Some(action) = self.action(action) else { continue };
            let window = period(window)?;
            let mut parts = vec![format!("[+{action} -num_gt(count([+APPROVE], {window}), 0)] false")];
            if !approver.is_empty() {
                let Some(Approval { predicate, .. }) = self.approval(approver)? else { continue };
                parts.push(format!("[+APPROVE -{predicate}] false"));
            }
            // A count includes the commit being judged, which could otherwise approve itself.
            parts.push(format!("[+{action} +APPROVE] false"));
            return draft(&format!("{action}_approved_within_{window}"), always(&parts));
        }
        if whole(&format!("{EACH}approvals? {lasts}"), text).is_some() {
            return Err("say what the approval is for, as in \"the approval of a deploy lasts an hour\"".into());
        }
        Ok(None)
    }

    /// Reads "a lost key can be replaced after 48 hours, unless its holder objects".
    pub fn lost_keys(&self, text: &str) -> Reading<Draft> {
        let key = format!("{EACH}(?:lost )?keys?");
        let delay = format!("(?:only )?after (?:a delay of )?({PERIOD})");
        let objection = format!(
            "(?:unless (?:its|the) (?:holder|owner) objects|in which (?:its|the) (?:holder|owner) {MAY} object)"
        );
        // Each form has these groups: who asks for the new key, and the delay.
        let forms = [
            format!("{key} {MAY}(?: only)? be replaced(?: by (.+?))? {delay} {objection}"),
            format!("(.+?) {MAY} replace {key} {delay} {objection}"),
            format!("()replacing {key} takes ({PERIOD}) {objection}"),
        ];
        let Some(found) = forms.iter().find_map(|form| whole(form, text)) else { return Ok(None) };
        let team = &self.roster.folder;
        let askers = match found[0] {
            "" => format!("any_signed({team})"),
            words => match self.approval(words)? {
                Some(approval) => approval.predicate,
                None => return Ok(None),
            },
        };
        let window = period(found[1])?;
        let replaces = format!("+modifies({team}/$k.id)");
        let asks = "+post_to_path(/recovery/$k.id)";
        let parts = [
            format!("[{asks} -{askers}] false"),
            format!("[{asks} -state_exists({team}/$k.id)] false"),
            format!("[+modifies(/recovery/$k.id) -signed_by({team}/$k.id) -{askers}] false"),
            format!("[{replaces} -sets_from({team}/$k.id, /recovery/$k.id)] false"),
            format!("[{replaces} -num_eq(count([{asks}], {window}), 0)] false"),
            // A key in a subfolder would count as a member's, and would escape the parts above.
            format!("[+modifies({team}/$k)] false"),
        ];
        draft(&format!("replace_keys_after_{window}"), always(&parts))
    }

    /// Reads "the rules can be amended by everyone". It guards the action that ends a rule made "until repealed".
    pub fn amendments(&self, text: &str) -> Reading<Draft> {
        let forms = [
            format!("(?:the )?rules {MAY}(?: only)? be (?:amended|repealed)(?: only)? by (.+)"),
            format!("(?:amending|repealing) (?:the rules|a rule) {NEEDS} (.+)"),
        ];
        let Some(found) = forms.iter().find_map(|form| whole(form, text)) else { return Ok(None) };
        let Some(Approval { name, predicate }) = self.approval(found[0])? else { return Ok(None) };
        let parts = ["REPEAL", "RULE"].map(|action| format!("[+{action} -{predicate}] false"));
        draft(&format!("amend_by_{name}"), always(&parts))
    }
}

/// What a sentence about merging asks of the sha, clause by clause: "ci passed", "someone other than its author approved".
fn merge_clauses(text: &str) -> Option<Vec<&str>> {
    let sha = format!("{EACH}(?:(tested) {SHA}|{SHA} (?:that|which) (.+?))");
    let forms = [
        format!("(?:merge|merging) only {sha}"),
        format!("only {sha} (?:{MAY} be|is|are) merged"),
        format!("{EACH}merges? {NEEDS} (?:(?:the |an )?approval (?:of|by|from) )?({OTHER_THAN_AUTHOR})"),
        format!("({OTHER_THAN_AUTHOR}) must approve {EACH}merges?"),
    ];
    let groups = forms.iter().find_map(|form| whole(form, text))?;
    let clauses = groups.into_iter().filter(|group| !group.is_empty()).flat_map(|group| group.split(" and "));
    Some(clauses.map(|clause| clause.trim_start_matches("that ").trim_start_matches("which ")).collect())
}
