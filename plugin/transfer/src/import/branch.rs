//! Conversations are trees, because a prompt can be edited and a reply made again.

use std::collections::HashMap;

/// The places of the nodes from the root down to `leaf`. A node is its id and its parent's.
///
/// Where a parent is missing, as after a broken record, the node before it takes its place.
pub fn live_branch(nodes: &[(&str, Option<&str>)], leaf: usize) -> Vec<usize> {
    let places: HashMap<_, _> = nodes.iter().enumerate().map(|(place, (id, _))| (*id, place)).collect();
    let (mut branch, mut is_taken) = (Vec::new(), vec![false; nodes.len()]);
    let mut next = Some(leaf);
    while let Some(place) = next.filter(|&place| is_taken.get(place) == Some(&false)) {
        is_taken[place] = true;
        branch.push(place);
        next = nodes[place].1.and_then(|parent| places.get(parent).copied().or(place.checked_sub(1)));
    }
    branch.reverse();
    branch
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_leaves_siblings_bridges_gaps_and_ends_on_a_cycle() {
        assert_eq!(live_branch(&[("a", None), ("b", Some("a")), ("c", Some("a"))], 2), [0, 2]);
        assert_eq!(live_branch(&[("a", None), ("c", Some("lost"))], 1), [0, 1]);
        assert_eq!(live_branch(&[("a", Some("b")), ("b", Some("a"))], 1), [0, 1]);
        assert!(live_branch(&[], 0).is_empty());
    }
}
