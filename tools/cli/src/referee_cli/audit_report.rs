//! The report of a sound log, for people.

use contract_lang::text::{count, list, printable};
use referee::audit::{ContractReport, Report};

use crate::terminal::{bold, dim, good, wary};

/// With `signers`, each key gets a line.
pub fn print(report: &Report, signers: bool) {
    for (name, contract) in report.contracts.iter().rev() {
        print_contract(&printable(name), contract, signers);
    }
    report.confirmed.iter().for_each(|fact| say!("confirmed: {}", printable(fact)));
    if let Some(game) = &report.game {
        let result = game.reason.map_or("not finished".into(), |reason| format!("{} ({reason})", game.result));
        say!("result: {} after {}", bold(result), count(game.plies, "ply"));
    }
    say!(
        "{}: {} ({} accepted, {} refused), {} verified",
        good("sound"),
        count(report.size, "entry"),
        report.commits,
        report.refusals,
        count(report.signatures, "signature")
    );
}

fn print_contract(name: &str, contract: &ContractReport, signers: bool) {
    let by_rule = contract
        .rules
        .iter()
        .filter(|rule| rule.refusals > 0)
        .map(|rule| format!("{} by {}", rule.refusals, rule.name));
    let others = contract
        .refusals
        .iter()
        .filter(|(code, _)| *code != "rule_refused")
        .map(|(code, times)| format!("{times} as {code}"));
    let refusals = Some(list(by_rule.chain(others), "and")).filter(|refusals| !refusals.is_empty());
    say!(
        "{}: {} signed; refusals: {}",
        bold(name),
        count(contract.signers.len(), "key"),
        refusals.as_deref().unwrap_or("none")
    );
    if signers {
        for rule in &contract.rules {
            say!("  {}: {}  {}", rule.name, printable(&rule.formula), dim(format!("from entry {}", rule.added)));
        }
        let mut rows: Vec<_> = contract.signers.iter().collect();
        rows.sort_by_key(|(_, signer)| &signer.name);
        let width = rows.iter().map(|(_, signer)| signer.name.len()).max().unwrap_or(0).max("signer".len());
        say!(
            "{}",
            dim(format!("  {:width$}  {:12}  {:>7}  {:>7}  {:>7}", "signer", "key", "moves", "other", "refused"))
        );
        for (key, signer) in rows {
            say!(
                "  {:width$}  {key:.12}  {:>7}  {:>7}  {:>7}",
                signer.name,
                signer.moves,
                signer.commits,
                signer.refused
            );
        }
        if contract.strangers > 0 {
            say!("  and {} by keys that are not its own", count(contract.strangers, "signature"));
        }
    }
    // Keys that strayed together are listed together.
    let mut doubled: std::collections::BTreeMap<_, Vec<&str>> = Default::default();
    for (key, double) in &contract.double_signers {
        doubled
            .entry((&double.plies, double.count))
            .or_default()
            .extend(contract.signers.get(key).map(|signer| signer.name.as_str()));
    }
    for ((plies, times), mut names) in doubled {
        names.sort_unstable();
        let more = (times > plies.len() as u64).then(|| format!("{} more", times - plies.len() as u64));
        say!(
            "  {} at ply {}: {}",
            wary("signed two moves"),
            list(plies.iter().map(u64::to_string).chain(more), "and"),
            list(names, "and")
        );
    }
    if signers {
        say!();
    }
}
