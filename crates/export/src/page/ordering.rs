//! Orders in which to record, so that what matters most comes first.

use std::collections::VecDeque;

/// Each two, in both orders, neighbours first.
pub(super) fn pairs<T>(items: &[T]) -> impl Iterator<Item = [&T; 2]> {
    (1..items.len()).flat_map(move |apart| items.iter().zip(&items[apart..]).flat_map(|(a, b)| [[a, b], [b, a]]))
}

/// The first of each list, then the second of each, so that no list takes all the room.
pub(super) fn round_robin<T>(lists: impl IntoIterator<Item = impl Iterator<Item = T>>) -> impl Iterator<Item = T> {
    let mut lists = VecDeque::from_iter(lists);
    std::iter::from_fn(move || {
        loop {
            let mut list = lists.pop_front()?;
            if let Some(item) = list.next() {
                lists.push_back(list);
                return Some(item);
            }
        }
    })
}
