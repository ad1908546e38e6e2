//! The stored values on which the verdict on a commit can depend. A signer should see them beside the commit.

use std::collections::BTreeSet;

use super::{Contract, Running};
use crate::eval::monitor::UNSEEN;
use crate::eval::program::{Node, Program};
use crate::eval::truth::CommitInState;
use crate::syntax::Atom;
use crate::syntax::atom::Input;
use crate::{Change, Pattern, Signers};

impl Contract {
    /// The first `most` paths whose stored values the rules may read when they judge `change`. A path need
    /// not have a value. Those parts of a rule are left out that the commit's own actions make irrelevant.
    ///
    /// The paths that matter with the present `signers` come first, and then those that another signer would bring in.
    pub fn paths_read(&self, change: &Change, signers: &Signers, most: usize) -> Vec<String> {
        let present = self.paths_read_with(change, signers, most);
        let possible = self.paths_read_with(change, &Signers::new(), most);
        present.iter().chain(possible.difference(&present)).take(most).cloned().collect()
    }

    /// With no `signers`, anyone may sign.
    fn paths_read_with(&self, change: &Change, signers: &Signers, most: usize) -> BTreeSet<String> {
        let commit = CommitInState::new(&self.state, change, signers, self.time);
        let mut paths = BTreeSet::new();
        for Running { rule, monitor } in &self.rules {
            let program = rule.program();
            if program.atoms.iter().all(|atom| stored_patterns(atom).is_empty()) {
                continue;
            }
            let names: BTreeSet<&str> = program.naming.visits(commit).chain([UNSEEN]).collect();
            for name in names {
                let mut walk = Walk { program, commit, name, outcomes: vec![None; program.duties.len()] };
                let duties = monitor.remainder(name).clauses().flat_map(|clause| clause.iter());
                let atoms: BTreeSet<usize> =
                    duties.flat_map(|duty| walk.open_atoms(&Node::Now(duty)).unwrap_or_default()).collect();
                for pattern in atoms.into_iter().flat_map(|atom| stored_patterns(&program.atoms[atom])) {
                    paths.extend(self.paths_at(pattern, name).take(most));
                }
            }
            while paths.len() > most {
                paths.pop_last();
            }
        }
        paths
    }

    /// What `pattern` stands for with `name`. For a name that the commit does not touch, that is any stored path.
    fn paths_at<'a>(&'a self, pattern: &'a Pattern, name: &'a str) -> Box<dyn Iterator<Item = String> + 'a> {
        if name != UNSEEN || !pattern.has_variable() {
            return Box::new([pattern.resolve(name).into_owned()].into_iter().filter(|_| pattern.kind().is_some()));
        }
        let matches =
            |path: &&crate::Path| pattern.name_in(path).is_some_and(|name| pattern.resolve(name) == path.as_str());
        Box::new(self.state.paths_under(pattern.root()).filter(matches).map(ToString::to_string))
    }
}

fn stored_patterns(atom: &Atom) -> Vec<&Pattern> {
    let inputs = atom.with_conditions().flat_map(Atom::inputs);
    inputs.filter_map(|input| if let Input::Stored(pattern) = input { Some(pattern) } else { None }).collect()
}

/// The atoms on which a part of a rule still depends, or the truth that it has whatever they are.
type Outcome = Result<BTreeSet<usize>, bool>;

/// One rule against one commit and one name, with only the commit's actions known.
struct Walk<'a> {
    program: &'a Program,
    commit: CommitInState<'a>,
    name: &'a str,
    /// For each duty, once it has been worked out.
    outcomes: Vec<Option<Outcome>>,
}

impl Walk<'_> {
    fn open_atoms(&mut self, node: &Node) -> Outcome {
        let program = self.program;
        match node {
            Node::Constant(truth) => Err(*truth),
            Node::Later(_) => Ok(BTreeSet::new()),
            Node::Test(test) if self.is_known(&program.atoms[test.atom]) => {
                Err(program.atoms[test.atom].holds(self.commit, self.name) == test.wanted)
            }
            Node::Test(test) => Ok([test.atom].into()),
            Node::All(parts) => self.of_parts(parts, false),
            Node::Any(parts) => self.of_parts(parts, true),
            Node::Now(duty) => {
                let outcome = self.outcomes[*duty].take().unwrap_or_else(|| self.open_atoms(&program.duties[*duty]));
                self.outcomes[*duty].insert(outcome).clone()
            }
        }
    }

    /// The outcome of `parts`, of which one that is `decisive` settles the whole.
    fn of_parts(&mut self, parts: &[Node], decisive: bool) -> Outcome {
        let mut outcome = Err(!decisive);
        for part in parts {
            match self.open_atoms(part) {
                Err(truth) if truth == decisive => return Err(decisive),
                Err(_) => {}
                Ok(atoms) => outcome = Ok(&outcome.unwrap_or_default() | &atoms),
            }
        }
        outcome
    }

    /// Whether the commit settles `atom`. More may sign, so a signature counts only for tying the commit to a name.
    fn is_known(&self, atom: &Atom) -> bool {
        let is_known = |input: Input<'_>| match input {
            Input::Posted(_) | Input::Written(_) => true,
            Input::Signed(pattern) => pattern.has_variable() && !self.commit.signers.is_empty(),
            Input::Stored(_) | Input::Tally(_) => false,
        };
        !matches!(atom, Atom::Before(_) | Atom::After(_)) && atom.inputs().into_iter().all(is_known)
    }
}
