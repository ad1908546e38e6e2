//! The grammar of formulas, from the loosest operator to the tightest.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{map, not, opt};
use nom::multi::{many0, separated_list1};
use nom::sequence::preceded;

use super::token::{Dialect, NoParse, Parsed, Text, fail, mismatch, skip, symbol};
use super::validate::{prohibition, unenforceable};
use super::{Atom, Formula, Kind, Literal};
use crate::{Diagnostic, Span, limits};
use wording::printable;

const ARROWS: &[&str] = &["->", "→", "–>"];
const MINUSES: &[&str] = &["-", "–", "−", "—"];

/// A formula, and how many levels it has. Brackets leave no node, but count as a level.
struct Tree {
    formula: Formula<Atom>,
    height: usize,
}

/// Parses the formula of a commit.
pub fn parse_formula(all: &str) -> Result<Formula<Atom>, Diagnostic> {
    let text = Text { all, dialect: Dialect::Commit, in_tally: false };
    let (rest, formula) = text.finish(all, text.formula(all))?;
    if skip(rest).is_empty() { Ok(formula) } else { Err(text.leftover(rest)) }
}

/// Parses a label that stands alone, with or without its brackets, as the formula `[label] true`.
#[cfg(feature = "analysis")]
pub fn parse_label(all: &str) -> Result<Formula<Atom>, Diagnostic> {
    let text = Text { all, dialect: Dialect::File, in_tally: false };
    let parsed = match symbol("[")(all) {
        Ok((inside, _)) => text.label(inside, "]"),
        Err(_) => many0(|input| text.literal(input)).parse(all),
    };
    let (rest, label) = text.finish(all, parsed)?;
    let help = "write one label, like `[+PAY -any_signed(/people)]`; for an \"or\", make two claims";
    if label.is_empty() {
        return Err(text.unexpected(all, "a label with a predicate in it").with_help(help));
    }
    if !skip(rest).is_empty() {
        return Err(text.unexpected(rest, "the end of the label").with_help(help));
    }
    let span = text.span(all, rest);
    Ok(Formula { kind: Kind::Box(label, Box::new(Formula { kind: Kind::Constant(true), span })), span })
}

fn too_deep<T>(span: Span) -> Result<T, nom::Err<NoParse>> {
    let message = format!("the rule is nested more than {} levels deep", limits::DEPTH);
    fail(Diagnostic::error("limit", span, message).with_help("remove brackets, or split it into several rules"))
}

/// Makes a node of the tree, unless that would nest too deeply.
fn tree(kind: Kind<Atom>, span: Span, height: usize) -> Result<Tree, nom::Err<NoParse>> {
    if height > limits::DEPTH { too_deep(span) } else { Ok(Tree { formula: Formula { kind, span }, height }) }
}

fn implies(left: Formula<Atom>, right: Formula<Atom>) -> Kind<Atom> {
    Kind::Implies(Box::new(left), Box::new(right))
}

/// `always(φ) until ψ` is another way to write `φ until ψ`, so one `always` is dropped from the left side.
fn until(left: Formula<Atom>, right: Formula<Atom>) -> Kind<Atom> {
    let left = if let Kind::Always(body) = left.kind { body } else { Box::new(left) };
    Kind::Until(left, Box::new(right))
}

// Each `depth` is the number of levels that are known to lie above. It only keeps the recursion from overflowing the
// stack. The exact count is known once the operands have been read, and `tree` checks that.
impl<'a> Text<'a> {
    pub fn formula(&self, input: &'a str) -> Parsed<'a, Formula<Atom>> {
        self.implication(input, 0).map(|(rest, tree)| (rest, tree.formula))
    }

    /// The error for text at `rest` that follows a whole formula.
    pub fn leftover(&self, rest: &'a str) -> Diagnostic {
        let help = if skip(rest).starts_with([')', ']']) {
            "this bracket closes nothing; remove it"
        } else {
            "join the parts with `&`, `|`, `->` or `until`"
        };
        self.unexpected(rest, "an operator or the end of the rule").with_help(help)
    }

    fn implication(&self, input: &'a str, depth: usize) -> Parsed<'a, Tree> {
        let (rest, left) = self.until(input, depth)?;
        let arrow = |input| self.arrow(input);
        let (rest, right) = opt(preceded(arrow, |input| self.implication(input, depth + 1))).parse(rest)?;
        Ok((rest, self.pair(self.span(input, rest), left, right, implies)?))
    }

    fn arrow(&self, input: &'a str) -> Parsed<'a, &'a str> {
        alt((self.symbol_like(ARROWS), self.keyword("implies"))).parse(input)
    }

    /// The error for `[label] implies p`, whose arrow lies between `before` and `after`.
    fn arrow_after_box(&self, label: &[Literal<Atom>], before: &'a str, after: &'a str) -> Diagnostic {
        let and = alt((symbol("&"), self.keyword("and")));
        let demands = separated_list1(and, |input| self.literal(input)).parse(after);
        // Anything that goes on after the literals would make the suggestion say less than the author did.
        let is_all = |rest: &'a str| alt((symbol("|"), self.keyword("or"), self.keyword("until"))).parse(rest).is_err();
        let help = match demands {
            Ok((rest, demands)) if is_all(rest) && self.arrow(rest).is_err() => {
                let form = prohibition(label, &demands, Span::default()).to_string();
                format!("to demand that of the same commit, write `{}` in its place", printable(&form))
            }
            _ => {
                "write `+A -> φ` to demand φ from the commit that has A, or `[+A] φ` to demand it from the next".into()
            }
        };
        Diagnostic::error("syntax", self.span(before, after), "a box is not a condition, so no arrow can follow it")
            .with_help(help)
    }

    fn until(&self, input: &'a str, depth: usize) -> Parsed<'a, Tree> {
        let conjunction = |input| self.chain(input, "&", "and", Kind::And, |input| self.prefixed(input, depth));
        let (rest, left) = self.chain(input, "|", "or", Kind::Or, conjunction)?;
        let (rest, right) = opt(preceded(self.keyword("until"), |input| self.until(input, depth + 1))).parse(rest)?;
        Ok((rest, self.pair(self.span(input, rest), left, right, until)?))
    }

    /// Joins `left` and `right`. With no `right` there was no operator, and `left` is the whole.
    fn pair(
        &self,
        span: Span,
        left: Tree,
        right: Option<Tree>,
        join: fn(Formula<Atom>, Formula<Atom>) -> Kind<Atom>,
    ) -> Result<Tree, nom::Err<NoParse>> {
        match right {
            Some(right) => tree(join(left.formula, right.formula), span, left.height.max(right.height) + 1),
            None => Ok(left),
        }
    }

    /// One or more operands, with an operator between them that is spelled `sign` or `keyword`.
    fn chain(
        &self,
        input: &'a str,
        sign: &'static str,
        keyword: &'static str,
        join: fn(Vec<Formula<Atom>>) -> Kind<Atom>,
        operand: impl Fn(&'a str) -> Parsed<'a, Tree>,
    ) -> Parsed<'a, Tree> {
        let (rest, first) = operand(input)?;
        let (rest, others) = many0(preceded(alt((symbol(sign), self.keyword(keyword))), &operand)).parse(rest)?;
        if others.is_empty() {
            return Ok((rest, first));
        }
        let height = others.iter().map(|other| other.height).fold(first.height, usize::max);
        let parts = std::iter::once(first).chain(others).map(|part| part.formula).collect();
        Ok((rest, tree(join(parts), self.span(input, rest), height + 1)?))
    }

    /// A formula with any number of operators before it, such as `!`, `always` and `[label]`.
    fn prefixed(&self, input: &'a str, depth: usize) -> Parsed<'a, Tree> {
        if depth > limits::DEPTH {
            return too_deep(self.unexpected(input, "").span);
        }
        let wrap = |(rest, body): (&'a str, Tree), kind: &dyn Fn(Box<Formula<Atom>>) -> Kind<Atom>| {
            Ok((rest, tree(kind(Box::new(body.formula)), self.span(input, rest), body.height + 1)?))
        };
        if let Ok((rest, _)) = alt((symbol("!"), self.keyword("not"))).parse(input) {
            return wrap(self.prefixed(rest, depth + 1)?, &Kind::Not);
        }
        if let Ok((rest, _)) = alt((symbol("□"), self.keyword("always"))).parse(input) {
            return wrap(self.operand(rest, depth + 1)?, &Kind::Always);
        }
        if let Ok((rest, _)) = self.keyword("next")(input) {
            return wrap(self.operand(rest, depth + 1)?, &|body| Kind::Box(Vec::new(), body));
        }
        if let Ok((rest, _)) = alt((symbol("◇"), self.keyword("eventually"))).parse(input) {
            return wrap(self.operand(rest, depth + 1)?, &Kind::Eventually);
        }
        if let Ok((rest, (boxed, _))) = (opt(symbol("[")), symbol("<")).parse(input) {
            let (mut rest, label) = self.label(rest, ">")?;
            if boxed.is_some() {
                rest = self.expect(rest, "]", "close the `[<` with `>]`")?;
            }
            return wrap(self.prefixed(rest, depth + 1)?, &|body| Kind::Diamond(label.clone(), body));
        }
        if let Ok((rest, _)) = symbol("[")(input) {
            let (rest, label) = self.label(rest, "]")?;
            if let Ok((after_arrow, _)) = self.arrow(rest) {
                return fail(self.arrow_after_box(&label, rest, after_arrow));
            }
            return wrap(self.prefixed(rest, depth + 1)?, &|body| Kind::Box(label.clone(), body));
        }
        self.primary(input, depth)
    }

    /// What follows `always` or `next`. Its brackets are part of the operator, and no level of their own.
    fn operand(&self, input: &'a str, depth: usize) -> Parsed<'a, Tree> {
        match symbol("(")(input) {
            Ok((inside, _)) => self.closed(inside, depth),
            Err(_) => self.prefixed(input, depth),
        }
    }

    /// A formula and the `)` after it. The `(` has been read.
    fn closed(&self, inside: &'a str, depth: usize) -> Parsed<'a, Tree> {
        let (rest, inner) = self.implication(inside, depth)?;
        let rest = self.expect(rest, ")", "close the bracket, or join the parts with `&`, `|`, `->` or `until`")?;
        Ok((rest, inner))
    }

    /// A formula in brackets, `until(φ, ψ)`, a constant or a literal.
    fn primary(&self, input: &'a str, depth: usize) -> Parsed<'a, Tree> {
        if let Ok((inside, _)) = symbol("(")(input) {
            let (rest, inner) = self.closed(inside, depth + 1)?;
            return Ok((rest, tree(inner.formula.kind, inner.formula.span, inner.height + 1)?));
        }
        if let Ok((rest, _)) = self.keyword("until")(input) {
            let usage = "write `φ until ψ` or `until(φ, ψ)`";
            let rest = self.expect(rest, "(", usage)?;
            let (rest, left) = self.implication(rest, depth + 1)?;
            let rest = self.expect(rest, ",", usage)?;
            let (rest, right) = self.closed(rest, depth + 1)?;
            return Ok((rest, self.pair(self.span(input, rest), left, Some(right), until)?));
        }
        // Other temporal logics have these fixed-point operators, so they get a better error than an unknown word.
        if let Ok((rest, _)) = self.keyword("lfp")(input) {
            let help = "say what must not happen, with `always([+ACTION -signed_by(/a.id)] false)` or `φ until ψ`";
            return fail(unenforceable("`lfp`", self.span(input, rest)).with_help(help));
        }
        if let Ok((rest, _)) = self.keyword("gfp")(input) {
            let message = "a rule has no `gfp`, since `always` and `until` stand for its usual forms";
            let help = "write `always(φ)` for `gfp(X, φ & [] X)`, and `φ until ψ` for `gfp(X, ψ | φ & [] X)`";
            return fail(Diagnostic::error("unenforceable", self.span(input, rest), message).with_help(help));
        }
        let constant = alt((self.keyword("true"), self.keyword("false"))).map(|word| Kind::Constant(word == "true"));
        let literal = map(|input| self.literal(input), Kind::Literal);
        match alt((constant, literal)).parse(input) {
            Ok((rest, kind)) => Ok((rest, tree(kind, self.span(input, rest), 0)?)),
            Err(nom::Err::Error(_)) => fail(self.unexpected(input, "a formula").with_help(
                "a formula is `true`, `false`, a predicate, `[label] φ`, `always(φ)`, `next(φ)` or a combination",
            )),
            Err(fault) => Err(fault),
        }
    }

    /// The literals of a label, and the `closing` bracket after them.
    pub fn label(&self, input: &'a str, closing: &'static str) -> Parsed<'a, Vec<Literal<Atom>>> {
        // In `[+GO false`, the fault is the missing bracket, and not an unknown predicate named `false`.
        let constant = alt((self.keyword("true"), self.keyword("false")));
        let (rest, label) = many0(preceded(not(constant), |input| self.literal(input))).parse(input)?;
        let help = "a label is a list of predicates with spaces between, like `[+modifies(/team) -all_signed(/team)]`";
        Ok((self.expect(rest, closing, help)?, label))
    }

    fn literal(&self, input: &'a str) -> Parsed<'a, Literal<Atom>> {
        if self.symbol_like(ARROWS)(input).is_ok() || self.starts_rule(input) {
            return mismatch();
        }
        let (after_sign, sign) = opt(alt((symbol("+"), self.symbol_like(MINUSES)))).parse(input)?;
        let (rest, predicate) = match self.predicate(after_sign) {
            Err(nom::Err::Error(_)) if sign.is_some() => {
                let help = "a sign goes before one predicate; `!` negates a whole formula";
                return fail(self.unexpected(after_sign, "a predicate").with_help(help));
            }
            parsed => parsed?,
        };
        Ok((rest, Literal { positive: matches!(sign, None | Some("+")), predicate, span: self.span(input, rest) }))
    }
}
