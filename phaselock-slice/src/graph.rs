//! Orders the slices by their `after` lists, and reports repeated ids, unknown ids and cycles.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};

use petgraph::{Direction, algo::kosaraju_scc, graph::DiGraph};

use crate::{Plan, Problem};

/// The indices of the slices in dependency order. When several slices are ready, the one that was
/// declared first comes first.
pub(crate) fn order(plan: &Plan) -> Result<Vec<usize>, Vec<Problem>> {
    let mut problems = Vec::new();
    let mut graph = DiGraph::<(), ()>::new();
    let mut nodes = HashMap::new();
    for (slice, lines) in plan.slices.iter().zip(&plan.lines) {
        let node = graph.add_node(());
        if *nodes.entry(slice.id.as_str()).or_insert(node) != node {
            problems.push(Problem::at(
                lines.id,
                format!("slice `{}` is repeated; rename one", slice.id),
            ));
        }
    }
    for ((slice, lines), node) in plan.slices.iter().zip(&plan.lines).zip(graph.node_indices()) {
        for (earlier, line) in slice.after.iter().zip(&lines.after) {
            if let Some(earlier) = nodes.get(earlier.as_str()) {
                graph.add_edge(*earlier, node, ());
            } else {
                let message = format!(
                    "`{}` comes after the unknown slice `{earlier}`; correct or declare it",
                    slice.id
                );
                problems.push(Problem::at(*line, message));
            }
        }
    }
    for mut group in kosaraju_scc(&graph) {
        if group.len() > 1 || graph.contains_edge(group[0], group[0]) {
            group.sort();
            let ids: Vec<_> =
                group.iter().map(|n| format!("`{}`", plan.slices[n.index()].id)).collect();
            let message = format!("a cycle joins the slices {}; remove an `after`", ids.join(", "));
            problems.push(Problem::at(plan.lines[group[0].index()].id, message));
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let earlier = |node| graph.neighbors_directed(node, Direction::Incoming).count();
    let mut waits: Vec<_> = graph.node_indices().map(earlier).collect();
    let mut ready: BinaryHeap<_> =
        graph.node_indices().filter(|node| waits[node.index()] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node.index());
        for later in graph.neighbors(node) {
            waits[later.index()] -= 1;
            if waits[later.index()] == 0 {
                ready.push(Reverse(later));
            }
        }
    }
    Ok(order)
}
