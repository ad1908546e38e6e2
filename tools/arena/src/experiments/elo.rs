//! One Elo fit over all experiments, with a term for White's first move.

use serde::Serialize;

use super::score::{Counts, Estimate, sample};

/// Elo points in one unit of log-odds.
const POINTS: f64 = 400.0 / std::f64::consts::LN_10;
/// Each pairing counts as having had this much of one more draw, so that a clean sweep has a finite rating.
const PRIOR_GAMES: f64 = 0.5;
/// How often the games are resampled and fitted again, to find the intervals.
const RESAMPLES: usize = 400;
/// The resamples that fall outside a 95% interval at each end.
const TAIL: usize = RESAMPLES / 40;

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

/// How the pairings join the players.
struct Connections {
    /// Each player's anchor, which is the first player that games join it to.
    anchors: Vec<usize>,
    /// Whether the worth of the first move can be told apart from the players' strength.
    shows_first_move: bool,
}

/// Where a player stands among those that games have joined it to so far.
#[derive(Clone, Copy)]
struct Place {
    anchor: usize,
    level: i64,
}

/// Joins the players, and tries to put them on levels so that Black is one level above White in every pairing.
///
/// If that succeeds, any worth of the first move fits the results equally well, since adding it to each rating once for
/// each level would cancel it. So the first move shows only if some pairing contradicts the levels.
fn connect(players: usize, pairings: &[Pairing]) -> Connections {
    let mut places: Vec<Place> = (0..players).map(|player| Place { anchor: player, level: 0 }).collect();
    let mut shows_first_move = false;
    for pairing in pairings {
        let white = places[pairing.white];
        let black = places[pairing.black];
        let shift = white.level + 1 - black.level;
        if white.anchor == black.anchor {
            shows_first_move |= shift != 0;
            continue;
        }
        // The two groups become one, and all of Black's group moves so that this pairing fits.
        for place in &mut places {
            if place.anchor == black.anchor {
                place.level += shift;
            }
            if place.anchor == white.anchor || place.anchor == black.anchor {
                place.anchor = white.anchor.min(black.anchor);
            }
        }
    }
    Connections { anchors: places.iter().map(|place| place.anchor).collect(), shows_first_move }
}

/// Maximises the likelihood by Newton's method, one term at a time.
///
/// The terms are log-odds: one for each player, and last one for the first move. Only those listed in `free` change.
fn maximise(pairings: &[Pairing], free: &[usize], mut terms: Vec<f64>) -> Vec<f64> {
    let first_move = terms.len() - 1;
    // This is 1 if the term helps White in the pairing, -1 if it helps Black, and 0 if it helps both or neither.
    let sign = |term: usize, pairing: &Pairing| {
        let helps_white = term == pairing.white || term == first_move;
        let helps_black = term == pairing.black;
        f64::from(helps_white) - f64::from(helps_black)
    };
    let involved: Vec<Vec<&Pairing>> =
        free.iter().map(|term| pairings.iter().filter(|pairing| sign(*term, pairing) != 0.0).collect()).collect();
    for _ in 0..5000 {
        let mut largest: f64 = 0.0;
        for (term, pairings) in free.iter().zip(&involved) {
            let mut slope = 0.0;
            let mut curvature = f64::MIN_POSITIVE;
            for pairing in pairings {
                // The counts are Black's losses, draws and wins, and here they are seen from White's side.
                let [won, drawn, lost] = pairing.counts.map(|count| count as f64);
                let games = won + drawn + lost + PRIOR_GAMES;
                let points = won + (drawn + PRIOR_GAMES) / 2.0;
                let expected = 1.0 / (1.0 + (terms[pairing.black] - terms[pairing.white] - terms[first_move]).exp());
                slope += sign(*term, pairing) * (points - games * expected);
                curvature += games * expected * (1.0 - expected);
            }
            let correction = (slope / curvature).clamp(-1.0, 1.0);
            terms[*term] += correction;
            largest = largest.max(correction.abs());
        }
        if largest < 1e-6 {
            break;
        }
    }
    terms
}

/// As many random games as `pairing` has, with results like its own.
fn resample(pairing: &Pairing, rng: &mut fastrand::Rng) -> Pairing {
    let [losses, draws, wins] = pairing.counts;
    // Half a win and half a loss are added to what is drawn from, or a clean sweep would have an interval of no width.
    let weights = [2 * losses + 1, 2 * draws, 2 * wins + 1];
    Pairing { counts: sample(weights, losses + draws + wins, rng), ..*pairing }
}

/// Rates `teams`. The players in `pairings` are places in that list.
pub fn fit(teams: &[String], pairings: &[Pairing]) -> Ratings {
    let Connections { anchors, shows_first_move } = connect(teams.len(), pairings);
    let first_move = teams.len();
    let mut free: Vec<usize> = (0..teams.len()).filter(|team| anchors[*team] != *team).collect();
    if shows_first_move {
        free.push(first_move);
    }
    let best = maximise(pairings, &free, vec![0.0; teams.len() + 1]);

    let mut rng = fastrand::Rng::with_seed(0);
    let mut refits = Vec::new();
    for _ in 0..RESAMPLES {
        let resampled: Vec<Pairing> = pairings.iter().map(|pairing| resample(pairing, &mut rng)).collect();
        refits.push(maximise(&resampled, &free, best.clone()));
    }
    let estimate = |term: usize| {
        let mut values: Vec<f64> = refits.iter().map(|refit| POINTS * refit[term]).collect();
        values.sort_by(f64::total_cmp);
        Estimate { value: POINTS * best[term], low: values[TAIL], high: values[RESAMPLES - 1 - TAIL] }
    };
    let mut order: Vec<usize> = (0..teams.len()).collect();
    order.sort_by(|a, b| anchors[*a].cmp(&anchors[*b]).then(best[*b].total_cmp(&best[*a])));
    let rating =
        |team: usize| Rating { team: teams[team].clone(), anchor: teams[anchors[team]].clone(), elo: estimate(team) };
    Ratings {
        first_move: shows_first_move.then(|| estimate(first_move)),
        teams: order.into_iter().map(rating).collect(),
    }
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
            Pairing { white: *white, black: *black, counts: sample(weights, games, rng) }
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
        let pairs = [(0, 0), (0, 2), (1, 0), (1, 2), (4, 3)];
        let rng = &mut fastrand::Rng::with_seed(400);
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
