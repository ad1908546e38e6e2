//! The rules with which a new gate starts, and their test file.

use std::fmt::Write;

use crate::declared::Declared;

/// The most tools that get a line of their own.
const LISTED_TOOLS: usize = 100;

/// What the first rules need to know of one tool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// Its arguments.
    pub declared: Declared,
    /// Whether its server says that it changes nothing.
    pub is_read_only: bool,
}

impl Tool {
    /// Whether its name can stand in a rule file. A server chooses the name, and must not be able to write rules.
    fn has_plain_name(&self) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:".contains(&byte);
        (1..=128).contains(&self.name.len()) && self.name.bytes().all(is_plain)
    }

    /// The literal that holds for a call of it.
    fn literal(&self) -> String {
        format!("sets(/call/tool.text, \"{}\")", self.name)
    }
}

/// The path of the key with which a gate signs.
pub const AGENT: &str = "/agents/agent.id";
/// The path of the key with which the person approves.
pub const PERSON: &str = "/people/person.id";

/// The test file for [`rules`].
pub const TESTS: &str = r#"# The scenarios that `contract check` runs on the rules beside this file.

[members]
"/agents" = ["agent"]
"/people" = ["person"]

[[scenario]]
name = "the agent cannot remove the person"

[[scenario.commit]]
action = ["CALL"]
delete = ["/people/person.id"]
signed = ["agent"]
expect = "refused"
"#;

const HEAD: &str = "\
// The rules of a gate. Each call of a tool is a commit with the action CALL and the tool's name at /call/tool.text.
// The agent's key is under /agents, and yours is under /people.
//
// A line that starts with //> is an example. Remove those three characters to use it.
// A contract's rules are for ever, so after a change here, run `referee gate init` again. It starts a new log.

// Every call needs your signature, but for the tools that are named here.
calls_need_a_person: always([
  +CALL -any_signed(/people)
";

const FOOT: &str = "
// Only the gate makes calls, so a call that it has declined cannot be sent again.
calls_need_an_agent: always([+CALL -any_signed(/agents)] false)

// Nothing but calls can be done in this log, so no key and no rule can ever change in it.
only_calls: always([-CALL] false & [-modifies_only(/call)] false & [+RULE] false)
";

/// A rule file under which every call needs the person, with examples that fit `tools`.
pub fn rules(tools: &[Tool]) -> String {
    let tools: Vec<&Tool> = tools.iter().filter(|tool| tool.has_plain_name()).take(LISTED_TOOLS).collect();
    let (reading, changing): (Vec<&Tool>, Vec<&Tool>) = tools.iter().partition(|tool| tool.is_read_only);
    let mut text = HEAD.to_owned();
    for (heading, group) in
        [("The server says that these only read:", &reading), ("These may change things:", &changing)]
    {
        if !group.is_empty() {
            let _ = writeln!(text, "  // {heading}");
        }
        for tool in group {
            let _ = writeln!(text, "  //> -{}", tool.literal());
        }
    }
    text.push_str("] false)\n");
    text.push_str(&examples(if changing.is_empty() { &reading } else { &changing }));
    text + FOOT
}

/// Limits on the tools that run without the person. Each is written for the first of `tools` that it fits.
fn examples(tools: &[&Tool]) -> String {
    let first_with = |types: &'static [&str]| {
        tools.iter().find_map(|tool| Some((tool.literal(), &tool.name, tool.declared.of_type(types).next()?)))
    };
    let mut text = "
// Without you, at most 200 calls a day.
//> calls_a_day: always([+CALL -any_signed(/people) -num_lte(count([+CALL -any_signed(/people)], 24h), 200)] false)
"
    .to_owned();
    if let Some((is_tool, tool, argument)) = first_with(&["integer", "number"]) {
        let path = format!("/call/arg/{argument}.num");
        let _ = write!(
            text,
            "
// Without you, the {argument} of {tool} is a whole number from 1 to 100, and at most 500 a day in all.
// Keep both rules: a sum counts a missing or fractional number as 0, and a negative one makes room.
//> each_amount: always([+{is_tool} -any_signed(/people)
//>   -amount_in_range(posted({path}), 1, 100)] false)
//> amount_a_day: always([+{is_tool} -any_signed(/people)
//>   -num_lte(sum([+{is_tool} -any_signed(/people)] {path}, 24h), 500)] false)
"
        );
    }
    if let Some((is_tool, tool, argument)) = first_with(&["string"]) {
        let _ = write!(
            text,
            "
// Without you, the {argument} of {tool} must be exactly this text. Say what is allowed, and never what is
// forbidden: an argument that is left out, or is too large to be shown, fails every test.
//> known_text: always([+{is_tool} -any_signed(/people)
//>   -text_eq(posted(/call/arg/{argument}.text), \"an allowed value\")] false)
"
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use contract_lang::analysis::Options;
    use contract_lang::{Check, Severity, Source};
    use serde_json::json;

    use super::*;

    #[test]
    fn the_rules_pass_their_check_with_and_without_the_examples() {
        let schema = json!({"properties": {"amount": {"type": "integer"}, "to": {"type": "string"}, "a\nb": {"type": "string"}}});
        let declared = Declared::of_schema(schema.as_object().unwrap());
        let tool = |name: &str, is_read_only| Tool { name: name.into(), declared: declared.clone(), is_read_only };
        let plain = rules(&[tool("x\")\n -CALL //", true), tool("balance", true), tool("pay", false)]);
        let with_examples: Vec<&str> = plain.lines().map(|line| line.trim().trim_start_matches("//>")).collect();
        for (text, count) in [(plain.clone(), 3), (with_examples.join("\n"), 7), (rules(&[]), 3)] {
            let check =
                Check::run(Source::new("rules", &text), Some(&Source::new("tests", TESTS)), None, &Options::default());
            assert_eq!(check.count(Severity::Error) + check.count(Severity::Warning), 0, "{:#}", check.to_json());
            assert_eq!(check.rules, count);
        }
        assert!(plain.contains("the amount of pay") && !plain.contains("-CALL //"));
    }
}
