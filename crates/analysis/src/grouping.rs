use std::ops::Index;

/// Many short lists of numbers in one array, such as each node's edges.
#[derive(Clone, Debug)]
pub(crate) struct Lists {
    ends: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// From pairs of list and item. Each list keeps the order of its pairs.
    pub fn group(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Lists {
        let mut ends = vec![0; count];
        pairs.clone().for_each(|(list, _)| ends[list as usize] += 1);
        let mut total = 0;
        // Each becomes its list's start, and moves to its end as the list fills.
        ends.iter_mut().for_each(|size| total += std::mem::replace(size, total));
        let mut items = vec![0; total as usize];
        for (list, item) in pairs {
            items[ends[list as usize] as usize] = item;
            ends[list as usize] += 1;
        }
        Lists { ends, items }
    }

    /// Adds empty lists until there are `count`.
    pub fn pad_to(&mut self, count: usize) {
        self.ends.resize(count, self.items.len() as u32);
    }

    pub fn sort_each_by_key<K: Ord>(&mut self, key: impl Fn(u32) -> K) {
        let mut start = 0;
        for &end in &self.ends {
            self.items[start..end as usize].sort_by_key(|&item| key(item));
            start = end as usize;
        }
    }
}

impl Index<u32> for Lists {
    type Output = [u32];

    fn index(&self, list: u32) -> &[u32] {
        let start = list.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.items[start as usize..self.ends[list as usize] as usize]
    }
}
