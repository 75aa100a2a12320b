//! The scheduler and the pattern checks, in process.

#![allow(clippy::unwrap_used, missing_docs)]

use std::{path::Path, time::Duration};

use criterion::{Criterion, criterion_group, criterion_main};
use phaselock_lint::Check;
use phaselock_slice::{Plan, Schedule, Surroundings};
use serde_json::json;

fn plan(slices: usize) -> String {
    let slice = |n: usize| {
        let after = if n == 0 { String::new() } else { format!("s{}, s{}", n / 2, n / 3) };
        let files = format!("src/m{n}/a.py, \"src/m{n}/lib/**\"");
        format!("  - {{id: s{n}, after: [{after}], files: [{files}]}}\n")
    };
    let sections = "## Call path\nOne calls the next.\n\
        ## Invariants\nThe order holds.\n\
        ## Seams\nThere are none.\n";
    format!("---\nslices:\n{}---\n# Large\n{sections}", (0..slices).map(slice).collect::<String>())
}

fn schedule(criterion: &mut Criterion) {
    for slices in [1_000, 10_000] {
        let (text, mut project) = (plan(slices), Surroundings::default());
        project.files = (0..slices).map(|n| format!("src/m{n}/lib/old.py")).collect();
        project.files.sort();
        criterion.bench_function(&format!("check and schedule {slices} slices"), |bencher| {
            bencher.iter(|| {
                let plan = Plan::parse(&text).unwrap();
                assert_eq!(plan.check(&project), []);
                let mut schedule = Schedule::new(&plan).unwrap();
                while schedule.current().is_some() {
                    schedule.submit().and_then(|()| schedule.approve()).unwrap();
                }
            });
        });
    }
}

/// 500 lines, which name `used` of the 200 forbidden functions.
fn php(used: usize) -> String {
    let method = |n: usize| {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|k| {
            if 4 * n + k < used { format!("legacy_{:03}", 4 * n + k) } else { "trim".into() }
        });
        format!(
            "    public function step{n}(array $items): string
    {{
        $total = {first}($items[0]);
        foreach ($items as $item) {{
            $total .= {second}($this->format($item, {n}));
        }}
        $note = {third}($total);
        return {fourth}($note);
    }}

"
        )
    };
    format!("<?php\nclass Cart\n{{\n{}}}\n", (0..50).map(method).collect::<String>())
}

fn checks(criterion: &mut Criterion) {
    let check = |n| {
        Check::parse(
            &format!("R-{n}"),
            "Do not",
            &json!({"pattern": format!("legacy_{n:03}($$$)"), "languages": ["php"]}),
        )
        .unwrap()
    };
    let checks: Vec<_> = (0..200).flat_map(check).collect();
    for used in [10, 200] {
        let source = php(used);
        criterion.bench_function(
            &format!("200 checks on 500 lines of PHP, {used} matching"),
            |bencher| {
                bencher.iter(|| {
                    assert_eq!(
                        Check::run_all(&checks, Path::new("."), "Cart.php", &source).unwrap().len(),
                        used
                    )
                });
            },
        );
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3));
    targets = schedule, checks
}
criterion_main!(benches);
