//! A bound on the choices in what is left of a rule, and so on the memory that this takes.

use std::collections::BTreeSet;

use super::node::Node;
use crate::limits;

/// The most choices that a remainder can have, in a program with these `duties`.
pub fn most_choices(duties: &[Node]) -> usize {
    let mut in_choices = BTreeSet::new();
    let mut waiting: Vec<(&Node, bool)> = duties.iter().map(|node| (node, false)).collect();
    while let Some((node, is_in_choice)) = waiting.pop() {
        match node {
            Node::Constant(_) | Node::Test(_) => {}
            Node::All(parts) => waiting.extend(parts.iter().map(|part| (part, is_in_choice))),
            Node::Any(parts) => {
                let is_choice = parts.iter().filter(|part| has_duty(part)).count() > 1;
                waiting.extend(parts.iter().map(|part| (part, is_in_choice || is_choice)));
            }
            Node::Later(duty) | Node::Now(duty) => {
                if is_in_choice && in_choices.insert(*duty) {
                    waiting.push((&duties[*duty], true));
                }
            }
        }
    }
    // An `until` can stand in a choice beside the operators beneath it, which is the one more.
    let count = in_choices.len().min(limits::BRANCHING_OPERATORS + 1);
    if count < 2 {
        return 0;
    }
    // No choice includes another. By Sperner's theorem there are then no more than there are sets of half the duties.
    (0..count / 2).fold(1, |sets, taken| sets * (count - taken) / (taken + 1))
}

fn has_duty(node: &Node) -> bool {
    match node {
        Node::Constant(_) | Node::Test(_) => false,
        Node::All(parts) | Node::Any(parts) => parts.iter().any(has_duty),
        Node::Later(_) | Node::Now(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use crate::Rule;

    #[test]
    fn only_alternatives_over_time_make_choices() {
        let most = |text: &str| Rule::new("rule", text).unwrap().program().most_choices;
        assert_eq!(most("always([+A -B] always(-C))"), 0);
        assert_eq!(most("always(-A) | always(-B)"), 2);
        let pairs: Vec<String> = (0..6).map(|pair| format!("(always(-A{pair}) & always(-B{pair}))")).collect();
        assert_eq!(most(&pairs.join(" | ")), 924);
    }
}
