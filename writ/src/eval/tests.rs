use super::*;
use crate::{Error, IndexBuilder, Rule};

/// Three rules, a query that names each of them, and one text that needs no rule.
fn small_data_set() -> DataSet {
    let mut data = DataSet::default();
    let titles = [("SQL", "Bind SQL values"), ("LOG", "Mask passwords"), ("TZ", "Store UTC times")];
    for (id, title) in titles {
        data.rules.push(Rule::new(id, title, ""));
        let query = data.add_question(title, "commit");
        data.add_relevant(&query, id, "commit");
    }
    data.add_question("thank you", "none");
    data
}

/// Labels and a run in which query `n` has its one relevant rule at `ranks[n]`.
fn ranked(ranks: &[usize]) -> (Qrels, Run) {
    let (mut qrels, mut run) = (Qrels::default(), Run::default());
    for (n, rank) in ranks.iter().enumerate() {
        qrels.set(&format!("q{n}"), "r0", 1, "person");
        let others = ["r1", "r2", "r3"].into_iter().take(rank - 1).map(|id| (id, 1.0));
        run.set(&format!("q{n}"), others.chain([("r0", 0.0)]));
    }
    (qrels, run)
}

fn compare_ranks(before: &[usize], after: &[usize]) -> Comparison {
    let (qrels, baseline) = ranked(before);
    compare(&qrels, &baseline, &ranked(after).1, Metric::MRR_AT_5, 0)
}

#[test]
fn a_verdict_needs_enough_queries() {
    assert_eq!(compare_ranks(&[2; 20], &[1; 20]).verdict, Verdict::Better);
    assert_eq!(compare_ranks(&[1; 20], &[2; 20]).verdict, Verdict::Worse);
    assert_eq!(compare_ranks(&[1; 4], &[1; 4]).verdict, Verdict::Same);
    assert_eq!(compare_ranks(&[1; 4], &[2; 4]).verdict, Verdict::Unknown);
}

#[test]
fn a_comparison_lists_the_largest_change_first() {
    let comparison = compare_ranks(&[2, 4, 1], &[1, 1]);
    assert_eq!(comparison.won, ["q1", "q0"]);
    assert_eq!(comparison.lost, ["q2"]);
    assert_eq!(comparison.missing, ["q2"]);
}

#[test]
fn each_source_of_labels_is_scored_alone() {
    let (mut qrels, run) = ranked(&[1, 2]);
    qrels.set("q1", "r0", 1, "check");
    let sources = score_by_source(&qrels, &run, &[Metric::MRR_AT_5], 0);
    let mean = |source: &str| sources[source].metrics["mrr@5"].interval.mean;
    assert_eq!((mean("person"), mean("check")), (1.0, 0.5));
}

#[test]
fn a_run_scores_its_results_and_counts_silence() {
    let data = small_data_set();
    let options = RunOptions { without: vec![Stage::Title], ..RunOptions::default() };
    let measurement = Experiment::new(&data).unwrap().run(&options).unwrap();
    assert_eq!(measurement.scores.metrics["mrr@5"].interval.mean, 1.0);
    assert_eq!(measurement.run.ranking("commit-2").next(), Some("LOG"));
    assert!(measurement.stages.words && !measurement.stages.title && !measurement.stages.vectors);
    let Abstention { needing_a_rule, none, with_the_right_rule } = measurement.abstention;
    assert_eq!(with_the_right_rule.answered, needing_a_rule.answered);
    assert_eq!((needing_a_rule.queries, none.queries, none.answered), (3, 1, 0));
}

#[test]
fn what_cannot_be_measured_is_an_error() {
    let mut data = small_data_set();
    let by_vectors = RunOptions { mode: Some(Mode::Vector), ..RunOptions::default() };
    assert!(matches!(Experiment::new(&data).unwrap().run(&by_vectors), Err(Error::NoVectors)));
    data.qrels = Qrels::default();
    assert!(matches!(Experiment::new(&data).unwrap().study(&[]), Err(Error::NoRelevantRule)));
    data.questions.push(Question::new("two words", ""));
    assert!(matches!(Experiment::new(&data), Err(Error::Invalid(_))));
    let empty = tempfile::tempdir().unwrap();
    assert!(matches!(DataSet::read_all(&[empty.path()]), Err(Error::NoQueries(_))));
}

#[test]
fn a_study_pairs_synthetic_queries_with_real_ones_by_rule() {
    let mut data = small_data_set();
    let mut unrelated = Question::new("written", "zebra");
    unrelated.metadata.insert("written_by".into(), "model".into());
    data.questions.push(unrelated);
    data.add_relevant("written", "SQL", "model");
    let study = Experiment::new(&data).unwrap().study(&[99, 2]).unwrap();
    assert_eq!(study.sizes, [2, 3]);
    assert_eq!(study.cell(3, "Writ", QueryKind::Real).unwrap().quality.mean, 1.0);
    assert_eq!(Vec::from_iter(study.flattery.iter().map(|one| one.gap.mean)), [-1.0; 4]);
    assert_eq!(Vec::from_iter(study.misses.iter().map(|miss| &miss.query)), ["zebra"]);
    let json = serde_json::to_value(&study).unwrap();
    assert_eq!(json["flattery"][0][1], "BM25");
    assert_eq!(json["evidence"][1].as_array().unwrap().len(), 1);
}

#[test]
fn gathering_keeps_earlier_queries_and_judgements() {
    let mut data = small_data_set();
    assert_eq!(data.add_question("Mask passwords", "journal"), "commit-2");
    data.qrels.set("commit-2", "SQL", 0, "person");
    assert!(!data.add_relevant("commit-2", "SQL", "check"));
    assert!(data.add_relevant("commit-2", "GONE", "check"));
    assert_eq!(data.unknown_rules(), ["GONE"]);

    let folder = tempfile::tempdir().unwrap();
    data.save_questions(folder.path()).unwrap();
    data.save_labels(folder.path()).unwrap();
    let saved = DataSet::read(folder.path()).unwrap();
    assert_eq!((saved.questions, saved.qrels), (data.questions, data.qrels));
}

#[test]
fn the_pool_is_in_order_of_id_and_leaves_out_what_is_judged() {
    let index = IndexBuilder::new(small_data_set().rules).build().unwrap();
    let question = Question::new("q", "store UTC times, bind SQL values, passwords");
    let qrels = Qrels::parse("q 0 SQL 0").unwrap();
    let pool = unjudged_pool(&question, &qrels, &index, None).unwrap();
    assert_eq!(Vec::from_iter(pool.iter().map(|rule| &rule.id)), ["LOG", "TZ"]);
}
