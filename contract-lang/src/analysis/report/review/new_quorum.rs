//! Whether the keys that a draft posts can act without the others.

use super::any_commit::later;
use super::reviewer::Reviewer;
use crate::State;
use crate::analysis::model::{Focus, FormerKeys};
use crate::analysis::report::analyst::some_of;
use crate::analysis::search::{Question, Target};

impl Reviewer<'_> {
    pub fn find_new_quorum(&mut self, before: &State, old_rules: usize, former_keys: FormerKeys) {
        if !before.has_keys() {
            return;
        }
        let baseline = self.after.baseline();
        let state = self.after.contract().state();
        let posted_keys = former_keys.keys().filter_map(|path| state.get(path.as_str())?.as_str());
        let mut posted: Vec<usize> = posted_keys.filter_map(|key| baseline.member_with(key)).collect();
        posted.sort_unstable();
        posted.dedup();
        let is_new = |member: &usize| !before.has_key(&baseline.members[*member].key);
        let new: Vec<usize> = posted.iter().copied().filter(is_new).collect();
        let some_were_there = new.len() < posted.len();

        let of_new_keys = Focus { members: new, ..Focus::on_all(baseline) };
        let is_found = self.find_quorum(None, of_new_keys, "without any of the present members");
        // A key may have been left in some harmless folder beforehand, so that it would not count as new.
        if !is_found && some_were_there {
            let of_posted_keys = Focus { members: posted, former_keys, ..Focus::on_all(baseline) };
            self.find_quorum(Some(old_rules), of_posted_keys, "in a new way without any other member");
        }
    }

    /// Says whether there is one among the members of `focus`.
    fn find_quorum(&mut self, refused_by_old_rules: Option<usize>, focus: Focus, how: &str) -> bool {
        if focus.members.is_empty() {
            return false;
        }
        let question = Question::new(Target::NewKeysAlone { refused_by_old_rules }, focus);
        let example = match self.after.searcher.find(&Question { keys_fixed: true, ..question }) {
            Ok(example) => example,
            Err(certainty) => {
                self.doubt(certainty);
                return false;
            }
        };
        let who = some_of(&example.party_names());
        let what = self.what_it_does(&example.shown[1]);
        let message = format!("{who} can act {how}{}: a commit that {what} passes", later(&example));
        let refused = example.there.refuses(&example.shown[0]);
        self.warn("new-quorum", &message, refused.and_then(|there| there.ends_by_accepting(&example.shown[1])));
        true
    }
}
