//! Builds a team's own data set: `eval collect`, `mine` and `judge`.

use std::{collections::BTreeSet, io::Write, path::Path};

use console::{Key, Term, style};
use phaselock_core::{Engine, Error, RealQuery};
use writ::eval::{DataSet, Question, Run};

use super::{
    Fallible,
    retrieve::{Mode, Prepared},
};
use crate::{
    Outcome,
    commands::rules::with_progress,
    view::{safe, say},
};

const POOL_DEPTH: usize = 3;

/// Replaces the file in one step, readable by the user alone.
fn save(file: &Path, content: &str) -> Fallible<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    staged.write_all(content.as_bytes())?;
    Ok(staged.persist(file).map(drop)?)
}

pub fn add(folder: &Path, queries: Vec<RealQuery>) -> Outcome {
    let mut data = DataSet::read(folder)?;
    let (before, mut labels) = (data.questions.len(), 0);
    for RealQuery { text, source, needed, .. } in queries {
        let id = data
            .questions
            .iter()
            .find(|question| question.text == text)
            .map(|question| question.id.clone())
            .unwrap_or_else(|| {
                let ids = (data.questions.len() + 1..).map(|number| format!("{source}-{number}"));
                let id = ids
                    .into_iter()
                    .find(|id| data.questions.iter().all(|question| question.id != *id))
                    .unwrap_or_default();
                let mut question = Question::new(&id, text);
                question.metadata.insert("set".into(), source.into());
                data.questions.push(question);
                id
            });
        for rule in &needed {
            if data.qrels.label(&id, rule).is_none() {
                data.qrels.set(&id, rule, 1, if source == "commit" { source } else { "check" });
                labels += 1;
            }
        }
    }
    let lines = data
        .questions
        .iter()
        .map(|question| serde_json::to_string(question).map(|line| line + "\n"));
    save(&folder.join("queries.jsonl"), &lines.collect::<Result<String, _>>()?)?;
    save(&folder.join("qrels.tsv"), &data.qrels.to_string())?;
    say(safe(&format!(
        "Added {} queries and {labels} labels to {}, which now has {} queries.",
        data.questions.len() - before,
        folder.display(),
        data.questions.len()
    )));
    Ok(true)
}

pub fn judge(engine: &Engine, folder: &Path) -> Outcome {
    let (terminal, mut data, encoder) = (Term::stdout(), DataSet::read(folder)?, engine.encoder());
    if !terminal.is_term() {
        return Err(Error::Refused("a person judges, at a terminal".into()).into());
    }
    let index = if data.rules.is_empty() {
        with_progress(|progress| engine.index(progress))?
    } else {
        super::retrieve::build(&data, encoder.as_ref(), None)?
    };
    say(
        "Does the rule help with the query?  y yes · n no · s skip this query · q quit. Each answer is saved at once.",
    );
    for (question, number) in data.questions.iter().zip(1..) {
        let mut pool = BTreeSet::new();
        for mut prepared in
            Prepared::all(std::slice::from_ref(question), &index, encoder.as_ref(), false)?
        {
            for mode in [Mode::Bm25, Mode::Vector, Mode::Hybrid] {
                pool.extend(
                    prepared
                        .search(&index, mode.stages(), POOL_DEPTH, &mut Run::default())?
                        .0
                        .hits
                        .into_iter()
                        .map(|hit| hit.id),
                );
            }
        }
        // In order of id, so that no retriever's ranking sways the judge.
        pool.retain(|id| data.qrels.label(&question.id, id).is_none());
        'rules: for rule in pool.iter().filter_map(|id| index.rule(id).ok()?) {
            say(format!(
                "\n{} {}",
                style(format!("Query {number} of {}:", data.questions.len())).cyan(),
                style(safe(&question.text)).bold()
            ));
            say(safe(&format!("[{}] {}\n{}\n[y/n/s/q]", rule.id, rule.title, rule.statement)));
            let grade = loop {
                match terminal.read_key()? {
                    Key::Char('y') => break 1,
                    Key::Char('n') => break 0,
                    Key::Char('s') => break 'rules,
                    Key::Char('q') | Key::Escape | Key::CtrlC => return Ok(true),
                    _ => {}
                }
            };
            data.qrels.set(&question.id, &rule.id, grade, "person");
            save(&folder.join("qrels.tsv"), &data.qrels.to_string())?;
        }
    }
    say("\nThat was the last. `phaselock eval run` scores the set.");
    Ok(true)
}
