//! A mean score and its interval.

use serde::Serialize;

/// Standard errors on each side of a 95% interval.
pub const Z: f64 = 1.96;

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// Whether the 95% interval of the difference leaves out 0. That interval is Newcombe's, made from these two.
    pub(super) fn differs_from(self, other: Self) -> bool {
        let (lower, higher) = if self.value < other.value { (self, other) } else { (other, self) };
        higher.value - lower.value > (lower.high - lower.value).hypot(higher.value - higher.low)
    }

    /// The value and the interval, in whole points.
    pub fn points(self) -> [String; 2] {
        // Adding zero turns -0 into 0.
        let whole = |points: f64| points.round() + 0.0;
        [whole(self.value).to_string(), format!("{} to {}", whole(self.low), whole(self.high))]
    }
}

/// Black's losses, draws and wins.
pub type Counts = [u64; 3];

fn mean([losses, draws, wins]: [f64; 3]) -> f64 {
    (wins + draws / 2.0) / (losses + draws + wins).max(1.0)
}

/// Where the scores of some games lie.
pub struct Spread {
    /// The centre of the interval.
    pub centre: f64,
    /// The variance of one game's score.
    pub variance: f64,
}

/// The spread of these results. As Agresti and Coull do, it adds two wins and two losses, so that a few games with one
/// result do not look certain.
pub fn spread([losses, draws, wins]: Counts) -> Spread {
    let losses = losses as f64 + 2.0;
    let draws = draws as f64;
    let wins = wins as f64 + 2.0;
    let centre = mean([losses, draws, wins]);
    let mean_square = (wins + draws / 4.0) / (losses + draws + wins);
    Spread { centre, variance: mean_square - centre * centre }
}

/// The games that an interval of ±`precision` takes, if later ones are like these.
pub fn games_needed(counts: Counts, precision: f64) -> u64 {
    (spread(counts).variance * (Z / precision).powi(2)).ceil() as u64
}

/// Black's mean score.
pub fn estimate(counts: Counts) -> Estimate {
    let Spread { centre, variance } = spread(counts);
    let half = Z * (variance / (counts.iter().sum::<u64>() + 4) as f64).sqrt();
    Estimate {
        value: mean(counts.map(|count| count as f64)),
        low: (centre - half).max(0.0),
        high: (centre + half).min(1.0),
    }
}

/// `games` random results, in the proportions of the three weights.
pub fn sample([loss_weight, draw_weight, win_weight]: Counts, games: u64, rng: &mut fastrand::Rng) -> Counts {
    let mut losses = 0;
    let mut draws = 0;
    let mut wins = 0;
    for _ in 0..games {
        let pick = rng.u64(..loss_weight + draw_weight + win_weight);
        if pick < loss_weight {
            losses += 1;
        } else if pick < loss_weight + draw_weight {
            draws += 1;
        } else {
            wins += 1;
        }
    }
    [losses, draws, wins]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_truth_nineteen_times_in_twenty() {
        let rng = &mut fastrand::Rng::with_seed(95);
        for (weights, truth, games) in [([40, 20, 40], 0.5, 16), ([5, 10, 85], 0.9, 16), ([30, 15, 55], 0.625, 400)] {
            let intervals = (0..4000).map(|_| estimate(sample(weights, games, rng)));
            let held = intervals.filter(|interval| (interval.low..=interval.high).contains(&truth)).count();
            assert!((3740..3990).contains(&held), "{weights:?}: {held}");
        }
        assert_eq!(games_needed([498, 0, 498], 0.03), 1068);
    }

    #[test]
    fn a_difference_counts_only_beyond_both_intervals() {
        let published = Estimate { value: 0.41, low: 0.29, high: 0.53 };
        let verdicts =
            [[1, 0, 0], [16, 0, 0], [50, 0, 50], [0, 0, 16]].map(|counts| estimate(counts).differs_from(published));
        assert_eq!(verdicts, [false, true, false, true]);
    }

    #[test]
    fn no_rating_is_minus_zero() {
        assert_eq!(Estimate { value: -0.2, low: -7.6, high: -0.0 }.points(), ["0", "-8 to 0"]);
    }
}
