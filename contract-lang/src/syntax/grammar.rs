//! The grammar of formulas, from the loosest operator to the tightest.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{map, not, opt};
use nom::multi::many0;
use nom::sequence::preceded;

use super::token::{Dialect, NoParse, Parsed, Text, fail, mismatch, skip, symbol};
use super::validate::unenforceable;
use super::{Formula, Kind, Literal};
use crate::{Diagnostic, Span, limits};

const ARROWS: &[&str] = &["->", "→", "–>"];
const MINUSES: &[&str] = &["-", "–", "−", "—"];

/// A formula, and how many levels it has. Brackets leave no node, but count as a level.
struct Tree {
    formula: Formula,
    height: usize,
}

/// Parses the formula of a commit.
pub fn parse_formula(all: &str) -> Result<Formula, Diagnostic> {
    let text = Text { all, dialect: Dialect::Commit };
    let (rest, formula) = text.finish(all, text.formula(all))?;
    if skip(rest).is_empty() { Ok(formula) } else { Err(text.leftover(rest)) }
}

fn too_deep<T>(span: Span) -> Result<T, nom::Err<NoParse>> {
    let message = format!("the rule is nested more than {} levels deep", limits::DEPTH);
    fail(Diagnostic::error("limit", span, message).with_help("remove brackets, or split it into several rules"))
}

/// Makes a node of the tree, unless that would nest too deeply.
fn tree(kind: Kind, span: Span, height: usize) -> Result<Tree, nom::Err<NoParse>> {
    if height > limits::DEPTH { too_deep(span) } else { Ok(Tree { formula: Formula { kind, span }, height }) }
}

fn implies(left: Formula, right: Formula) -> Kind {
    Kind::Implies(Box::new(left), Box::new(right))
}

/// `always(φ) until ψ` is another way to write `φ until ψ`, so one `always` is dropped from the left side.
fn until(left: Formula, right: Formula) -> Kind {
    let left = if let Kind::Always(body) = left.kind { body } else { Box::new(left) };
    Kind::Until(left, Box::new(right))
}

// Each `depth` is the number of levels that are known to lie above. It only keeps the recursion from overflowing the
// stack. The exact count is known once the operands have been read, and `tree` checks that.
impl<'a> Text<'a> {
    pub fn formula(&self, input: &'a str) -> Parsed<'a, Formula> {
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
        let arrow = alt((self.symbol_like(ARROWS), self.keyword("implies")));
        let (rest, right) = opt(preceded(arrow, |input| self.implication(input, depth + 1))).parse(rest)?;
        Ok((rest, self.pair(self.span(input, rest), left, right, implies)?))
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
        join: fn(Formula, Formula) -> Kind,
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
        join: fn(Vec<Formula>) -> Kind,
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
        let wrap = |(rest, body): (&'a str, Tree), kind: &dyn Fn(Box<Formula>) -> Kind| {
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
        if let Ok((rest, name)) = alt((self.keyword("lfp"), self.keyword("gfp"))).parse(input) {
            let help = "say what must not happen, with `always([+ACTION -signed_by(/a.id)] false)` or `φ until ψ`";
            return fail(unenforceable(&format!("`{name}`"), self.span(input, rest)).with_help(help));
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
    fn label(&self, input: &'a str, closing: &'static str) -> Parsed<'a, Vec<Literal>> {
        // In `[+GO false`, the fault is the missing bracket, and not an unknown predicate named `false`.
        let constant = alt((self.keyword("true"), self.keyword("false")));
        let (rest, label) = many0(preceded(not(constant), |input| self.literal(input))).parse(input)?;
        let help = "a label is a list of predicates with spaces between, like `[+modifies(/team) -all_signed(/team)]`";
        Ok((self.expect(rest, closing, help)?, label))
    }

    fn literal(&self, input: &'a str) -> Parsed<'a, Literal> {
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
