//! `eval report`: the study as one page.

use std::path::PathBuf;

use clap::Args;
use phaselock_core::Engine;
use writ::eval::Interval;

use super::{
    Source,
    plot::{Plot, Series},
    retrieve,
    study::{Cell, KINDS, Study},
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

impl Study {
    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        KINDS.into_iter().filter(|kind| self.cells.iter().any(|cell| cell.kind == *kind))
    }

    fn largest(&self) -> usize {
        self.sizes.last().copied().unwrap_or_default()
    }

    fn quality(&self) -> String {
        let of_kind = |kind: &str| {
            let points = self.systems.iter().zip(0..).filter_map(|(system, n)| {
                Some(point(f64::from(n), self.cell(self.largest(), system, kind)?.quality))
            });
            (kind.to_owned(), points.collect())
        };
        let ticks = self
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
            series: self.kinds().map(of_kind).collect(),
        };
        let rows = self.cells.iter().filter(|cell| cell.size == self.largest());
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
            &format!("Among {} rules, with 95% bootstrap intervals.", self.largest()),
            &columns([plot.svg(), rows]),
        )
    }

    fn synthetic_against_real(&self) -> String {
        let gaps = table(
            ["Rules", "System", "Synthetic less real"],
            self.flattery.iter().map(|(size, system, gap)| {
                [size.to_string(), (*system).into(), with_interval(gap)]
            }),
        );
        let contrasts =
            self.contrasts.iter().filter(|contrast| contrast.size == self.largest()).map(
                |contrast| {
                    let ([first, second], difference) = (contrast.systems, &contrast.difference);
                    [
                        format!("{second} less {first}"),
                        contrast.kind.into(),
                        with_interval(&difference.interval),
                        difference.queries_needed(0.05).to_string(),
                    ]
                },
            );
        let contrasts =
            table(["Systems", "Queries", "Difference", "Queries to show 0.05"], contrasts);
        let lead = match gaps.is_empty() {
            true => {
                "No rule has both real and model-written queries, so this set cannot tell how far the second flatter. The systems compare like this."
            }
            false => {
                "How far model-written queries flatter, paired by rule, and whether both kinds order the systems alike."
            }
        };
        section(
            "Synthetic against real queries",
            lead,
            &columns([gaps, contrasts].into_iter().filter(|part| !part.is_empty())),
        )
    }

    fn by_size(&self) -> String {
        let plot =
            |kind: &str, y_label: &str, most: f64, value: &dyn Fn(f64, &Cell) -> [f64; 4]| {
                let of_system = |system: &&str| {
                    (
                        (*system).to_owned(),
                        self.sizes
                            .iter()
                            .filter_map(|size| {
                                Some(value((*size as f64).ln(), self.cell(*size, system, kind)?))
                            })
                            .collect(),
                    )
                };
                let ticks =
                    self.sizes.iter().map(|size| ((*size as f64).ln(), size.to_string())).collect();
                Plot {
                    x_label: "rules in the book",
                    y_label,
                    ticks,
                    most,
                    has_lines: true,
                    series: self.systems.iter().map(of_system).collect(),
                }
                .svg()
            };
        let quality = self.kinds().map(|kind| {
            plot(kind, &format!("MRR@5, {kind} queries"), 1.0, &|x, cell| point(x, cell.quality))
        });
        let slowest = self.cells.iter().map(|cell| cell.median_ms).fold(0.0, f64::max).ceil();
        let latency = self.kinds().take(1).map(|kind| {
            plot(kind, "median latency, ms", slowest, &|x, cell| {
                [x, cell.median_ms, cell.median_ms, cell.median_ms]
            })
        });
        section(
            "Quality and latency against size",
            "A smaller book holds the query's rules and others drawn at random. Latency includes embedding the query.",
            &columns(quality.chain(latency)),
        )
    }

    fn abstention(&self) -> String {
        let [needing, idle] = &self.evidence;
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
        let at =
            |threshold: f64| [1.0 - share(idle, threshold), share(needing, threshold), 0.0, 0.0];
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
            "The hook answers {:.0}% of {} queries, and is silent on {:.0}% of {} texts that need no rule.",
            100.0 * at(0.0)[1],
            needing.len(),
            100.0 * at(0.0)[0],
            idle.len()
        );
        section("Abstention", &lead, &plot.svg())
    }

    fn word_overlap(&self) -> String {
        let curve = |(kind, shares): (&&str, &Vec<f64>)| {
            let at_least = |step: i32| {
                [
                    f64::from(step) / 10.0,
                    shares.iter().filter(|share| **share >= f64::from(step) / 10.0).count() as f64
                        / shares.len() as f64,
                    0.0,
                    0.0,
                ]
            };
            ((*kind).to_owned(), (0..=10).map(at_least).collect())
        };
        let plot = Plot {
            x_label: "at least this share of its words is in its rule",
            y_label: "share of queries",
            ticks: share_ticks(),
            most: 1.0,
            has_lines: true,
            series: self.overlap.iter().map(curve).collect(),
        };
        let means = self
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

    fn failures(&self) -> String {
        let never = &self.never_retrieved;
        let lead = format!(
            "{} of {} rules are in no query's top five{}",
            never.len(),
            self.rules,
            if never.len() > MOST_NEVER_RETRIEVED { ". The first of them:" } else { "." }
        );
        let names = never[..never.len().min(MOST_NEVER_RETRIEVED)].join(", ");
        let misses = self.misses.iter().map(|miss| {
            [
                miss.query.chars().take(240).collect(),
                miss.wanted.clone(),
                miss.rank.map_or(">100".into(), |rank| rank.to_string()),
                miss.found.clone(),
            ]
        });
        section(
            "Rules never retrieved",
            &lead,
            &format!("<p class=\"files\">{}</p>", escaped(&names)),
        ) + &section(
            "The worst misses",
            "Labels may be incomplete: what was found can be right too.",
            &table(["Query", "Labelled rule", "Rank", "Found first"], misses),
        )
    }
}

pub fn run(engine: &Engine, options: &Options) -> Outcome {
    let (data, encoder) = (options.source.read(engine)?, engine.encoder());
    if data.rules.is_empty()
        || data.questions.iter().all(|question| data.qrels.relevant(&question.id).next().is_none())
    {
        return Err("no query has a relevant rule; add labels with `phaselock eval judge`".into());
    }
    let whole = retrieve::build(&data, encoder.as_ref(), options.source.cache.as_deref())?;
    let usual = [125, 25, 5, 1]
        .map(|part| data.rules.len() / part)
        .into_iter()
        .filter(|size| *size >= 10.min(data.rules.len()));
    let sizes = if options.sizes.is_empty() { usual.collect() } else { options.sizes.clone() };
    let study = Study::run(&data, &whole, encoder.as_ref(), &sizes, options.source.known_language)?;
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
        study.quality(),
        study.synthetic_against_real(),
        study.by_size(),
        columns([study.abstention(), study.word_overlap()]),
        study.failures(),
    ];
    crate::commands::write_file(
        &options.out,
        &page("Does retrieval hold on real queries?", &body.concat()),
    )?;
    show(options.json, &study, |_| safe(&options.out.display().to_string()), true)
}
