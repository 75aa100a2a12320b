//! Indexes a shop and checks modules in it: `survey ROOT INDEX [FILE_OF_A_MODULE...]`.

use std::{path::Path, time::Instant};

use phaselock_shop::{Care, Shop, build};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [root, index, paths @ ..] = &arguments[..] else {
        return Err("give a root and a file".into());
    };
    let (root, index, start) = (Path::new(root), Path::new(index), Instant::now());
    std::fs::write(index, build(root, None, &[], Care::Files).unwrap_or_default())?;
    let shop = Shop::open(root, index).ok_or("the index does not open")?;
    eprintln!("indexed {} files in {:?}", shop.files(), start.elapsed());
    for problem in shop.check_modules(paths) {
        let severity = if problem.is_error { "error" } else { "warning" };
        println!(
            "{severity} {} {}:{} {}",
            problem.rule,
            problem.path,
            problem.line,
            problem.text()
        );
    }
    eprintln!("finished after {:?}", start.elapsed());
    Ok(())
}
