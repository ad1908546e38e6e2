//! The result of a measurement.

use serde::Serialize;

/// A measurement beside the reference that it is judged by.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured.
    pub work: String,
    /// The measurement.
    pub value: f64,
    /// The unit of the value and of the reference.
    pub unit: &'static str,
    /// The number that the value is compared with.
    pub reference: f64,
    /// What the reference is, in words.
    pub against: String,
    /// The bound that [`Figure::ratio`] should keep, if there is one.
    pub target: Option<Target>,
}

impl Figure {
    /// The value divided by the reference.
    pub fn ratio(&self) -> f64 {
        self.value / self.reference
    }

    /// A time that should stay within `allowed`.
    pub(crate) fn time(work: String, value: f64, unit: &'static str, allowed: f64) -> Self {
        let against = "the time allowed".into();
        Self { work, value, unit, reference: allowed, against, target: Some(Target::AtMost(1.0)) }
    }

    /// A referee's peak memory, beside what it is allowed.
    pub(crate) fn memory(work: String, megabytes: f64) -> Self {
        Self {
            work,
            value: megabytes,
            unit: "MB",
            reference: 512.0,
            against: "the memory allowed".into(),
            target: Some(Target::AtMost(1.0)),
        }
    }
}

/// A bound on the ratio of a figure's value to its reference.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target {
    /// The ratio should be this or more.
    AtLeast(f64),
    /// The ratio should be this or less.
    AtMost(f64),
}

impl Target {
    /// Whether `ratio` keeps the bound.
    pub fn is_met_by(self, ratio: f64) -> bool {
        match self {
            Self::AtLeast(least) => ratio >= least,
            Self::AtMost(most) => ratio <= most,
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::AtLeast(least) => write!(f, "at least {least}"),
            Self::AtMost(most) => write!(f, "at most {most}"),
        }
    }
}
