//! The sentences that need no model. Each pattern must match the whole sentence, so that no word is passed over.

use regex_lite::Regex;

use crate::{Draft, Roster, numbers};

pub const EXAMPLES: &str = "\"every move needs twelve of the sixteen\", \"only a piece can sign its own move\", \"the roster is locked\", \
                            \"new rules need everyone\", \"no piece may move twice in a row\" or \"the king can veto resigning\"";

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

/// The sentence in lower case, with numbers in digits, and with spaces for its punctuation.
pub fn normalised(sentence: &str) -> String {
    let spelled = sentence.replace('’', "'").replace('%', " percent");
    let words = spelled.split_whitespace().flat_map(|word| {
        let word = word.trim_matches(|c: char| ".,;:!\"“”`()".contains(c));
        let plain = word.to_lowercase().replace("can't", "cannot").replace(['\'', '-'], " ");
        if word.starts_with('/') {
            vec![word.to_owned()]
        } else {
            plain.split_whitespace().map(str::to_owned).collect()
        }
    });
    let words: Vec<String> = words.collect();
    let text = format!(" {} ", words.join(" ")).replace(" no one ", " nobody ").replace(" can not ", " cannot ");
    numbers::in_digits(&text.split_whitespace().collect::<Vec<_>>()).join(" ")
}

/// The groups of `pattern`, if it matches all of `text`. One that did not take part is empty.
fn whole<'t>(pattern: &str, text: &'t str) -> Option<Vec<&'t str>> {
    let found = Regex::new(&format!("^(?:{pattern})$")).ok()?.captures(text)?;
    Some(found.iter().skip(1).map(|group| group.map_or("", |group| group.as_str())).collect())
}

/// A kind of commit: its name in a rule's name, and the literals any one of which makes a commit of that kind.
struct Subject {
    name: String,
    triggers: Vec<String>,
}

/// Who must sign: the name, and the predicate.
type Signers = (String, String);
/// `Ok(None)` is "not understood"; `Err` is "understood, and it cannot be".
type Reading<T> = Result<Option<T>, String>;

struct Reader<'a> {
    roster: &'a Roster,
    /// As it was typed, for the letter case of action names.
    sentence: &'a str,
}

/// The rule that `sentence` states, if it is one of the common ones.
pub fn read(sentence: &str, roster: &Roster) -> Reading<Draft> {
    let text = normalised(sentence);
    let text = text.trim_start_matches("from now on ").trim_start_matches("always ");
    if whole(r".*\b(eventually|sooner or later|at some point|(?:within|after|every) \d+ (?:second|minute|hour|day|week)s?)\b.*", text).is_some() {
        return Err("a rule can only refuse commits: it cannot make one happen, and it sees no clock. Say what must not happen".into());
    }
    let reader = Reader { roster, sentence };
    let readings = [Reader::turns, Reader::owners, Reader::locks, Reader::vetoes, Reader::quorums];
    readings.into_iter().find_map(|reading| reading(&reader, text).transpose()).transpose()
}

fn draft(name: &str, formula: String) -> Reading<Draft> {
    Ok(Some(Draft {
        name: name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').to_lowercase(),
        formula,
    }))
}

impl Subject {
    /// Refuses these commits: all of them, or those for which `unless` does not hold.
    fn refuse(&self, unless: Option<&str>) -> String {
        let label =
            |trigger: &String| [trigger.clone(), unless.map(|met| format!("-{met}")).unwrap_or_default()].join(" ");
        format!(
            "always({})",
            self.triggers
                .iter()
                .map(|trigger| format!("[{}] false", label(trigger).trim()))
                .collect::<Vec<_>>()
                .join(" & ")
        )
    }
}

impl Reader<'_> {
    fn subject(&self, text: &str) -> Option<Subject> {
        let changed = |path: &str| vec![format!("+modifies({path})")];
        let actions = |names: &[&str]| names.iter().map(|name| format!("+{name}")).collect();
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
        if let Some((name, _, triggers)) =
            table.into_iter().find(|(_, pattern, _)| whole(&format!("(?:to )?{EACH}(?:{pattern})"), text).is_some())
        {
            return Some(Subject { name: name.into(), triggers });
        }
        if let Some(path) = whole(&format!(r"{EACH}(?:chang(?:e|es|ing)|modify|modifying)(?: to| of)? (/\S*)"), text) {
            return Some(Subject { name: path[0].into(), triggers: changed(path[0]) });
        }
        let word = whole(&format!("{EACH}(?:action )?([a-z][a-z0-9_]+)"), text)?[0].to_uppercase();
        let shouted = self.sentence.contains(&word) && self.sentence.contains(char::is_lowercase);
        shouted.then(|| Subject { triggers: actions(&[&word]), name: word })
    }

    fn member(&self, text: &str) -> Reading<Signers> {
        let Some(name) = whole(r"(?:the )?([a-z0-9_]+)", text) else { return Ok(None) };
        Ok(self.roster.find(name[0])?.map(|path| (path.stem().to_owned(), format!("signed_by({path})"))))
    }

    fn signers(&self, text: &str) -> Reading<Signers> {
        let (folder, size) = (&self.roster.folder, self.roster.size);
        let text = whole("(?:the )?(?:signatures?|approval|consent|agreement|support) (?:of|from) (.+)", text)
            .map_or(text, |of| of[0]);
        let of_team = format!(
            r"(?: (?:out )?of (?:the |our |all )?(?:(\d+)|team|us|{MEMBERS}))?(?: {MEMBERS})?(?: (?:to sign|to agree|from the team|of the team))?"
        );
        let threshold = |needed: usize, total: &str| match total.parse::<usize>() {
            Ok(total) if total != size => Err(format!(
                "the sentence counts {total} members, and {folder} has {size}; give the right roster, or change the number"
            )),
            _ => Ok(Some((needed.to_string(), format!("threshold(\"{needed}\", {folder})")))),
        };
        let number = |digits: &str| {
            digits.parse::<u32>().map(|number| number as usize).map_err(|_| format!("{digits} is too large a number"))
        };
        if let Some(found) = whole(&format!(r"(at least |more than |any )?(\d+){of_team}"), text) {
            return threshold(number(found[1])? + usize::from(found[0] == "more than "), found[2]);
        }
        if let Some(found) =
            whole(&format!("(?:a |the )?(?:(?:simple )?majority|more than half)(?: vote)?{of_team}"), text)
        {
            return threshold(size / 2 + 1, found[0]);
        }
        if let Some(found) = whole(
            &format!(r"(?:at least )?(?:a )?(?:half|(\d+) (thirds?|quarters?|percent))(?: majority)?{of_team}"),
            text,
        ) {
            let parts = [("third", 3), ("quarter", 4), ("percent", 100)]
                .into_iter()
                .find(|(word, _)| found[1].starts_with(word));
            return threshold(
                parts.map_or(Ok(size.div_ceil(2)), |(_, parts)| {
                    number(found[0]).map(|share| (size * share).div_ceil(parts))
                })?,
                found[2],
            );
        }
        let everyone = format!(
            r"(?:everyone|everybody)(?: s signature)?|(?:all|every)(?: of)?(?: the)?(?: (\d+))?(?: {MEMBERS})?|the (?:whole|entire) team|unanimity|(?:a )?unanimous(?: vote| consent| approval| agreement)?"
        );
        if let Some(found) = whole(&everyone, text) {
            return threshold(size, found[0]).map(|_| Some(("all".into(), format!("all_signed({folder})"))));
        }
        self.member(whole("(.+) s (?:signature|approval|consent)", text).map_or(text, |whose| whose[0]))
    }

    fn quorums(&self, text: &str) -> Reading<Draft> {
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
                && let Some((name, met)) = self.signers(found[who])?
            {
                return draft(&format!("{}_need_{name}", subject.name), subject.refuse(Some(&met)));
            }
        }
        Ok(None)
    }

    fn vetoes(&self, text: &str) -> Reading<Draft> {
        let Some(found) = whole(
            "(.+?) (?:(?:can|may) (?:veto|block) (.+)|(?:has|gets|holds) (?:a |the )?veto(?: power)?(?: (?:over|on) (.+))?)",
            text,
        ) else {
            return Ok(None);
        };
        let subject = self
            .subject([found[1], found[2], "everything"].into_iter().find(|what| !what.is_empty()).unwrap_or_default());
        let Some((subject, (name, signed))) = subject.zip(self.member(found[0])?) else { return Ok(None) };
        draft(&format!("{name}_vetoes_{}", subject.name), subject.refuse(Some(&signed)))
    }

    fn locks(&self, text: &str) -> Reading<Draft> {
        let fixed =
            format!("(?:(?:is|are|stays?) (?:locked|frozen|fixed)|{CANNOT} (?:change|be changed)|never changes?)");
        let locked = whole(&format!("(?:lock|freeze) (.+)|(.+?) {fixed}"), text).map(|found| {
            match [found[0], found[1]].concat() {
                rules if whole("(?:the )?rules", &rules).is_some() => rules,
                other => format!("change {other}"),
            }
        });
        let banned = whole(
            &format!(
                "nobody {MAY} (.+)|(?:no|never) (.+?)(?: allowed)?|(.+?) (?:is|are) (?:forbidden|not allowed|banned)|(?:we|the team) {CANNOT} (.+)"
            ),
            text,
        );
        if let Some(subject) = locked.or(banned.map(|found| found.concat())).and_then(|what| self.subject(&what)) {
            return draft(&format!("{}_locked", subject.name), subject.refuse(None));
        }
        let Some(who) = whole(&format!("(.+?) {CANNOT} move"), text) else { return Ok(None) };
        self.member(who[0])?.map_or(Ok(None), |(name, _)| {
            draft(&format!("{name}_stays"), format!("always([+modifies(/moves/{name}.text)] false)"))
        })
    }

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
        match forms.iter().any(|form| whole(form, text).is_some()) {
            true => draft(
                "owns_moves",
                format!("always([+modifies(/moves/$k.text) -signed_by({}/$k.id)] false)", self.roster.folder),
            ),
            false => Ok(None),
        }
    }

    fn turns(&self, text: &str) -> Reading<Draft> {
        let twice = |literal: &str| format!("[+{literal}] [+{literal}] false");
        let again = format!(
            "(?:(?:nobody|no {PIECE}) {MAY}|(?:a|the same) {PIECE} {CANNOT}) (move|sign|commit) (?:twice|2 times) (?:in a row|running)"
        );
        match whole(&again, text).as_deref() {
            // A remark between two moves does not make them any less in a row.
            Some(["move"]) => {
                let (own, others) = ("modifies(/moves/$k.text)", "modifies(/moves)");
                return draft("no_move_twice", format!("always([+{own}] (-{own} until +{others} & -{own}))"));
            }
            Some(_) => {
                return draft(
                    "no_signing_twice",
                    format!("always({})", twice(&format!("signed_by({}/$k.id)", self.roster.folder))),
                );
            }
            None => {}
        }
        let Some(pair) = whole("(.+?) and (.+?) (?:must )?(?:take turns|alternate)", text) else { return Ok(None) };
        let Some(((one, first), (other, second))) = self.member(pair[0])?.zip(self.member(pair[1])?) else {
            return Ok(None);
        };
        draft(
            &format!("{one}_{other}_take_turns"),
            format!("always([-{first} -{second}] false & {} & {})", twice(&first), twice(&second)),
        )
    }
}
