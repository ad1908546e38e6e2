//! Reviewing a draft from beginning to end.

use std::collections::BTreeSet;

use super::old_rules::disturbed_rules;
use super::reviewer::{Review, Reviewer};
use super::timing::rule_that_minds_the_time;
use crate::analysis::model::FormerKeys;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::Certainty;
use crate::analysis::settings::{Options, Settings};
use crate::analysis::solver::Exhausted;
use crate::{Action, Change, Contract, Signers, State, Type};

/// Reviews `change`, as signed by `signers` or, if they are not enough, by every member.
pub fn review(before: &Contract, change: &Change, signers: &Signers, options: &Options) -> Review {
    review_with(before, change, signers, &options.clone().into())
}

/// [`review`], with all that a caller can tell the analysis.
pub fn review_with(before: &Contract, change: &Change, signers: &Signers, settings: &Settings) -> Review {
    let mut signers = signers.clone();
    if before.judge(change, &signers).is_err() {
        signers.extend(before.state().keys_under("/").map(|(_, key)| key.to_owned()));
    }
    let after = before.assuming(change, &signers);
    let former_keys = former_keys(before.state(), after.state(), change);
    let mut review = Review { findings: leaving_keys(&former_keys, after.state()), certainty: Certainty::Proved };
    let draft = Draft { change, signers, former_keys };
    if write(before, after, draft, settings, &mut review).is_err() {
        review.certainty = Certainty::Unknown;
    }
    review.findings.sort_by_key(|finding| finding.severity);
    review
}

/// [`review_with`] for a draft that floats. The review is of `before`, and also warns of what other commits may change
/// before the draft lands.
pub fn review_floating(before: &Contract, change: &Change, signers: &Signers, settings: &Settings) -> Review {
    let mut review = review_with(before, change, signers, settings);
    match Analyst::with_settings(before, settings) {
        Ok(analyst) => review.findings.extend(analyst.changes_before_landing(change.rules())),
        Err(Exhausted) => review.certainty = Certainty::Unknown,
    }
    review.findings.sort_by_key(|finding| finding.severity);
    review
}

struct Draft<'a> {
    change: &'a Change,
    /// Those with whose signatures it is taken to be accepted.
    signers: Signers,
    former_keys: FormerKeys,
}

fn write(
    before: &Contract,
    after: Contract,
    draft: Draft<'_>,
    settings: &Settings,
    review: &mut Review,
) -> Result<(), Exhausted> {
    let budget = settings.budget();
    let after = Analyst::within(after, settings, &budget)?;
    let topics = after.topics()?;
    let mut reviewer =
        Reviewer { after: &after, topics, review, vetoes_reported: BTreeSet::new(), loss_reported: false };
    let old_rules = before.rules().len();
    if old_rules == 0 && before.state().is_empty() {
        reviewer.review_first_commit()?;
    } else {
        reviewer.compare_next_commit(&Analyst::within(before.clone(), settings, &budget)?);
        if after.contract().rules().len() > old_rules {
            reviewer.review_new_rules(old_rules);
        }
        if !draft.former_keys.is_empty() {
            reviewer.review_new_keys(old_rules, draft.former_keys.clone());
            reviewer.find_new_quorum(before.state(), old_rules, draft.former_keys.clone());
        }
        if let Some(rule) = rule_that_minds_the_time(before, draft.change, &draft.signers, &budget.next_task())? {
            let message = format!("what {rule} remembers of this draft may depend on when it lands");
            let help = "this review takes it to land at once, so give it a short life with --expires";
            reviewer.review.findings.push(Finding::warning("timing", message).with_help(help));
        }
        let idle = Change::new(vec![Action::named(&after.baseline().idle_action)]).map_err(|_| Exhausted)?;
        let without = before.assuming(&idle, &draft.signers);
        let disturbed = disturbed_rules(&without, after.contract(), draft.change);
        if !disturbed.is_empty() {
            reviewer.review_disturbed_rules(without, &disturbed, draft.former_keys);
        }
    }
    review.findings.extend(after.lints_from(old_rules));
    if after.is_cut_short() { Err(Exhausted) } else { Ok(()) }
}

/// What the paths held at which `change` really changes a key.
fn former_keys(before: &State, after: &State, change: &Change) -> FormerKeys {
    let paths = change.paths().filter(|path| path.kind() == Type::Id);
    let changed = paths.filter(|path| before.get(path.as_str()) != after.get(path.as_str()));
    changed
        .map(|path| (path.clone(), before.get(path.as_str()).and_then(|key| key.as_str()).map(str::to_owned)))
        .collect()
}

/// Another key under the same name is the one change that the names in the other findings would hide.
fn leaving_keys(former_keys: &FormerKeys, after: &State) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, _) in former_keys.iter().filter(|(_, key)| key.is_some()) {
        let what = match after.get(path.as_str()) {
            Some(_) => "is replaced: whoever holds it now loses it",
            None => "is removed",
        };
        findings.push(Finding::warning("key-leaves", format!("the key at {path} {what}")));
    }
    findings
}
