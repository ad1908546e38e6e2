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

fn below_hundred(words: &[&str]) -> Option<(usize, usize)> {
    let unit = |place: usize| UNITS.iter().position(|unit| Some(unit) == words.get(place));
    match TENS.iter().position(|ten| Some(ten) == words.first()) {
        Some(ten) => Some(
            unit(1).filter(|unit| (1..10).contains(unit)).map_or((20 + 10 * ten, 1), |unit| (20 + 10 * ten + unit, 2)),
        ),
        None => unit(0).map(|unit| (unit, 1)),
    }
}

/// The number that `words` start with, and how many words it takes.
fn leading(words: &[&str]) -> Option<(usize, usize)> {
    match (below_hundred(words).or((words.first() == Some(&"a")).then_some((1, 1)))?, words) {
        ((_, 1), ["a", "dozen", ..]) => Some((12, 2)),
        ((count, 1), [_, scale @ ("hundred" | "thousand"), rest @ ..]) => {
            let (and, scale) =
                (usize::from(rest.first() == Some(&"and")), if *scale == "hundred" { 100 } else { 1000 });
            Some(
                leading(&rest[and..])
                    .filter(|(more, _)| *more < scale)
                    .map_or((count * scale, 2), |(more, used)| (count * scale + more, 2 + and + used)),
            )
        }
        (_, ["a", ..]) => None,
        (number, _) => Some(number),
    }
}

/// `words` with each number in digits.
pub fn in_digits(mut words: &[&str]) -> Vec<String> {
    let mut out = Vec::new();
    while let Some(first) = words.first() {
        let (word, used) = leading(words).map_or(((*first).to_owned(), 1), |(number, used)| (number.to_string(), used));
        out.push(word);
        words = &words[used..];
    }
    out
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
