//! Names in a gate's rules that its server does not have. A limit on a misspelt tool or argument limits nothing.

use std::collections::BTreeSet;

use contract_lang::Rule;
use wording::{quoted, suggest};

use crate::starter::Tool;

/// How a test of the tool's whole name begins, in a rule's canonical spelling.
const TESTS_OF_TOOL: [&str; 2] = ["sets(/call/tool.text, \"", "text_eq(posted(/call/tool.text), \""];
const ARGUMENTS: &str = "/call/arg/";

/// One sentence for each tool and each argument that `rule` names, and that is not among `tools`.
pub fn misnamed(rule: &Rule, tools: &[Tool]) -> BTreeSet<String> {
    let text = rule.tree().to_string();
    let mut faults = BTreeSet::new();
    for rest in TESTS_OF_TOOL.iter().flat_map(|start| text.split(start).skip(1)) {
        let name = rest.split('"').next().unwrap_or_default();
        if !tools.iter().any(|tool| tool.name == name) {
            let advice = suggest(name, tools.iter().map(|tool| tool.name.as_str()));
            faults.insert(format!("the server has no tool {}; {advice}", quoted(name)));
        }
    }
    for rest in text.split(ARGUMENTS).skip(1) {
        let last_segment = rest.split([',', ')', ' ']).next().unwrap_or_default();
        if let Some((name, ending)) = last_segment.rsplit_once('.').filter(|_| !last_segment.contains('$'))
            && !tools.iter().any(|tool| tool.declared.can_post(name, ending))
        {
            faults
                .insert(format!("no tool has an argument for {ARGUMENTS}{last_segment}; check its name and its type"));
        }
    }
    faults
}
