use super::Graph;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

/// Orders the nodes with predecessors first, or returns a cycle that starts at its least id.
///
/// It goes through the tasks as they were submitted, and puts in what each still lacks. So the order stays close to
/// the program's, an allocation comes just before its first use, and most edges are short.
pub(super) fn topological(graph: &Graph) -> Result<Vec<u32>, Vec<u32>> {
    let mut visits = vec![Visit::Unseen; graph.nodes().len()];
    let mut order = Vec::with_capacity(visits.len());
    let mut open = Vec::new();
    for root in graph.nodes() {
        let mut next = Some(root);
        while let Some(node) = next.take() {
            match visits[node as usize] {
                Visit::Unseen => {
                    visits[node as usize] = Visit::Open;
                    open.push((node, graph.predecessors(node)));
                }
                Visit::Open => {
                    let members = open.iter().map(|entry| entry.0).skip_while(|&member| member != node);
                    let mut cycle: Vec<u32> = members.collect();
                    cycle.reverse();
                    let first = (0..cycle.len()).min_by_key(|&at| graph.data.id(cycle[at])).unwrap_or(0);
                    cycle.rotate_left(first);
                    return Err(cycle);
                }
                Visit::Done => {}
            }
            while let (None, Some((node, lacking))) = (next, open.last_mut()) {
                next = lacking.next();
                if next.is_none() {
                    visits[*node as usize] = Visit::Done;
                    order.push(*node);
                    open.pop();
                }
            }
        }
    }
    Ok(order)
}
