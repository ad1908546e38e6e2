//! Numbers in words.

const UNITS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// A number at the start of some words, and the words that follow it.
type Leading<'a> = (usize, &'a [&'a str]);

fn unit(word: &str) -> Option<usize> {
    UNITS.iter().position(|unit| *unit == word)
}

/// Reads "seven", "twenty" or "twenty one".
fn below_hundred<'a>(words: &'a [&'a str]) -> Option<Leading<'a>> {
    let (first, rest) = words.split_first()?;
    let Some(place) = TENS.iter().position(|ten| ten == first) else { return Some((unit(first)?, rest)) };
    let tens = 20 + 10 * place;
    match rest.first().and_then(|word| unit(word)) {
        Some(units @ 1..=9) => Some((tens + units, &rest[1..])),
        _ => Some((tens, rest)),
    }
}

/// Reads any number, such as "a dozen" or "two hundred and five".
fn leading<'a>(words: &'a [&'a str]) -> Option<Leading<'a>> {
    let (first, scale, rest) = match words {
        ["a", "dozen", rest @ ..] => return Some((12, rest)),
        [first, "hundred", rest @ ..] => (*first, 100, rest),
        [first, "thousand", rest @ ..] => (*first, 1000, rest),
        _ => return below_hundred(words),
    };
    let count = if first == "a" { 1 } else { below_hundred(&[first]).map(|(count, _)| count)? };
    let after_and = rest.strip_prefix(&["and"]).unwrap_or(rest);
    match leading(after_and) {
        Some((more, after_more)) if more < scale => Some((count * scale + more, after_more)),
        _ => Some((count * scale, rest)),
    }
}

/// `words` with each number in digits.
pub fn in_digits<'a>(mut words: &'a [&'a str]) -> Vec<String> {
    let mut converted = Vec::new();
    while let Some((first, rest)) = words.split_first() {
        if let Some((number, after_number)) = leading(words) {
            converted.push(number.to_string());
            words = after_number;
        } else {
            converted.push((*first).to_owned());
            words = rest;
        }
    }
    converted
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_in_words_become_digits() {
        let words: Vec<&str> =
            "a dozen of a team twenty one two hundred and five one thousand twelve sixty".split(' ').collect();
        assert_eq!(super::in_digits(&words).join(" "), "12 of a team 21 205 1012 60");
    }
}
