//! Says in words why a rule lets a commit pass.

use std::collections::BTreeSet;

use wording::list;

use super::refusal::{MOST_FACTS, clause, shown_name};
use crate::eval::monitor::Monitor;
use crate::eval::program::{Node, Program, Test};
use crate::eval::run::Run;
use crate::eval::truth::CommitInState;

/// The facts by which a commit meets a rule.
#[derive(Default)]
struct Grounds {
    /// Tests that the commit passes.
    passed: Vec<Test>,
    /// Tests that hold of the commit, and so bring on a duty for the commits after it.
    binding: Vec<Test>,
}

/// Explains why `commit` meets the rule of `monitor`, which it must.
pub fn explain(program: &Program, monitor: &Monitor, commit: CommitInState<'_>) -> String {
    let updates = monitor.updates(program, commit);
    let commit = CommitInState { totals: monitor.totals(program, &updates), ..commit };
    let mut passed = Vec::new();
    let mut binding = Vec::new();
    for name in monitor.names_to_judge(program, commit) {
        let mut run = Run::new(program, commit, name);
        let mut grounds = Grounds::default();
        for duties in monitor.remainder(name).clauses() {
            let choices: Vec<Node> = duties.iter().map(Node::Now).collect();
            grounds.add_one_of(program, &mut run, &choices);
        }
        let in_words = |test: &Test| clause(&program.atoms[test.atom], test.wanted, commit, shown_name(name));
        passed.extend(grounds.passed.iter().map(in_words));
        binding.extend(grounds.binding.iter().map(in_words));
    }
    match (listed(passed), listed(binding)) {
        (None, None) => "it asks nothing of this commit".to_owned(),
        (Some(passed), None) => passed,
        (None, Some(binding)) => format!("{binding}, which binds later commits"),
        (Some(passed), Some(binding)) => format!("{passed}; and {binding}, which binds later commits"),
    }
}

/// The first of the different `facts`, as one phrase.
fn listed(mut facts: Vec<String>) -> Option<String> {
    let mut seen = BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.clone()));
    if facts.len() > MOST_FACTS {
        let left_out = facts.split_off(MOST_FACTS - 1);
        facts.push(format!("{} more facts hold", left_out.len()));
    }
    (!facts.is_empty()).then(|| list(facts, "and"))
}

impl Grounds {
    /// Adds what makes `node` true.
    fn add(&mut self, program: &Program, run: &mut Run<'_>, node: &Node) {
        match node {
            Node::Test(test) => self.passed.push(*test),
            Node::Now(duty) => self.add(program, run, &program.duties[*duty]),
            Node::All(parts) => parts.iter().for_each(|part| self.add(program, run, part)),
            Node::Any(parts) => self.add_one_of(program, run, parts),
            Node::Constant(_) | Node::Later(_) => {}
        }
    }

    /// Adds what makes one of `parts` true. A part that leaves no duty behind is the best reason.
    fn add_one_of(&mut self, program: &Program, run: &mut Run<'_>, parts: &[Node]) {
        let met = parts.iter().filter_map(|part| Some((part, run.after(part)?)));
        match met.min_by_key(|(_, left)| !left.is_true()) {
            // This is a box whose label the commit matches. The other parts are the ways not to match it.
            Some((Node::Later(_), _)) => {
                for part in parts {
                    if let Node::Test(test) = part {
                        self.binding.push(Test { wanted: !test.wanted, ..*test });
                    }
                }
            }
            Some((part, _)) => self.add(program, run, part),
            None => {}
        }
    }
}
