//! A plain layered layout. Libraries take seconds for a thousand nodes; this takes milliseconds, since it places
//! only the nodes. Whoever draws a long edge leads it through the gaps between them.

use crate::grouping::Lists;

const SWEEPS: usize = 4;

/// Gives each node a layer, and a place across the layers in units of one node.
///
/// Nodes must be numbered so that edges run forwards. Those that do not are ignored.
pub(super) fn lay_out(count: usize, edges: &[(u32, u32)]) -> Vec<(u32, f64)> {
    let forward = edges.iter().copied().filter(|(from, to)| from < to);
    let (before, after) =
        (Lists::group(count, forward.clone().map(|(from, to)| (to, from))), Lists::group(count, forward));
    let mut layer = vec![0; count];
    for node in 0..count as u32 {
        layer[node as usize] = before[node].iter().map(|&from| layer[from as usize] + 1).max().unwrap_or(0);
    }
    // A source goes just before its first use, not at the very start.
    for node in (0..count as u32).filter(|&node| before[node].is_empty()) {
        layer[node as usize] = after[node].iter().map(|&to| layer[to as usize] - 1).min().unwrap_or(0);
    }
    let mut layers = vec![Vec::new(); layer.iter().max().map_or(0, |&last| last as usize + 1)];
    (0..).zip(&layer).for_each(|(node, &own)| layers[own as usize].push(node));
    let mut across = vec![0.0; count];
    for sweep in 0..=SWEEPS {
        let neighbours = if sweep % 2 == 0 { &before } else { &after };
        for members in &mut layers {
            place(members, neighbours, &mut across);
        }
        layers.reverse();
    }
    let least = across.iter().copied().fold(0.0, f64::min);
    layer.into_iter().zip(across).map(|(layer, across)| (layer, across - least)).collect()
}

/// Puts each member as near the mean of its neighbours as it can be while all stay a unit apart.
fn place(members: &mut [u32], neighbours: &Lists, across: &mut [f64]) {
    let wish = |node: u32| match &neighbours[node] {
        [] => across[node as usize],
        others => others.iter().map(|&other| across[other as usize]).sum::<f64>() / others.len() as f64,
    };
    let mut wishes: Vec<(f64, u32)> = members.iter().map(|&node| (wish(node), node)).collect();
    wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Members that would collide move as a block, to the mean of their wishes less their ranks.
    let mut blocks: Vec<(f64, usize)> = Vec::new();
    for (rank, &(wish, node)) in wishes.iter().enumerate() {
        members[rank] = node;
        let (mut sum, mut size) = (wish - rank as f64, 1);
        while let Some(last) = blocks.pop_if(|last| last.0 / last.1 as f64 > sum / size as f64) {
            (sum, size) = (sum + last.0, size + last.1);
        }
        blocks.push((sum, size));
    }
    let shifts = blocks.into_iter().flat_map(|(sum, size)| std::iter::repeat_n(sum / size as f64, size));
    for (rank, (&node, shift)) in members.iter().zip(shifts).enumerate() {
        across[node as usize] = shift + rank as f64;
    }
}
