//! The scheduler against a naive one.
#![allow(clippy::unwrap_used)]

use phaselock_slice::{Plan, Progress, Schedule};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

/// Slices in declaration order, each with those that it follows.
type Graph = Vec<(usize, Vec<usize>)>;

fn graphs() -> impl Strategy<Value = Graph> {
    let acyclic = |edges: Vec<Vec<usize>>| -> Graph {
        let earlier = |n, picks: Vec<usize>| picks.into_iter().filter(|pick| *pick < n).collect();
        edges.into_iter().enumerate().map(|(n, picks)| (n, earlier(n, picks))).collect()
    };
    vec(vec(0..12usize, 0..4), 1..12).prop_map(acyclic).prop_shuffle()
}

fn plan(graph: &Graph) -> Plan {
    let slice = |(id, after): &(usize, Vec<usize>)| {
        format!("  - {{id: {id}, after: {after:?}, files: [f]}}\n")
    };
    Plan::parse(&format!("---\nslices:\n{}---\n", graph.iter().map(slice).collect::<String>()))
        .unwrap()
}

fn current(schedule: &Schedule) -> Option<usize> {
    schedule.current().map(|slice| slice.id.parse().unwrap())
}

fn is_ready(graph: &Graph, id: usize, done: &[usize]) -> bool {
    let follows_done = |after: &Vec<usize>| after.iter().all(|earlier| done.contains(earlier));
    !done.contains(&id) && graph.iter().any(|(other, after)| *other == id && follows_done(after))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn agrees_with_a_naive_scheduler(graph in graphs(), steps in vec(0..3, 0..80)) {
        let mut schedule = Schedule::new(&plan(&graph)).unwrap();
        let (mut done, mut in_review) = (Vec::new(), false);
        for step in steps {
            let next = graph.iter().map(|slice| slice.0).find(|id| is_ready(&graph, *id, &done));
            prop_assert_eq!(current(&schedule), next);
            let is_live = |progress| matches!(progress, Progress::Open | Progress::InReview);
            let live = schedule.slices().filter(|(_, progress)| is_live(*progress));
            prop_assert_eq!(live.count(), usize::from(next.is_some()));
            if step == 0 {
                prop_assert_eq!(schedule.submit().is_ok(), !in_review && next.is_some());
                in_review = next.is_some();
            } else {
                let outcome = if step == 1 { schedule.approve() } else { schedule.reject() };
                prop_assert_eq!(outcome.is_ok(), in_review);
                done.extend(next.filter(|_| step == 1 && in_review));
                in_review = false;
            }
        }
    }

    #[test]
    fn an_amended_plan_keeps_what_is_done(
        before in graphs(),
        after in graphs(),
        finished in 0..6usize,
    ) {
        let mut schedule = Schedule::new(&plan(&before)).unwrap();
        let mut done = Vec::new();
        for _ in 0..finished.min(before.len()) {
            done.extend(current(&schedule));
            schedule.submit().and_then(|()| schedule.approve()).unwrap();
        }
        schedule.amend(&plan(&after)).unwrap();
        while let Some(id) = current(&schedule) {
            prop_assert!(is_ready(&after, id, &done));
            done.push(id);
            schedule.submit().and_then(|()| schedule.approve()).unwrap();
        }
        prop_assert!(after.iter().all(|(id, _)| done.contains(id)));
    }
}
