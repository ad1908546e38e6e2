//! Sentences about how much, and how often.

use std::collections::BTreeSet;

use contract_lang::syntax::{Atom, Term};
use contract_lang::{Pattern, Type};

use super::pattern::{CANNOT, EACH, MAY, NEEDS, whole};
use super::reader::{Reader, Reading, draft};
use crate::draft::Draft;
use crate::periods::{PERIOD, period};

const AT_MOST: &str = "(?:at most|up to|no more than|only)";
const OVER: &str = "(?:over|above|(?:of )?more than)";
/// What stands before a length of time in "500 a day" and "500 in any 24 hours".
const PER: &str = "(?:(?:per|each|every|in|in any|within) )?";

/// The payments that a limit is for.
struct Payments {
    /// The name of their action.
    action: String,
    /// Literals that a payment must meet as well, each after a space.
    conditions: String,
}

impl Reader<'_> {
    /// Reads "an agent may pay 100 a payment and 500 a day alone" or "a payment over 100 needs a person".
    pub fn allowances(&self, text: &str) -> Reading<Draft> {
        // What follows the limits says whose signature lifts them.
        let exception =
            "(?: (alone|by itself|by themselves|on (?:its|their) own))?(?: (?:(?:and |or )?more with|without) (.+))?";
        // Each form has these groups: who pays, the action, the limits, and the two of the exception.
        let forms = [
            format!(r"(.+?) {MAY} (\w+) {AT_MOST} (\d.*?){exception}"),
            format!(r"(.+?) {MAY} (\w+) (\d+ .*?){exception}"),
            format!(r"(.+?) {MAY} (\w+) (\d+) (alone)()"),
            format!(r"(.+?) {CANNOT} (\w+) {OVER} (\d.*?){exception}"),
            format!(r"(nobody) {MAY} (\w+) {OVER} (\d.*?){exception}"),
            format!(r"()(.+?) (?:is|are) (?:limited to|capped at|at most) (\d.*?){exception}"),
            format!(r"()(.+?) {CANNOT} (?:exceed|be {OVER}) (\d.*?){exception}"),
            format!(r"()no (\w+) (?:{OVER}|{MAY} exceed) (\d.*?){exception}"),
            format!(r"()(.+?) {OVER} (\d.*?)() {NEEDS} (.+)"),
        ];
        for form in &forms {
            let Some(&[payer, action, limits, alone, approver]) = whole(form, text).as_deref() else { continue };
            // "Nobody may pay 100" and "nobody may pay up to 100" forbid those amounts, and set no upper limit.
            if payer == "nobody" && whole(&format!(r".* {OVER} \d.*"), text).is_none() {
                continue;
            }
            let Some(action) = self.action(action) else { continue };
            let approver = if approver.is_empty() && !alone.is_empty() { "a person" } else { approver };
            let Some(conditions) = self.conditions(payer, approver)? else { continue };
            if let Some(found) = self.limits(&Payments { action, conditions }, limits)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The literals for a commit that `payer` signs and `approver` does not. Either may be empty.
    fn conditions(&self, payer: &str, approver: &str) -> Reading<String> {
        let mut conditions = String::new();
        if !["", "nobody", "we", "the team"].contains(&payer) {
            let Some(found) = whole(r"(?:(each|every)|an?|the)? ?(\w+)", payer) else { return Ok(None) };
            let signed = match (self.roster.group(found[1]), found[0]) {
                (Some((folder, _)), "") => format!("any_signed({folder})"),
                (Some((folder, _)), _) => format!("signed_by({folder}/$k.id)"),
                (None, _) => match self.member(payer)? {
                    Some(member) => member.predicate,
                    None => return Ok(None),
                },
            };
            conditions.push_str(&format!(" +{signed}"));
        }
        if !approver.is_empty() {
            let Some(approval) = self.approval(approver)? else { return Ok(None) };
            conditions.push_str(&format!(" -{}", approval.predicate));
        }
        Ok(Some(conditions))
    }

    /// Reads "100", "500 a day" or "100 a payment and 500 a day".
    fn limits(&self, payments: &Payments, text: &str) -> Reading<Draft> {
        let label = format!("+{}{}", payments.action, payments.conditions);
        let amount = self.amount_path(&payments.action);
        let mut name = payments.action.clone();
        let mut refusals = Vec::new();
        for limit in text.split(" and ") {
            let limit = whole(&format!("(?:{AT_MOST} )?(.*)"), limit).map_or(limit, |found| found[0]);
            if let Some(found) = whole(&format!(r"(\d+) {PER}({PERIOD})"), limit) {
                let window = period(found[1])?;
                refusals.push(format!("[{label} -num_lte(sum([{label}] {amount}, {window}), {})] false", found[0]));
                name.push_str(&format!("_{}_in_{window}", found[0]));
            } else if let Some(found) = whole(r"(\d+) (?:in all|in total|altogether)", limit) {
                refusals.push(format!("[{label} -num_lte(sum([{label}] {amount}), {})] false", found[0]));
                name.push_str(&format!("_{}_in_all", found[0]));
            } else if let Some(found) = whole(r"(\d+)(?: at a time| at once| each| (?:an?|per|each) (\w+))?", limit)
                && (found[1].is_empty() || self.action(found[1]).as_ref() == Some(&payments.action))
            {
                refusals.push(format!("[{label} -num_lte(posted({amount}), {})] false", found[0]));
                name.push_str(&format!("_{}", found[0]));
            } else {
                return Ok(None);
            }
        }
        // A negative amount would pass any limit, and make room in a total.
        refusals.push(format!("[{label} -num_gt(posted({amount}), 0)] false"));
        draft(&name, format!("always({})", refusals.join(" & ")))
    }

    /// Where the action's amount is posted: at the one such path in the contract's rules, or else at `/ACTION/amount.num`.
    fn amount_path(&self, action: &str) -> String {
        let literals = self.contract.rules().flat_map(|rule| rule.tree().literals());
        let in_use: BTreeSet<&Pattern> = literals.filter_map(|literal| posted_amount(&literal.predicate)).collect();
        match in_use.first() {
            Some(only) if in_use.len() == 1 && !only.has_variable() => only.to_string(),
            _ => format!("/{}/amount.num", action.to_lowercase()),
        }
    }

    /// Reads "every payment must be positive".
    pub fn positive_amounts(&self, text: &str) -> Reading<Draft> {
        let form = "(.+?) (?:must be|is|are|(?:must have|needs?|has|have) an?) positive(?: amount)?";
        let Some(action) = whole(form, text).and_then(|found| self.action(found[0])) else { return Ok(None) };
        let amount = self.amount_path(&action);
        draft(&format!("{action}_positive"), format!("always([+{action} -num_gt(posted({amount}), 0)] false)"))
    }

    /// Reads "at most 3 deploys a day" or "each agent may make 10 payments an hour".
    pub fn rates(&self, text: &str) -> Reading<Draft> {
        let who = format!(r"(?:({EACH}\w+) {MAY} (?:make|do|sign)(?: {AT_MOST})?|{AT_MOST})");
        let form = format!(r"{who} (\d+) (\w+) {PER}({PERIOD})");
        let Some(&[maker, most, action, window]) = whole(&form, text).as_deref() else { return Ok(None) };
        let Some(action) = self.action(action).filter(|_| maker != "nobody") else { return Ok(None) };
        let Some(conditions) = self.conditions(maker, "")? else { return Ok(None) };
        let label = format!("+{action}{conditions}");
        let window = period(window)?;
        draft(
            &format!("at_most_{most}_{action}_in_{window}"),
            format!("always([{label} -num_lte(count([{label}], {window}), {most})] false)"),
        )
    }
}

/// The path of the posted number that `atom` limits, if it limits one.
fn posted_amount(atom: &Atom) -> Option<&Pattern> {
    let (Atom::Num(_, term, _) | Atom::InRange(term, ..)) = atom else { return None };
    match term {
        Term::Posted(path) => Some(path).filter(|path| path.kind() == Some(Type::Num)),
        Term::Tally(tally) => tally.summed.as_ref(),
        _ => None,
    }
}
