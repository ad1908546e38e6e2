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
    /// The value and the interval, in whole points.
    pub fn points(self) -> [String; 2] {
        // Adding zero turns -0 into 0.
        let [value, low, high] = [self.value, self.low, self.high].map(|points| points.round() + 0.0);
        [value.to_string(), format!("{low} to {high}")]
    }
}

/// Black's losses, draws and wins.
pub type Counts = [u64; 3];

fn mean([losses, draws, wins]: [f64; 3]) -> f64 {
    (wins + draws / 2.0) / (losses + draws + wins).max(1.0)
}

/// The centre of the interval, and the variance of one game. As Agresti and Coull do, it adds two wins and two losses,
/// so that a few games with one result do not look certain.
pub fn spread([losses, draws, wins]: Counts) -> (f64, f64) {
    let padded = [losses as f64 + 2.0, draws as f64, wins as f64 + 2.0];
    let (centre, games) = (mean(padded), padded.iter().sum::<f64>());
    (centre, (padded[2] + padded[1] / 4.0) / games - centre * centre)
}

/// The games that an interval of ±`precision` takes, if later ones are like these.
pub fn games_needed(counts: Counts, precision: f64) -> u64 {
    (spread(counts).1 * (Z / precision).powi(2)).ceil() as u64
}

/// Black's mean score.
pub fn estimate(counts: Counts) -> Estimate {
    let (centre, variance) = spread(counts);
    let half = Z * (variance / (counts.iter().sum::<u64>() + 4) as f64).sqrt();
    Estimate {
        value: mean(counts.map(|count| count as f64)),
        low: (centre - half).max(0.0),
        high: (centre + half).min(1.0),
    }
}

/// `games` results, drawn in the proportions of `weights`.
pub fn draw(weights: Counts, games: u64, rng: &mut fastrand::Rng) -> Counts {
    let mut counts = [0; 3];
    for _ in 0..games {
        let pick = rng.u64(..weights.iter().sum::<u64>());
        counts[usize::from(pick >= weights[0]) + usize::from(pick >= weights[0] + weights[1])] += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_truth_nineteen_times_in_twenty() {
        let rng = &mut fastrand::Rng::with_seed(95);
        for (weights, truth, games) in [([40, 20, 40], 0.5, 16), ([5, 10, 85], 0.9, 16), ([30, 15, 55], 0.625, 400)] {
            let intervals = (0..4000).map(|_| estimate(draw(weights, games, rng)));
            let held = intervals.filter(|interval| (interval.low..=interval.high).contains(&truth)).count();
            assert!((3740..3990).contains(&held), "{weights:?}: {held}");
        }
        assert_eq!(games_needed([498, 0, 498], 0.03), 1068);
    }

    #[test]
    fn no_rating_is_minus_zero() {
        assert_eq!(Estimate { value: -0.2, low: -7.6, high: -0.0 }.points(), ["0", "-8 to 0"]);
    }
}
