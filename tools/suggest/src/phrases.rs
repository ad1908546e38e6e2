//! The sentences that need no model. Each pattern must match the whole sentence, so that no word is passed over.

use regex_lite::Regex;

use crate::draft::Draft;
use crate::roster::Roster;
use crate::words::normalised;

/// Sentences that the grammar reads, to show to someone whose sentence it does not.
pub const EXAMPLES: &str = "\"every move needs twelve of the sixteen\", \"only a piece can sign its own move\", \"the roster is locked\", \
                            \"new rules need everyone\", \"no piece may move twice in a row\" or \"the king can veto resigning\"";

// These are parts of regular expressions over a normalised sentence, in which "team's" has become "team s".
const MEMBERS: &str =
    "(?:team )?(?:signatures?|signers?|pieces?|members?|agents?|keys?|votes?|approvals?|teammates?|players?|people)";
const NEEDS: &str = "(?:needs?|requires?|takes?|must (?:have|carry|get|be (?:co ?signed|signed|approved|agreed)(?: on| to)? by)|(?:is|are) (?:signed|approved) by)";
const SIGNS: &str = "(?:co ?sign|sign|approve|agree (?:to|on))";
const CANNOT: &str =
    "(?:cannot|can never|may never|may not|must not|must never|shall not|shall never|(?:is|are) not allowed to)";
const MAY: &str = "(?:can|may|shall|is allowed to)(?: ever)?";
const ROSTER: &str = "(?:the )?(?:team s )?(?:roster|team|membership|keys)";
const EACH: &str = "(?:(?:a|an|each|every|any|all|the) )?";
const PIECE: &str = "(?:piece|agent|member|player)";
/// Words which ask that something should happen, or happen in time. No rule can say that.
const PROMISE: &str =
    r"eventually|sooner or later|at some point|(?:within|after|every) \d+ (?:second|minute|hour|day|week)s?";

/// The groups of `pattern`, if it matches all of `text`. A group that took no part in the match is empty.
fn whole<'t>(pattern: &str, text: &'t str) -> Option<Vec<&'t str>> {
    let found = Regex::new(&format!("^(?:{pattern})$")).ok()?.captures(text)?;
    Some(found.iter().skip(1).map(|group| group.map_or("", |group| group.as_str())).collect())
}

/// The kind of commit that a sentence is about.
struct Subject {
    /// What it is called in a rule's name.
    name: String,
    /// Literals, such as `+RESIGN`. A commit is of this kind if any of them holds. An empty one holds for every commit.
    triggers: Vec<String>,
}

/// Who must sign.
struct Approval {
    /// What they are called in a rule's name.
    name: String,
    /// The predicate that holds when they have signed.
    predicate: String,
}

/// `Ok(None)` means that the words were not understood. `Err` means that they were, and ask for something impossible.
type Reading<T> = Result<Option<T>, String>;

/// Reads the parts of one sentence.
struct Reader<'a> {
    roster: &'a Roster,
    /// The sentence as it was typed, for the letter case of action names.
    sentence: &'a str,
}

/// The rule that `sentence` states, if it is one of the common ones.
pub fn read(sentence: &str, roster: &Roster) -> Reading<Draft> {
    let text = normalised(sentence);
    let text = text.trim_start_matches("from now on ").trim_start_matches("always ");
    if whole(&format!(r".*\b({PROMISE})\b.*"), text).is_some() {
        return Err(
            "a rule can only refuse commits: it cannot make one happen, and it sees no clock. Say what must not happen"
                .into(),
        );
    }
    let reader = Reader { roster, sentence };
    for reading in [Reader::turns, Reader::owners, Reader::locks, Reader::vetoes, Reader::quorums] {
        if let Some(draft) = reading(&reader, text)? {
            return Ok(Some(draft));
        }
    }
    Ok(None)
}

/// The reading of a sentence that has been understood. `name` is cut down to what a rule's name may hold.
fn draft(name: &str, formula: String) -> Reading<Draft> {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').to_lowercase();
    Ok(Some(Draft { name, formula }))
}

fn number(digits: &str) -> Result<usize, String> {
    let number: u32 = digits.parse().map_err(|_| format!("{digits} is too large a number"))?;
    Ok(number as usize)
}

/// The formula that refuses two commits in a row for which `predicate` holds.
fn not_twice(predicate: &str) -> String {
    format!("[+{predicate}] [+{predicate}] false")
}

impl Subject {
    /// The formula that refuses these commits: all of them, or those for which the predicate `unless` does not hold.
    fn refuse(&self, unless: Option<&str>) -> String {
        let mut refusals = Vec::new();
        for trigger in &self.triggers {
            let label = match unless {
                Some(predicate) => format!("{trigger} -{predicate}"),
                None => trigger.clone(),
            };
            refusals.push(format!("[{}] false", label.trim()));
        }
        format!("always({})", refusals.join(" & "))
    }
}

impl Reader<'_> {
    /// Reads "every move", "resigning", "changing /notes" or "SHIP".
    fn subject(&self, text: &str) -> Option<Subject> {
        let changed = |path: &str| vec![format!("+modifies({path})")];
        let actions = |names: &[&str]| names.iter().map(|name| format!("+{name}")).collect();
        // Each row has a name, the words for it, and its triggers.
        let table: [(&str, String, Vec<String>); 7] = [
            ("moves", "moves?|moving|make a move".into(), changed("/moves")),
            ("commits", "commits?|actions?|decisions?|everything|anything".into(), vec![String::new()]),
            (
                "rules",
                format!("(?:(?:add|adding|post|posting|make|making) {EACH})?(?:new |more )?rules?|rule changes?"),
                actions(&["RULE"]),
            ),
            (
                "roster",
                format!("(?:chang(?:e|es|ing)|modify|modifying)(?: to| of)? {ROSTER}|{ROSTER} changes?"),
                changed(self.roster.top()),
            ),
            ("resigning", "resign|resigning|resignations?".into(), actions(&["RESIGN"])),
            ("draws", "draws?".into(), actions(&["OFFER_DRAW", "ACCEPT_DRAW", "CLAIM_DRAW"])),
            ("takebacks", "take ?backs?".into(), actions(&["OFFER_TAKEBACK", "ACCEPT_TAKEBACK"])),
        ];
        for (name, pattern, triggers) in table {
            if whole(&format!("(?:to )?{EACH}(?:{pattern})"), text).is_some() {
                return Some(Subject { name: name.into(), triggers });
            }
        }
        if let Some(path) = whole(&format!(r"{EACH}(?:chang(?:e|es|ing)|modify|modifying)(?: to| of)? (/\S*)"), text) {
            return Some(Subject { name: path[0].into(), triggers: changed(path[0]) });
        }
        let word = whole(&format!("{EACH}(?:action )?([a-z][a-z0-9_]+)"), text)?[0].to_uppercase();
        // Capitals mark a word as the name of an action, unless the whole sentence is in capitals.
        let is_action = self.sentence.contains(&word) && self.sentence.contains(char::is_lowercase);
        is_action.then(|| Subject { triggers: actions(&[&word]), name: word })
    }

    /// Reads "the king" or "pawn_h7".
    fn member(&self, text: &str) -> Reading<Approval> {
        let Some(name) = whole(r"(?:the )?([a-z0-9_]+)", text) else { return Ok(None) };
        let path = self.roster.find(name[0])?;
        Ok(path.map(|path| Approval { name: path.stem().to_owned(), predicate: format!("signed_by({path})") }))
    }

    /// Checks the size that a sentence gives the team, as in "12 of the 16". `stated` is empty if it gives none.
    fn check_team_size(&self, stated: &str) -> Result<(), String> {
        let Roster { folder, size, .. } = self.roster;
        match stated.parse::<usize>() {
            Ok(total) if total != *size => Err(format!(
                "the sentence counts {total} members, and {folder} has {size}; give the right roster, or change the number"
            )),
            _ => Ok(()),
        }
    }

    /// The approval of any `needed` members of the team.
    fn threshold(&self, needed: usize, stated_size: &str) -> Reading<Approval> {
        self.check_team_size(stated_size)?;
        let predicate = format!("threshold(\"{needed}\", {})", self.roster.folder);
        Ok(Some(Approval { name: needed.to_string(), predicate }))
    }

    /// Reads "12 of the 16", "a majority", "two thirds", "everyone" or "the queen's signature".
    fn approval(&self, text: &str) -> Reading<Approval> {
        let size = self.roster.size;
        let text = whole("(?:the )?(?:signatures?|approval|consent|agreement|support) (?:of|from) (.+)", text)
            .map_or(text, |of| of[0]);
        // Its one group is the size of the team, if the sentence gives that.
        let of_team = format!(
            r"(?: (?:out )?of (?:the |our |all )?(?:(\d+)|team|us|{MEMBERS}))?(?: {MEMBERS})?(?: (?:to sign|to agree|from the team|of the team))?"
        );
        if let Some(found) = whole(&format!(r"(at least |more than |any )?(\d+){of_team}"), text) {
            let count = number(found[1])?;
            let needed = if found[0] == "more than " { count + 1 } else { count };
            return self.threshold(needed, found[2]);
        }
        if let Some(found) =
            whole(&format!("(?:a |the )?(?:(?:simple )?majority|more than half)(?: vote)?{of_team}"), text)
        {
            return self.threshold(size / 2 + 1, found[0]);
        }
        if let Some(found) = whole(
            &format!(r"(?:at least )?(?:a )?(?:half|(\d+) (thirds?|quarters?|percent))(?: majority)?{of_team}"),
            text,
        ) {
            let (numerator, denominator) = match found[1] {
                "third" | "thirds" => (number(found[0])?, 3),
                "quarter" | "quarters" => (number(found[0])?, 4),
                "percent" => (number(found[0])?, 100),
                _ => (1, 2),
            };
            return self.threshold((size * numerator).div_ceil(denominator), found[2]);
        }
        let everyone = format!(
            r"(?:everyone|everybody)(?: s signature)?|(?:all|every)(?: of)?(?: the)?(?: (\d+))?(?: {MEMBERS})?|the (?:whole|entire) team|unanimity|(?:a )?unanimous(?: vote| consent| approval| agreement)?"
        );
        if let Some(found) = whole(&everyone, text) {
            self.check_team_size(found[0])?;
            return Ok(Some(Approval { name: "all".into(), predicate: format!("all_signed({})", self.roster.folder) }));
        }
        self.member(whole("(.+) s (?:signature|approval|consent)", text).map_or(text, |whose| whose[0]))
    }

    /// Reads "every move needs twelve signatures".
    fn quorums(&self, text: &str) -> Reading<Draft> {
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
    fn vetoes(&self, text: &str) -> Reading<Draft> {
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
    fn locks(&self, text: &str) -> Reading<Draft> {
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
    fn owners(&self, text: &str) -> Reading<Draft> {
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
    fn turns(&self, text: &str) -> Reading<Draft> {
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
