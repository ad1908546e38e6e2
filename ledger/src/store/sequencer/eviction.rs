//! Choosing the floating commits that leave a pool which is too full.

use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use crate::format::PublicKey;

/// What the choice needs to know of one pooled commit.
pub struct Occupant {
    /// The room that it takes.
    pub places: usize,
    /// The keys whose signatures on it are pooled. There is at least one.
    pub signers: Vec<PublicKey>,
}

/// The indexes of the `occupants`, which come oldest first, that must go so that the rest fit in `room` places.
///
/// Every signer has a *claim* on each commit that it has signed. Whoever claims the most places gives up its oldest
/// claim, again and again, and a commit goes when nobody claims it. So a flood displaces only what the flooder alone has
/// signed. In particular, a member cannot get rid of a commit by being the first to sign it.
pub fn evicted(occupants: &[Occupant], room: usize) -> Vec<usize> {
    let mut taken: usize = occupants.iter().map(|occupant| occupant.places).sum();
    let mut claimants: Vec<usize> = occupants.iter().map(|occupant| occupant.signers.len()).collect();
    let mut claims: BTreeMap<PublicKey, VecDeque<usize>> = BTreeMap::new();
    for (index, occupant) in occupants.iter().enumerate() {
        for key in &occupant.signers {
            claims.entry(*key).or_default().push_back(index);
        }
    }
    let places_of = |claimed: &VecDeque<usize>| claimed.iter().map(|index| occupants[*index].places).sum::<usize>();
    let mut greediest: BinaryHeap<_> = claims.iter().map(|(key, claimed)| (places_of(claimed), *key)).collect();

    let mut evicted = Vec::new();
    while taken > room
        && let Some((claimed_places, key)) = greediest.pop()
    {
        let Some(oldest) = claims.get_mut(&key).and_then(VecDeque::pop_front) else { continue };
        let places = occupants[oldest].places;
        greediest.push((claimed_places - places, key));
        claimants[oldest] -= 1;
        if claimants[oldest] == 0 {
            taken -= places;
            evicted.push(oldest);
        }
    }
    evicted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signed(places: usize, signers: &[u8]) -> Occupant {
        Occupant { places, signers: signers.iter().map(|byte| PublicKey([*byte; 32])).collect() }
    }

    #[test]
    fn a_flood_displaces_only_what_the_flooder_alone_has_signed() {
        let mut occupants = vec![signed(1, &[1]), signed(1, &[9, 2])];
        occupants.extend((0..6).map(|_| signed(1, &[9])));
        assert!(evicted(&occupants, 8).is_empty());
        assert_eq!(evicted(&occupants, 5), [2, 3, 4]);
    }

    #[test]
    fn a_large_commit_counts_for_its_size() {
        let occupants = [signed(1, &[1]), signed(1, &[1]), signed(8, &[2])];
        assert_eq!(evicted(&occupants, 9), [2]);
    }
}
