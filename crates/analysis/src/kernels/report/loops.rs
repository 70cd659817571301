//! Which lines of assembly lie in a loop.
//!
//! A jump to an earlier label is not enough, since compilers move rare code behind the end and jump back from it:
//!
//! ```text
//!       @P0 BRA slow
//! back: STL [R1], R2      // This runs once.
//!       EXIT
//! slow: BRA back
//! ```

use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) enum Flow<'a> {
    Next,
    Label(&'a str),
    Jump { label: &'a str, is_conditional: bool },
    Exit,
}

/// Tells for each line whether control can come back to it.
pub(super) fn lines_in_loops(flow: &[Flow]) -> Vec<bool> {
    let mut labels = FxHashMap::default();
    for (line, step) in flow.iter().enumerate() {
        if let Flow::Label(label) = step {
            labels.insert(*label, line);
        }
    }
    let successors = |line: usize| {
        let next = Some(line + 1).filter(|&next| next < flow.len());
        match flow[line] {
            Flow::Next | Flow::Label(_) => [next, None],
            Flow::Jump { label, is_conditional } => [next.filter(|_| is_conditional), labels.get(label).copied()],
            Flow::Exit => [None, None],
        }
    };
    on_cycles(flow.len(), successors)
}

/// Tarjan's search for strongly connected components, with a stack of its own, as a text may be long.
fn on_cycles(count: usize, successors: impl Fn(usize) -> [Option<usize>; 2]) -> Vec<bool> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    let mut is_on_cycle = vec![false; count];
    // For an open node, this is the least height in `open` that it is known to reach, from 1.
    let mut lowest = vec![UNSEEN; count];
    let mut open = Vec::new();
    for root in 0..count {
        if lowest[root] != UNSEEN {
            continue;
        }
        open.push(root);
        lowest[root] = open.len();
        let mut path = vec![(root, open.len())];
        while let Some(&(node, height)) = path.last() {
            if let Some(next) = successors(node).into_iter().flatten().find(|&next| lowest[next] == UNSEEN) {
                open.push(next);
                lowest[next] = open.len();
                path.push((next, open.len()));
                continue;
            }
            path.pop();
            for next in successors(node).into_iter().flatten() {
                lowest[node] = lowest[node].min(lowest[next]);
            }
            if lowest[node] == height {
                let is_cycle = open.len() > height;
                for member in open.drain(height - 1..) {
                    is_on_cycle[member] = is_cycle;
                    lowest[member] = DONE;
                }
            }
        }
    }
    is_on_cycle
}
