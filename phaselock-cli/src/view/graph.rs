//! A plan's slices: in the terminal, as Mermaid and as SVG.

use std::collections::HashMap;

use console::style;
use phaselock_core::SliceStatus;
use phaselock_slice::Progress;

use super::{escaped, lines, one_line};

fn label(progress: Progress) -> &'static str {
    match progress {
        Progress::Done => "done",
        Progress::Open => "open",
        Progress::InReview => "in review",
        Progress::Queued => "queued",
        _ => "pending",
    }
}

pub fn files(status: &SliceStatus) -> String {
    status.slice.files.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// The length of the longest chain of slices before each one. In `slices`, each must come later
/// than those that its `after` names.
fn depths(slices: &[SliceStatus]) -> HashMap<&str, usize> {
    let mut depths = HashMap::<_, usize>::new();
    for SliceStatus { slice, .. } in slices {
        let depth = slice
            .after
            .iter()
            .filter_map(|id| depths.get(id.as_str()))
            .max()
            .map_or(0, |deepest| deepest + 1);
        depths.insert(slice.id.as_str(), depth);
    }
    depths
}

/// Draws the slices for the terminal. With `in_full`, it also lists the files that each may write
/// and the command that it runs.
pub fn graph(slices: &[SliceStatus], in_full: bool) -> String {
    const DEEPEST_INDENT: usize = 8;
    let depths = depths(slices);
    lines(slices, |status| {
        let slice = &status.slice;
        let indent = "  ".repeat(1 + depths[slice.id.as_str()].min(DEEPEST_INDENT));
        let (mark, state) = match status.progress {
            Progress::Done => (style("✓").green(), "  done"),
            Progress::Open => (style("▶").cyan(), "  open"),
            Progress::InReview => (style("◆").yellow(), "  in review"),
            Progress::Queued => (style("◇").yellow(), "  queued"),
            _ => (style("○").dim(), ""),
        };
        let after = if slice.after.is_empty() {
            String::new()
        } else {
            format!("  (after {})", slice.after.join(", "))
        };
        let mut text = format!(
            "{indent}{mark} {}{state}{}",
            style(one_line(&slice.id)).bold(),
            style(one_line(&after)).dim()
        );
        if in_full && status.progress != Progress::Done {
            text.extend(
                slice.files.iter().map(|file| format!("\n{indent}    {}", one_line(file.as_str()))),
            );
            text.extend(slice.verify.iter().map(|command| {
                format!("\n{indent}    {} {}", style("verify runs:").yellow(), one_line(command))
            }));
        }
        text
    })
}

pub fn mermaid(slices: &[SliceStatus]) -> String {
    let numbers: HashMap<_, _> =
        slices.iter().enumerate().map(|(n, status)| (&status.slice.id, n)).collect();
    let mut text = String::from("flowchart TD");
    for (n, SliceStatus { slice, progress, .. }) in slices.iter().enumerate() {
        let name: String = slice
            .id
            .chars()
            .map(|c| {
                if c.is_alphanumeric() || "-_.".contains(c) {
                    c.into()
                } else {
                    format!("#{};", u32::from(c))
                }
            })
            .collect();
        text += &format!("\n    s{n}[\"{name} ({})\"]", label(*progress));
        text.extend(
            slice
                .after
                .iter()
                .filter_map(|id| numbers.get(id))
                .map(|from| format!("\n    s{from} --> s{n}")),
        );
    }
    text
}

/// Draws the slices as SVG, with one column for each depth.
pub fn svg(slices: &[SliceStatus]) -> String {
    const HEIGHT: usize = 44;
    const GAP: usize = 32;
    let width =
        slices.iter().map(|status| status.slice.id.chars().count()).max().unwrap_or(0).max(9) * 8
            + 24;
    let (depths, mut rows, mut places) =
        (depths(slices), HashMap::<_, usize>::new(), HashMap::<_, (usize, usize)>::new());
    let (mut edges, mut boxes, mut size) = (String::new(), String::new(), (0, 0));
    for SliceStatus { slice, progress, .. } in slices {
        let depth = depths[slice.id.as_str()];
        let row = rows.entry(depth).and_modify(|row| *row += 1).or_insert(0);
        let (x, y) = (1 + depth * (width + GAP), 1 + *row * (HEIGHT + 14));
        size = (size.0.max(x + width + 1), size.1.max(y + HEIGHT + 1));
        for (from_x, from_y) in slice.after.iter().filter_map(|id| places.get(id)) {
            let (start, end) = (from_y + HEIGHT / 2, y + HEIGHT / 2);
            edges += &format!(
                "<path d=\"M{} {start} H{} C{2} {start} {2} {end} {x} {end}\"/>",
                from_x + width,
                x - GAP,
                x - GAP / 2
            );
        }
        places.insert(&slice.id, (x, y));
        let (state, middle) = (label(*progress), x + width / 2);
        boxes += &format!(
            "<g class=\"{}\"><rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{HEIGHT}\" \
             rx=\"6\"/>",
            state.replace(' ', "-")
        );
        boxes += &format!(
            "<text x=\"{middle}\" y=\"{}\">{}</text>\
             <text class=\"state\" x=\"{middle}\" y=\"{}\">{state}</text></g>",
            y + 19,
            escaped(&slice.id),
            y + 35
        );
    }
    format!(
        "<svg class=\"graph\" role=\"img\" aria-label=\"The plan's slices\" width=\"{}\" \
         height=\"{}\">{edges}{boxes}</svg>",
        size.0, size.1
    )
}
