//! Dates, times and lengths of time, as rules and values write them.
//!
//! Date libraries differ in what else they accept, and a verdict must not change with a library's version. So the
//! grammar of RFC 3339 is spelled out here, and the library only knows the calendar.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{all_consuming, opt};
use nom::sequence::{preceded, separated_pair};

use wording::{count, quoted};

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// A length of time as it is written: a whole number, and then `s`, `m`, `h` or `d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period {
    amount: u32,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Unit {
    milliseconds: i64,
    letter: char,
    noun: &'static str,
}

/// The units, longest first.
const UNITS: [Unit; 4] = [
    Unit { milliseconds: DAY, letter: 'd', noun: "day" },
    Unit { milliseconds: HOUR, letter: 'h', noun: "hour" },
    Unit { milliseconds: MINUTE, letter: 'm', noun: "minute" },
    Unit { milliseconds: SECOND, letter: 's', noun: "second" },
];

impl Period {
    /// The period of exactly so many milliseconds, in the longest unit that fits. There is none for part of a second.
    pub fn of_milliseconds(milliseconds: u64) -> Option<Self> {
        let unit = UNITS.into_iter().find(|unit| milliseconds.is_multiple_of(unit.milliseconds.unsigned_abs()))?;
        let amount = u32::try_from(milliseconds / unit.milliseconds.unsigned_abs()).ok()?;
        Some(Self { amount, unit })
    }

    /// Its length.
    pub fn milliseconds(self) -> u64 {
        u64::from(self.amount) * self.unit.milliseconds.unsigned_abs()
    }

    /// "the last hour", "the last 24 hours".
    pub(crate) fn as_recent_past(self) -> String {
        match self.amount {
            1 => format!("the last {}", self.unit.noun),
            amount => format!("the last {}", count(amount, self.unit.noun)),
        }
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let in_unit = |unit: Unit| {
            let digits = text.strip_suffix(unit.letter).filter(|digits| !digits.starts_with('+'))?;
            Some(Self { amount: digits.parse().ok()?, unit })
        };
        UNITS.into_iter().find_map(in_unit).ok_or_else(|| {
            format!("{} is not a length of time; write a whole number and s, m, h or d, like `90m`", quoted(text))
        })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.amount, self.unit.letter)
    }
}

/// The Unix milliseconds of a `.datetime` value, or of the start of a `.date` value in UTC.
///
/// Digits past the millisecond are dropped, and a leap second is read as the second before it.
pub fn instant_of(text: &str) -> Option<i64> {
    instant_of_datetime(text).or_else(|| instant_of_date(text))
}

/// The RFC 3339 form of so many Unix milliseconds, in UTC. There is none outside the years 0 to 9999.
pub fn datetime_of(instant: i64) -> Option<String> {
    let since_epoch = jiff::SignedDuration::from_millis(instant);
    let datetime = Date::new(1970, 1, 1).ok()?.at(0, 0, 0, 0).checked_add(since_epoch).ok()?;
    (datetime.year() >= 0).then(|| format!("{datetime}Z"))
}

/// A time in words for someone to whom it is `now`: "14:05 UTC", with the seconds and the date if they are needed.
///
/// It is rounded up to a whole second, so that whoever waits until then has waited long enough.
pub(crate) fn clock_time(time: u64, now: u64) -> Option<String> {
    let rounded = time.checked_next_multiple_of(SECOND.unsigned_abs())?;
    let datetime = jiff::Timestamp::from_millisecond(rounded.try_into().ok()?).ok()?;
    let hour = datetime.strftime(if rounded.is_multiple_of(MINUTE.unsigned_abs()) { "%H:%M" } else { "%H:%M:%S" });
    let is_today = rounded / DAY.unsigned_abs() == now / DAY.unsigned_abs();
    Some(if is_today { format!("{hour} UTC") } else { format!("{hour} UTC on {}", datetime.strftime("%Y-%m-%d")) })
}

pub(super) fn instant_of_date(text: &str) -> Option<i64> {
    let (_, midnight) = all_consuming(date).parse(text).ok()?;
    Some(midnight)
}

pub(super) fn instant_of_datetime(text: &str) -> Option<i64> {
    let (_, (midnight, since_midnight)) = all_consuming(separated_pair(date, one_of("Tt"), time)).parse(text).ok()?;
    Some(midnight + since_midnight)
}

/// A number of exactly `width` digits, which is `most` at most.
fn field<'a>(width: usize, most: i64) -> impl Parser<&'a str, Output = i64, Error = ()> {
    take_while_m_n(width, width, |c: char| c.is_ascii_digit())
        .map_opt(move |digits: &str| digits.parse().ok().filter(|number| *number <= most))
}

/// A date such as `2026-01-31`, which the calendar must have. It gives the date's first millisecond in UTC.
fn date(input: &str) -> nom::IResult<&str, i64, ()> {
    let first_millisecond = |(year, _, month, _, day): (i64, char, i64, char, i64)| {
        let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(date.duration_since(Date::new(1970, 1, 1).ok()?).as_secs() * SECOND)
    };
    (field(4, 9999), char('-'), field(2, 12), char('-'), field(2, 31)).map_opt(first_millisecond).parse(input)
}

/// A time of day with its zone, such as `12:00:00.5+01:00`. It gives the milliseconds since midnight in UTC.
fn time(input: &str) -> nom::IResult<&str, i64, ()> {
    let (input, local) = hour_and_minute(input)?;
    let (input, second) = preceded(char(':'), field(2, 60)).parse(input)?;
    let (input, fraction) = opt(preceded(char('.'), digit1)).parse(input)?;
    let numeric_zone = (one_of("+-"), hour_and_minute).map(|(sign, size)| if sign == '+' { size } else { -size });
    let (input, offset) = alt((one_of("Zz").map(|_| 0), numeric_zone)).parse(input)?;
    let digits = fraction.unwrap_or_default().bytes().map(|digit| i64::from(digit - b'0'));
    let milliseconds: i64 = digits.zip([100, 10, 1]).map(|(digit, weight)| digit * weight).sum();
    Ok((input, local + second.min(59) * SECOND + milliseconds - offset))
}

/// `14:05`, in milliseconds.
fn hour_and_minute(input: &str) -> nom::IResult<&str, i64, ()> {
    let (input, (hour, minute)) = separated_pair(field(2, 23), char(':'), field(2, 59)).parse(input)?;
    Ok((input, hour * HOUR + minute * MINUTE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_are_exact_to_the_millisecond() {
        for (text, instant) in [
            ("1970-01-01", 0),
            ("2000-01-01T03:00:00+01:00", 946_692_000_000),
            ("1969-12-31t23:59:59.9999z", -1),
            ("2016-12-31T23:59:60.5Z", 1_483_228_799_500),
            ("0000-01-01T00:00:00+23:59", -62_167_305_540_000),
            ("9999-12-31T23:59:59-23:59", 253_402_387_139_000),
        ] {
            assert_eq!(instant_of(text), Some(instant), "{text}");
        }
        assert_eq!(datetime_of(946_692_000_250).as_deref(), Some("2000-01-01T02:00:00.25Z"));
    }

    #[test]
    fn a_time_to_wait_for_is_never_too_early() {
        assert_eq!(clock_time(50_700_000, 0).as_deref(), Some("14:05 UTC"));
        assert_eq!(clock_time(50_700_001, 0).as_deref(), Some("14:05:01 UTC"));
        assert_eq!(clock_time(86_399_001, 0).as_deref(), Some("00:00 UTC on 1970-01-02"));
    }

    #[test]
    fn a_period_is_a_whole_number_and_a_unit() {
        assert_eq!("90m".parse().map(Period::milliseconds), Ok(5_400_000));
        assert_eq!(Period::of_milliseconds(7_200_000).map(|period| period.to_string()).as_deref(), Some("2h"));
        for bad in ["", "h", "24", "+1h", "-1h", "1.5h", "1 h", "1M", "1w", "99999999999999999999d"] {
            assert!(bad.parse::<Period>().is_err(), "{bad}");
        }
    }
}
