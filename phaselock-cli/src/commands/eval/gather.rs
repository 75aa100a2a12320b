//! Builds a team's own data set: `eval collect`, `mine` and `judge`.

use std::path::Path;

use console::{Key, Term, style};
use phaselock_core::{Engine, Error, RealQuery};
use writ::{
    IndexBuilder,
    eval::{DataSet, unjudged_pool},
};

use crate::{
    Outcome,
    commands::rules::with_progress,
    view::{safe, say},
};

pub fn add(folder: &Path, queries: Vec<RealQuery>) -> Outcome {
    let mut data = DataSet::read(folder)?;
    let (before, mut labels) = (data.questions.len(), 0);
    for RealQuery { text, source, needed, .. } in queries {
        let id = data.add_question(&text, source);
        // A commit names its rules itself. A prompt's rules are those whose checks fired after it.
        let label_source = if source == "commit" { source } else { "check" };
        for rule in &needed {
            labels += usize::from(data.add_relevant(&id, rule, label_source));
        }
    }
    data.save_questions(folder)?;
    data.save_labels(folder)?;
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
        let builder = IndexBuilder::new(data.rules.clone()).encoder(encoder.as_ref());
        with_progress(|progress| builder.progress(progress).build())?
    };
    say("Does the rule help with the query?  y yes · n no · s skip this query · q quit. \
         Each answer is saved at once.");
    let is_own_book = data.rules.is_empty();
    if is_own_book {
        say("For a rule of your team's, a says yes and adds the query to the rule's `asks`.");
    }
    for (question, number) in data.questions.clone().iter().zip(1..) {
        'rules: for rule in unjudged_pool(question, &data.qrels, &index, encoder.as_ref())? {
            say(format!(
                "\n{} {}",
                style(format!("Query {number} of {}:", data.questions.len())).cyan(),
                style(safe(&question.text)).bold()
            ));
            say(safe(&format!("[{}] {}\n{}\n[y/n/s/q]", rule.id, rule.title, rule.statement)));
            let grade = loop {
                match terminal.read_key()? {
                    Key::Char('y') => break 1,
                    Key::Char('a') if is_own_book => match engine.add_ask(&rule.id, &question.text)
                    {
                        Ok(file) => {
                            // The rule now quotes the query, so it no longer tests retrieval.
                            data.questions[number - 1].metadata.insert("set".into(), "ask".into());
                            data.save_questions(folder)?;
                            say(safe(&format!("Added to {file}.")));
                            break 1;
                        }
                        Err(error) => say(safe(&format!("Not added: {error}.\n[y/n/s/q]"))),
                    },
                    Key::Char('n') => break 0,
                    Key::Char('s') => break 'rules,
                    Key::Char('q') | Key::Escape | Key::CtrlC => return Ok(true),
                    _ => {}
                }
            };
            data.qrels.set(&question.id, &rule.id, grade, "person");
            data.save_labels(folder)?;
        }
    }
    say("\nThat was the last. `phaselock eval run` scores the set.");
    Ok(true)
}
