//! `eval report`: the study as one page.

use std::path::PathBuf;

use clap::Args;
use phaselock_core::Engine;
use writ::eval::{Cell, Contrast, Flattery, Interval, QueryKind, Study};

use super::{
    Source,
    plot::{Plot, Series},
    with_interval,
};
use crate::{
    Outcome,
    arguments::Json,
    view::{escaped, page, safe, show},
};

const MOST_NEVER_RETRIEVED: usize = 40;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Sizes of rule book to try [default: the whole, and 5, 25 and 125 times smaller]
    #[arg(long, value_delimiter = ',')]
    sizes: Vec<usize>,
    /// The page
    #[arg(long, value_name = "FILE", default_value = "phaselock-report.html")]
    out: PathBuf,
    #[command(flatten)]
    json: Json,
}

fn section(title: &str, lead: &str, body: &str) -> String {
    format!("<h2>{title}</h2><p class=\"lead\">{}</p>{body}\n", escaped(lead))
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows
        .map(|row| {
            format!("<tr>{}</tr>", row.map(|cell| format!("<td>{}</td>", escaped(&cell))).concat())
        })
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "<table class=\"data\"><tr>{}</tr>{rows}</table>",
            head.map(|name| format!("<th>{name}</th>")).concat()
        )
    }
}

fn columns(parts: impl IntoIterator<Item = String>) -> String {
    format!(
        "<div class=\"columns\">{}</div>",
        parts.into_iter().map(|part| format!("<div>{part}</div>")).collect::<String>()
    )
}

fn point(x: f64, interval: Interval) -> [f64; 4] {
    [x, interval.mean, interval.low, interval.high]
}

fn share_ticks() -> Vec<(f64, String)> {
    (0..=4).map(|step| (f64::from(step) / 4.0, format!("{}%", 25 * step))).collect()
}

/// The kinds of query that the study has results for.
fn kinds(study: &Study) -> impl Iterator<Item = QueryKind> {
    let is_present = |kind: &QueryKind| study.cells.iter().any(|cell| cell.kind == *kind);
    [QueryKind::Real, QueryKind::Synthetic].into_iter().filter(is_present)
}

fn largest(study: &Study) -> usize {
    study.sizes.last().copied().unwrap_or_default()
}

fn quality(study: &Study) -> String {
    let of_kind = |kind: QueryKind| {
        let points = study.systems.iter().zip(0..).filter_map(|(system, n)| {
            Some(point(f64::from(n), study.cell(largest(study), system, kind)?.quality))
        });
        (kind.to_string(), points.collect())
    };
    let ticks = study
        .systems
        .iter()
        .zip(0..)
        .map(|(system, n)| (f64::from(n), (*system).to_owned()))
        .collect();
    let plot = Plot {
        x_label: "",
        y_label: "MRR@5",
        ticks,
        most: 1.0,
        has_lines: false,
        series: kinds(study).map(of_kind).collect(),
    };
    let rows = study.cells.iter().filter(|cell| cell.size == largest(study));
    let rows = table(
        ["System", "Queries", "MRR@5"],
        rows.map(|cell| {
            [
                cell.system.into(),
                format!("{} {}", cell.queries, cell.kind),
                with_interval(&cell.quality),
            ]
        }),
    );
    section(
        "Quality",
        &format!("Among {} rules, with 95% bootstrap intervals.", largest(study)),
        &columns([plot.svg(), rows]),
    )
}

fn flattery_row(flattery: &Flattery) -> [String; 3] {
    [flattery.size.to_string(), flattery.system.into(), with_interval(&flattery.gap)]
}

fn contrast_row(contrast: &Contrast) -> [String; 4] {
    let ([first, second], difference) = (contrast.systems, &contrast.difference);
    [
        format!("{second} less {first}"),
        contrast.kind.to_string(),
        with_interval(&difference.interval),
        difference.queries_needed(0.05).to_string(),
    ]
}

fn synthetic_against_real(study: &Study) -> String {
    let gaps =
        table(["Rules", "System", "Synthetic less real"], study.flattery.iter().map(flattery_row));
    let contrasts = study.contrasts.iter().filter(|contrast| contrast.size == largest(study));
    let contrasts = table(
        ["Systems", "Queries", "Difference", "Queries to show 0.05"],
        contrasts.map(contrast_row),
    );
    let lead = if gaps.is_empty() {
        "No rule has both real and model-written queries, so this set cannot tell how far the \
         second flatter. The systems compare like this."
    } else {
        "How far model-written queries flatter, paired by rule, and whether both kinds order the \
         systems alike."
    };
    section(
        "Synthetic against real queries",
        lead,
        &columns([gaps, contrasts].into_iter().filter(|part| !part.is_empty())),
    )
}

/// Plots each system's cells against the size of the book, on a logarithmic axis.
fn size_plot(
    study: &Study,
    kind: QueryKind,
    y_label: &str,
    most: f64,
    point_at: impl Fn(f64, &Cell) -> [f64; 4],
) -> String {
    let x = |size: usize| (size as f64).ln();
    let of_system = |system: &&str| {
        let cells = study.sizes.iter().filter_map(|size| study.cell(*size, system, kind));
        ((*system).to_owned(), cells.map(|cell| point_at(x(cell.size), cell)).collect())
    };
    let ticks = study.sizes.iter().map(|size| (x(*size), size.to_string())).collect();
    let series = study.systems.iter().map(of_system).collect();
    Plot { x_label: "rules in the book", y_label, ticks, most, has_lines: true, series }.svg()
}

fn by_size(study: &Study) -> String {
    let quality = kinds(study).map(|kind| {
        let label = format!("MRR@5, {kind} queries");
        size_plot(study, kind, &label, 1.0, |x, cell| point(x, cell.quality))
    });
    let slowest = study.cells.iter().map(|cell| cell.median_ms).fold(0.0, f64::max).ceil();
    let latency = kinds(study).take(1).map(|kind| {
        size_plot(study, kind, "median latency, ms", slowest, |x, cell| {
            [x, cell.median_ms, cell.median_ms, cell.median_ms]
        })
    });
    section(
        "Quality and latency against size",
        "A smaller book holds the query's rules and others drawn at random. \
         Latency includes embedding the query.",
        &columns(quality.chain(latency)),
    )
}

fn abstention(study: &Study) -> String {
    let (needing, idle) = (&study.evidence.needing_a_rule, &study.evidence.none);
    if idle.is_empty() {
        return section(
            "Abstention",
            "The set has no texts that need no rule. Give some the metadata \"set\": \"none\".",
            "",
        );
    }
    let share = |values: &[f64], threshold: f64| {
        values.iter().filter(|value| **value >= threshold).count() as f64 / values.len() as f64
    };
    let at = |threshold: f64| [1.0 - share(idle, threshold), share(needing, threshold), 0.0, 0.0];
    let mut thresholds: Vec<_> = needing.iter().chain(idle).copied().collect();
    thresholds.sort_by(f64::total_cmp);
    let series: Vec<Series> = vec![
        ("any threshold".into(), thresholds.into_iter().map(at).collect()),
        ("the hook's".into(), vec![at(0.0)]),
    ];
    let plot = Plot {
        x_label: "silent on texts that need no rule",
        y_label: "queries answered",
        ticks: share_ticks(),
        most: 1.0,
        has_lines: true,
        series,
    };
    let lead = format!(
        "The hook answers {:.0}% of {} queries, and is silent on {:.0}% of {} texts \
         that need no rule.",
        100.0 * at(0.0)[1],
        needing.len(),
        100.0 * at(0.0)[0],
        idle.len()
    );
    section("Abstention", &lead, &plot.svg())
}

fn word_overlap(study: &Study) -> String {
    let curve = |(kind, shares): (&QueryKind, &Vec<f64>)| {
        let at_least = |step: i32| {
            [
                f64::from(step) / 10.0,
                shares.iter().filter(|share| **share >= f64::from(step) / 10.0).count() as f64
                    / shares.len() as f64,
                0.0,
                0.0,
            ]
        };
        (kind.to_string(), (0..=10).map(at_least).collect())
    };
    let plot = Plot {
        x_label: "at least this share of its words is in its rule",
        y_label: "share of queries",
        ticks: share_ticks(),
        most: 1.0,
        has_lines: true,
        series: study.overlap.iter().map(curve).collect(),
    };
    let means = study
        .overlap
        .iter()
        .map(|(kind, shares)| format!("{kind} {}", with_interval(&Interval::of(shares, 0))));
    section(
        "Word overlap",
        &format!(
            "Words of four letters or more. Mean share: {}.",
            means.collect::<Vec<_>>().join("; ")
        ),
        &plot.svg(),
    )
}

fn failures(study: &Study) -> String {
    let never = &study.never_retrieved;
    let lead = format!(
        "{} of {} rules are in no query's top five{}",
        never.len(),
        study.rules,
        if never.len() > MOST_NEVER_RETRIEVED { ". The first of them:" } else { "." }
    );
    let names = never[..never.len().min(MOST_NEVER_RETRIEVED)].join(", ");
    let misses = study.misses.iter().map(|miss| {
        [
            miss.query.chars().take(240).collect(),
            miss.wanted.clone(),
            miss.rank.map_or(">100".into(), |rank| rank.to_string()),
            miss.found.clone(),
        ]
    });
    section("Rules never retrieved", &lead, &format!("<p class=\"files\">{}</p>", escaped(&names)))
        + &section(
            "The worst misses",
            "Labels may be incomplete: what was found can be right too.",
            &table(["Query", "Labelled rule", "Rank", "Found first"], misses),
        )
}

pub fn run(engine: &Engine, options: &Options) -> Outcome {
    let (data, encoder) = (options.source.read(engine)?, engine.encoder());
    let study = options
        .source
        .experiment(&data, encoder.as_ref(), |experiment| experiment.study(&options.sizes))?;
    let lead = format!(
        "<p class=\"lead\">{} rules and {} queries.{}</p>",
        study.rules,
        data.questions.len(),
        if encoder.is_none() {
            " The model is not installed, so Writ is lexical here."
        } else {
            ""
        }
    );
    let body = [
        lead,
        quality(&study),
        synthetic_against_real(&study),
        by_size(&study),
        columns([abstention(&study), word_overlap(&study)]),
        failures(&study),
    ];
    crate::commands::write_file(
        &options.out,
        &page("Does retrieval hold on real queries?", &body.concat()),
    )?;
    show(options.json, &study, |_| safe(&options.out.display().to_string()), true)
}
