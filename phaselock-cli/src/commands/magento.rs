//! `phaselock magento`.

use phaselock_core::{Engine, ShopAnswer};

use crate::{
    Outcome,
    arguments::Magento,
    view::{counted, safe, show},
};

pub fn run(engine: &Engine, command: Magento) -> Outcome {
    match command {
        Magento::Index(json) => {
            let files = engine.index_shop()?;
            let said = format!("The shop's index holds {}.", counted(files, "file"));
            show(json, &serde_json::json!({"files": files}), |_| said, true)
        }
        Magento::Find { name, json } => {
            let answer = engine.find_in_shop(&name)?;
            show(json, &answer, |answer| safe(&as_text(&name, answer)), !answer.matches.is_empty())
        }
    }
}

fn as_text(name: &str, answer: &ShopAnswer) -> String {
    let mut lines = Vec::new();
    for found in &answer.matches {
        lines.push(format!("{} {}  {}:{}", found.kind, found.name, found.path, found.line));
        lines.extend(found.details.iter().map(|detail| format!("  {detail}")));
    }
    if lines.is_empty() {
        lines.push(format!("The installed code has nothing named {name}."));
        lines.extend(answer.similar.iter().map(|other| format!("  similar: {other}")));
    }
    lines.join("\n")
}
