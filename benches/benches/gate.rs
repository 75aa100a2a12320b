//! The gate's decisions through `Engine::hook`, without the cost of starting a process.

#![allow(clippy::unwrap_used, missing_docs)]

use std::{fs, path::Path, process::Command};

use criterion::{Criterion, criterion_group, criterion_main};
use phaselock_core::{Engine, Environment, Host, Setup};
use serde_json::json;

const PLAN: &str = "---\ntier: patch\nslices: [{id: fix, files: [cart.py]}]\n---\nFix the total.\n";

/// A project with the Python pack, whose approved plan opens `cart.py`.
fn open_project(root: &Path, home: &Path) -> Engine {
    assert!(Command::new("git").arg("init").current_dir(root).output().unwrap().status.success());
    let mut environment = Environment::from_variables(|name| (name == "HOME").then(|| home.into()));
    environment.has_terminal = true;
    let engine = Engine::new(root, environment);
    let mut setup = Setup::default();
    setup.packs = vec!["python".into()];
    engine.apply(&engine.plan_init(&setup).unwrap()).unwrap();
    engine.index_rules(&|_, _| {}).unwrap();
    fs::create_dir_all(root.join(".phaselock/plans")).unwrap();
    fs::write(root.join(".phaselock/plans/fix.md"), PLAN).unwrap();
    engine.approve(&engine.pending(None).unwrap().unwrap()).unwrap();
    engine
}

fn decisions(criterion: &mut Criterion) {
    let (root, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let engine = open_project(root.path(), home.path());
    let write = |path| json!({"kind": "write", "path": path, "content": "total = 0\n".repeat(200)});
    let reader = json!({"kind": "shell", "command": "grep -rn total src | head -20"});
    for (name, tool, expected) in [
        ("gate: a write passed", write("cart.py"), "{}"),
        ("gate: a write denied", write("other.py"), "outside-slice"),
        ("gate: a command that only reads", reader, "{}"),
    ] {
        let payload = json!({"event": "before", "session": "bench", "tool": tool}).to_string();
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                let reply = engine.hook(Host::Generic, None, payload.as_bytes());
                assert!(reply.stdout.contains(expected), "{}", reply.stdout);
            });
        });
    }
}

criterion_group!(benches, decisions);
criterion_main!(benches);
