//! Members whom the contract cannot tell apart. A search need only ask how many of them act, never which.

use std::collections::{BTreeMap, BTreeSet};

use super::world::World;
use crate::Contract;

/// The members, as indices, in classes within which swapping two keys and their names changes nothing.
pub fn classes(contract: &Contract, world: &World) -> Vec<Vec<usize>> {
    let patterns =
        contract.rules().flat_map(|rule| &rule.program().predicates).flat_map(|predicate| predicate.patterns());
    let mentioned: BTreeSet<&str> = patterns.flat_map(|pattern| pattern.as_str().split(['/', '.'])).collect();
    let mut cells_of: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for cell in &world.cells {
        cell.path.segments().for_each(|segment| cells_of.entry(segment).or_default().push(cell));
    }

    let mut classes: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, key) in world.keys[..world.members].iter().enumerate() {
        let name = key.name.as_str();
        let held_elsewhere =
            contract.state().paths_of(&key.text, "/").any(|path| path.segments().all(|segment| segment != name));
        let unique = (mentioned.contains(name) || held_elsewhere).then_some(index);
        let described = cells_of.get(name).into_iter().flatten().map(|cell| {
            let shape: Vec<&str> =
                cell.path.segments().map(|segment| if segment == name { "$" } else { segment }).collect();
            let value = cell
                .initial
                .map(|held| &cell.values[held])
                .map(|value| if *value == key.text { "own key".into() } else { value.to_string() });
            (shape, cell.path.kind(), value, cell.values.len())
        });
        let remainders: Vec<_> = contract.running().iter().map(|running| running.monitor.remainder(name)).collect();
        classes.entry((unique, described.collect::<BTreeSet<_>>(), remainders)).or_default().push(index);
    }
    let mut classes: Vec<_> = classes.into_values().collect();
    classes.sort();
    classes
}
