//! Sentences about who must sign, who may not, and in which order.

use super::pattern::{CANNOT, EACH, MAY, NEEDS, PIECE, SIGNS, whole};
use super::reader::{Approval, Reader, Reading, draft};
use crate::draft::Draft;

/// The formula that refuses two commits in a row for which `predicate` holds.
fn not_twice(predicate: &str) -> String {
    format!("[+{predicate}] [+{predicate}] false")
}

impl Reader<'_> {
    /// Reads "every move needs twelve signatures".
    pub fn quorums(&self, text: &str) -> Reading<Draft> {
        // Each form comes with the group that holds its subject, and the group that says who must sign.
        let forms = [
            (format!("(.+?) {NEEDS} (.+)"), 0, 1),
            (format!("(.+?) (?:must|has to|have to) {SIGNS} (.+)"), 1, 0),
            (format!("nobody {MAY} (.+?) without (.+)"), 0, 1),
            ("no (.+?) without (.+)".into(), 0, 1),
            ("require (.+?) (?:for|on|to) (.+)".into(), 1, 0),
            ("it takes (.+?) to (.+)".into(), 1, 0),
            ("(.+?) (?:is|are) (?:needed|required) (?:for|on|to) (.+)".into(), 1, 0),
            ("(.+?) must be (unanimous)".into(), 0, 1),
        ];
        for (pattern, what, who) in forms {
            if let Some(found) = whole(&pattern, text)
                && let Some(subject) = self.subject(found[what])
                && let Some(Approval { name, predicate }) = self.approval(found[who])?
            {
                return draft(&format!("{}_need_{name}", subject.name), subject.refuse(Some(&predicate)));
            }
        }
        Ok(None)
    }

    /// Reads "the king can veto resigning".
    pub fn vetoes(&self, text: &str) -> Reading<Draft> {
        let Some(found) = whole(
            "(.+?) (?:(?:can|may) (?:veto|block) (.+)|(?:has|gets|holds) (?:a |the )?veto(?: power)?(?: (?:over|on) (.+))?)",
            text,
        ) else {
            return Ok(None);
        };
        let Some(Approval { name, predicate }) = self.member(found[0])? else { return Ok(None) };
        let vetoed = [found[1], found[2]].into_iter().find(|what| !what.is_empty()).unwrap_or("everything");
        let Some(subject) = self.subject(vetoed) else { return Ok(None) };
        draft(&format!("{name}_vetoes_{}", subject.name), subject.refuse(Some(&predicate)))
    }

    /// Reads "the roster is locked", "no new rules" or "rook_a8 may not move".
    pub fn locks(&self, text: &str) -> Reading<Draft> {
        let fixed =
            format!("(?:(?:is|are|stays?) (?:locked|frozen|fixed)|{CANNOT} (?:change|be changed)|never changes?)");
        // In the next two patterns only one group takes part in a match, so joining the groups gives that one.
        let locked = whole(&format!("(?:lock|freeze) (.+)|(.+?) {fixed}"), text).map(|found| {
            // To lock the rules is to refuse new ones, and to lock anything else is to refuse changes to it.
            let what = found.concat();
            if whole("(?:the )?rules", &what).is_some() { what } else { format!("change {what}") }
        });
        let banned = whole(
            &format!(
                "nobody {MAY} (.+)|(?:no|never) (.+?)(?: allowed)?|(.+?) (?:is|are) (?:forbidden|not allowed|banned)|(?:we|the team) {CANNOT} (.+)"
            ),
            text,
        );
        let refused = locked.or(banned.map(|found| found.concat()));
        if let Some(subject) = refused.and_then(|what| self.subject(&what)) {
            return draft(&format!("{}_locked", subject.name), subject.refuse(None));
        }
        let Some(who) = whole(&format!("(.+?) {CANNOT} move"), text) else { return Ok(None) };
        let Some(Approval { name, .. }) = self.member(who[0])? else { return Ok(None) };
        draft(&format!("{name}_stays"), format!("always([+modifies(/moves/{name}.text)] false)"))
    }

    /// Reads "only a piece can sign its own move".
    pub fn owners(&self, text: &str) -> Reading<Draft> {
        let owner = format!(
            "(?:its|their|the) (?:own )?(?:owner|{PIECE})|the {PIECE} that (?:moves|makes it)|the moving {PIECE}"
        );
        let forms = [
            format!("{EACH}{PIECE}s? (?:must sign|signs?|owns?) (?:its|their) (?:own )?moves?"),
            format!("only {EACH}{PIECE} (?:itself )?{MAY} (?:sign|make|post|play) its (?:own )?moves?"),
            format!("only (?:{owner}) {MAY} move {EACH}{PIECE}"),
            format!("{EACH}moves? {NEEDS} (?:the signature of )?(?:{owner})(?: s signature)?"),
            format!("(?:nobody|no {PIECE}) {MAY} move (?:another|someone else s) {PIECE}"),
        ];
        if !forms.iter().any(|form| whole(form, text).is_some()) {
            return Ok(None);
        }
        let folder = &self.roster.folder;
        draft("owns_moves", format!("always([+modifies(/moves/$k.text) -signed_by({folder}/$k.id)] false)"))
    }

    /// Reads "no piece may move twice in a row" or "the king and the queen take turns".
    pub fn turns(&self, text: &str) -> Reading<Draft> {
        let again = format!(
            "(?:(?:nobody|no {PIECE}) {MAY}|(?:a|the same) {PIECE} {CANNOT}) (move|sign|commit) (?:twice|2 times) (?:in a row|running)"
        );
        if let Some(verb) = whole(&again, text) {
            if verb[0] == "move" {
                // Commits that are not moves may come between two moves, so the piece must wait for another's move.
                let own = "modifies(/moves/$k.text)";
                let any = "modifies(/moves)";
                return draft("no_move_twice", format!("always([+{own}] (-{own} until +{any} & -{own}))"));
            }
            let signed = format!("signed_by({}/$k.id)", self.roster.folder);
            return draft("no_signing_twice", format!("always({})", not_twice(&signed)));
        }
        let Some(pair) = whole("(.+?) and (.+?) (?:must )?(?:take turns|alternate)", text) else { return Ok(None) };
        let one = self.member(pair[0])?;
        let other = self.member(pair[1])?;
        let Some((one, other)) = one.zip(other) else { return Ok(None) };
        let either_signs = format!("[-{} -{}] false", one.predicate, other.predicate);
        draft(
            &format!("{}_{}_take_turns", one.name, other.name),
            format!("always({either_signs} & {} & {})", not_twice(&one.predicate), not_twice(&other.predicate)),
        )
    }
}
