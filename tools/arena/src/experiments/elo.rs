//! One Elo fit over all experiments, with a term for White's first move.

use serde::Serialize;

use super::score::{Counts, Estimate, draw};

/// Elo points in one unit of log-odds.
const POINTS: f64 = 400.0 / std::f64::consts::LN_10;
/// Each pairing counts as having had this much of one more draw, so that a clean sweep has a finite rating.
const PRIOR_GAMES: f64 = 0.5;
const RESAMPLES: usize = 400;

/// The games between two players, by their numbers.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub white: usize,
    pub black: usize,
    pub counts: Counts,
}

/// One team's rating.
#[derive(Clone, Debug, Serialize)]
pub struct Rating {
    /// The team's settings.
    pub team: String,
    /// The team whose rating is 0. Ratings with different anchors cannot be compared: no games join them.
    pub anchor: String,
    /// Its rating.
    pub elo: Estimate,
}

/// The fit. Its intervals come from resampling the games within each experiment.
#[derive(Clone, Debug, Serialize)]
pub struct Ratings {
    /// What moving first is worth. `None`, and 0 in the fit, if the pairings cannot tell it from the teams' strength.
    pub first_move: Option<Estimate>,
    /// By anchor, and then the strongest first.
    pub teams: Vec<Rating>,
}

/// Each player's anchor, which is the first player that games join it to; and whether the first move can be told apart.
fn connect(players: usize, pairings: &[Pairing]) -> (Vec<usize>, bool) {
    // If players can be put on levels so that Black is always one above White, the levels can absorb any first move.
    let mut placed: Vec<(usize, i64)> = (0..players).map(|player| (player, 0)).collect();
    let mut told_apart = false;
    for Pairing { white, black, .. } in pairings {
        let ((one, below), (other, above)) = (placed[*white], placed[*black]);
        told_apart |= one == other && above != below + 1;
        for place in placed.iter_mut().filter(|(anchor, _)| one != other && (*anchor == one || *anchor == other)) {
            *place = (one.min(other), place.1 + if place.0 == other { below + 1 - above } else { 0 });
        }
    }
    (placed.into_iter().map(|(anchor, _)| anchor).collect(), told_apart)
}

/// Maximises the likelihood by Newton's method, one free term at a time. The last term is the first move.
fn maximise(pairings: &[Pairing], free: &[usize], mut terms: Vec<f64>) -> Vec<f64> {
    let first_move = terms.len() - 1;
    let sign = |term: usize, pairing: &Pairing| {
        f64::from(i8::from(term == pairing.white || term == first_move) - i8::from(term == pairing.black))
    };
    let involved: Vec<Vec<&Pairing>> =
        free.iter().map(|term| pairings.iter().filter(|pairing| sign(*term, pairing) != 0.0).collect()).collect();
    for _ in 0..5000 {
        let mut largest: f64 = 0.0;
        for (term, pairings) in free.iter().zip(&involved) {
            let (mut slope, mut curvature) = (0.0, f64::MIN_POSITIVE);
            for pairing in pairings {
                let [won, drawn, lost] = pairing.counts.map(|count| count as f64);
                let (games, points) = (won + drawn + lost + PRIOR_GAMES, won + (drawn + PRIOR_GAMES) / 2.0);
                let expected = 1.0 / (1.0 + (terms[pairing.black] - terms[pairing.white] - terms[first_move]).exp());
                slope += sign(*term, pairing) * (points - games * expected);
                curvature += games * expected * (1.0 - expected);
            }
            let step = (slope / curvature).clamp(-1.0, 1.0);
            terms[*term] += step;
            largest = largest.max(step.abs());
        }
        if largest < 1e-6 {
            break;
        }
    }
    terms
}

/// Rates `teams`, which `pairings` number.
pub fn fit(teams: &[String], pairings: &[Pairing]) -> Ratings {
    let (anchors, told_apart) = connect(teams.len(), pairings);
    let free: Vec<usize> =
        (0..teams.len()).filter(|team| anchors[*team] != *team).chain(told_apart.then_some(teams.len())).collect();
    let (best, rng) = (maximise(pairings, &free, vec![0.0; teams.len() + 1]), &mut fastrand::Rng::with_seed(0));
    // Half a win and half a loss are added to what is drawn from, or a clean sweep would have an interval of no width.
    let mut again = |pairing: &Pairing| {
        let [losses, draws, wins] = pairing.counts;
        Pairing { counts: draw([2 * losses + 1, 2 * draws, 2 * wins + 1], losses + draws + wins, rng), ..*pairing }
    };
    let samples: Vec<_> = (0..RESAMPLES)
        .map(|_| maximise(&pairings.iter().map(&mut again).collect::<Vec<_>>(), &free, best.clone()))
        .collect();
    let estimate = |term: usize| {
        let mut values: Vec<f64> = samples.iter().map(|sample| POINTS * sample[term]).collect();
        values.sort_by(f64::total_cmp);
        Estimate {
            value: POINTS * best[term],
            low: values[RESAMPLES / 40],
            high: values[RESAMPLES - 1 - RESAMPLES / 40],
        }
    };
    let mut order: Vec<usize> = (0..teams.len()).collect();
    order.sort_by(|a, b| anchors[*a].cmp(&anchors[*b]).then(best[*b].total_cmp(&best[*a])));
    let rating =
        |team: usize| Rating { team: teams[team].clone(), anchor: teams[anchors[team]].clone(), elo: estimate(team) };
    Ratings { first_move: told_apart.then(|| estimate(teams.len())), teams: order.into_iter().map(rating).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRUE: [f64; 5] = [0.0, 150.0, 400.0, -100.0, 75.0];
    const FIRST_MOVE: f64 = 35.0;

    /// Made-up games, a tenth of them drawn.
    fn made_up(pairs: &[(usize, usize)], games: u64, rng: &mut fastrand::Rng) -> Ratings {
        let pairing = |(white, black): &(usize, usize)| {
            let expected = 1.0 / (1.0 + 10_f64.powf((TRUE[*black] - TRUE[*white] - FIRST_MOVE) / 400.0));
            let weights = [expected - 0.05, 0.1, 0.95 - expected].map(|share| (share * 1e6) as u64);
            Pairing { white: *white, black: *black, counts: draw(weights, games, rng) }
        };
        fit(&["0", "1", "2", "3", "4"].map(String::from), &pairs.iter().map(pairing).collect::<Vec<_>>())
    }

    fn beside_the_truth(ratings: &Ratings) -> Vec<(Estimate, f64)> {
        let truth = |team: &str| TRUE[team.parse::<usize>().unwrap()];
        let rated = ratings.teams.iter().filter(|rating| rating.team != rating.anchor);
        let rated = rated.map(|rating| (rating.elo, truth(&rating.team) - truth(&rating.anchor)));
        rated.chain(ratings.first_move.map(|estimate| (estimate, FIRST_MOVE))).collect()
    }

    #[test]
    fn known_ratings_are_recovered_and_their_intervals_are_honest() {
        let (pairs, rng) = ([(0, 0), (0, 2), (1, 0), (1, 2), (4, 3)], &mut fastrand::Rng::with_seed(400));
        let found = beside_the_truth(&made_up(&pairs, 10_000, rng));
        assert!(
            found.len() == 4 && found.iter().all(|(estimate, truth)| (estimate.value - truth).abs() < 12.0),
            "{found:?}"
        );
        let all: Vec<_> = (0..40).flat_map(|_| beside_the_truth(&made_up(&pairs, 64, rng))).collect();
        let held = all.iter().filter(|(estimate, truth)| (estimate.low..=estimate.high).contains(truth)).count();
        assert!((142..160).contains(&held), "{held} of {}", all.len());
    }

    #[test]
    fn what_the_games_cannot_tell_is_not_claimed() {
        let rng = &mut fastrand::Rng::with_seed(1);
        assert!(made_up(&[(0, 1), (0, 2), (3, 1), (3, 2), (1, 4)], 10, rng).first_move.is_none());
        assert!(made_up(&[(0, 1), (1, 2), (0, 2)], 10, rng).first_move.is_some());
        let sweep = fit(&["a", "b"].map(String::from), &[Pairing { white: 0, black: 1, counts: [0, 0, 16] }]);
        assert_eq!((&*sweep.teams[0].team, sweep.teams[0].elo.value.round()), ("b", 725.0));
        assert!(sweep.teams[0].elo.low < 500.0);
    }
}
