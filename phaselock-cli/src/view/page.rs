//! Self-contained HTML pages. They have no scripts, and their content security policy blocks any
//! that might be injected.

use phaselock_core::{FileDiff, Review};

use super::{
    graph,
    highlight::highlighted,
    review::{counts, remarks, verdicts},
    safe,
};

pub fn escaped(text: &str) -> String {
    safe(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{0}</title><style>\n{1}</style></head>\n\
         <body><main><h1>{0}</h1>\n{body}\n</main></body></html>\n",
        escaped(title),
        include_str!("page.css"),
    )
}

fn diff_table(file: &FileDiff, review: &Review) -> String {
    let (mut html, mut numbers) = (String::new(), [0u32; 2]);
    for (index, line) in file.diff.lines().enumerate() {
        let mark = if file.earlier.binary_search(&index).is_ok() { "*" } else { "" };
        let (sign, code) = line.split_at_checked(1).unwrap_or_default();
        let (class, sides) = match sign {
            "+" => ("added", [false, true]),
            "-" => ("removed", [true, false]),
            " " => ("same", [true, true]),
            _ => {
                let starts = line
                    .split(' ')
                    .filter_map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                numbers.iter_mut().zip(starts).for_each(|(number, start)| *number = start);
                html +=
                    &format!("<tr class=\"hunk\"><td colspan=\"4\">{}</td></tr>\n", escaped(line));
                continue;
            }
        };
        let [old, new] =
            [0, 1].map(|side| if sides[side] { numbers[side].to_string() } else { String::new() });
        html += &format!(
            "<tr class=\"{class}\"><td>{old}</td><td>{new}</td><td>{sign}{mark}</td>\
             <td class=\"code\">{}</td></tr>\n",
            highlighted(&file.path, code)
        );
        for finding in
            review.evidence.findings.iter().filter(|finding| {
                sides[1] && finding.path == file.path && finding.line == numbers[1]
            })
        {
            html += &format!(
                "<tr class=\"finding\"><td colspan=\"4\">{}</td></tr>\n",
                escaped(&format!("{} {}: {}", finding.tool, finding.rule, finding.message))
            );
        }
        numbers = [0, 1].map(|side| numbers[side] + u32::from(sides[side]));
    }
    format!(
        "<table class=\"diff\"><col class=\"number\"><col class=\"number\"><col class=\"sign\">\
         <col>\n{html}</table>"
    )
}

pub fn review_page(review: &Review) -> String {
    let mut html = format!(
        "<p class=\"lead\">{}</p>\n",
        escaped(&format!("Plan {} · {}", review.plan, review.state.replace('_', " ")))
    );
    html.extend(
        (!review.slices.is_empty())
            .then(|| format!("<div class=\"wide\">{}</div>\n", graph::svg(&review.slices))),
    );
    html += "<div class=\"columns\"><section><h2>Evidence</h2><ul class=\"verdicts\">";
    html.extend(verdicts(&review.evidence).iter().map(|(is_good, words)| {
        format!("<li class=\"{}\">{}</li>", if *is_good { "good" } else { "bad" }, escaped(words))
    }));
    html.extend(
        review
            .evidence
            .findings
            .iter()
            .map(|finding| format!("<li class=\"detail\">{}</li>", escaped(&finding.to_string()))),
    );
    html += "</ul>";
    html.extend(
        review
            .evidence
            .test
            .iter()
            .filter(|test| !test.output.is_empty())
            .map(|test| format!("<pre>{}</pre>", escaped(&test.output))),
    );
    html.extend(
        review
            .evidence
            .remark
            .iter()
            .map(|remark| format!("<h2>Last time</h2><p>{}</p>", escaped(remark))),
    );
    html += "<h2>Files</h2><ul class=\"files\">";
    for (n, file) in review.files.iter().enumerate() {
        let [added, removed] = counts(file);
        html += &format!(
            "<li><a href=\"#file-{n}\">{}</a> <ins>+{added}</ins> <del>−{removed}</del> \
             <small>{}</small></li>",
            escaped(&file.path),
            escaped(&remarks(file))
        );
    }
    html.extend(review.untouched.iter().map(|file| {
        format!("<li>{} <small>planned, not changed</small></li>", escaped(file.as_str()))
    }));
    html += "</ul></section><section><h2>The plan's intent</h2><div class=\"intent\">";
    html.extend(review.intent.lines().map(|line| {
        if line.starts_with('#') {
            format!("<b>{}</b>\n", escaped(line))
        } else {
            escaped(line) + "\n"
        }
    }));
    html += "</div></section></div>\n";
    for (n, file) in review.files.iter().chain(&review.unknown).enumerate() {
        html.extend((n == review.files.len()).then_some("<h2>Not part of this review</h2>"));
        html += &format!(
            "<section class=\"file\" id=\"file-{n}\"><h3>{} <small>{}</small></h3>{}</section>\n",
            escaped(&file.path),
            escaped(&remarks(file)),
            diff_table(file, review)
        );
    }
    html += "<p class=\"lead\">Decide at a terminal, with <code>phaselock approve</code> or \
     <code>phaselock reject REASON</code>.</p>";
    page(
        &format!(
            "{}: {}",
            if review.title.is_empty() { &review.plan } else { &review.title },
            review.slice
        ),
        &html,
    )
}
