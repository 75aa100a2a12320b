//! What `verify` found: for a terminal, for a pull request's summary, and as GitHub's annotations.

use console::style;
use phaselock_core::{Gap, Verification, Voucher};

use super::{counted, lines, one_line};

/// How a format shows words that someone else wrote, such as a file's or a plan's name.
type Quote = fn(&str) -> String;

/// GitHub refuses a summary of more than 1 MiB, and nobody reads this many rows.
const MOST_ROWS: usize = 300;

pub fn text(outcome: &Verification, base: &str) -> String {
    let notes = outcome.notes.iter();
    let notes = notes.map(|note| format!("{} {}", style("note:").yellow(), one_line(note)));
    let covered = outcome.files.iter().map(|file| {
        let reasons = lines(&file.by, |by| format!("  {}", voucher(by, one_line)));
        format!("{} {}\n{reasons}", style("covered:").green(), one_line(&file.path))
    });
    let gaps = outcome.gaps.iter().map(|gap| {
        let (label, path) = (style("not covered:").red(), one_line(&gap.path));
        format!("{label} {path}\n  {}", lack(gap, one_line))
    });
    lines(notes.chain(covered).chain(gaps).chain([summary(outcome, base, one_line)]), |line| line)
}

pub fn markdown(outcome: &Verification, base: &str) -> String {
    let verdict = if outcome.gaps.is_empty() { "passes" } else { "fails" };
    let mut text = format!("## The review check {verdict}\n\n{}\n", summary(outcome, base, code));
    let gaps = outcome.gaps.iter().map(|gap| (&gap.path, lack(gap, code)));
    text += &table("Not covered", "What it lacks", gaps.collect());
    let covered = outcome.files.iter().map(|file| {
        (&file.path, Vec::from_iter(file.by.iter().map(|by| voucher(by, code))).join("<br>"))
    });
    text += &table("Covered", "By", covered.collect());
    if !outcome.notes.is_empty() {
        let notes = outcome.notes.iter().take(MOST_ROWS);
        text += &format!("\n### Notes\n\n{}\n", lines(notes, |note| format!("- {}", code(note))));
    }
    text.trim_end().to_owned()
}

/// Every line is a workflow command, so that no name can start one of its own. `folder` is where
/// the project lies in its repository.
pub fn github(outcome: &Verification, base: &str, folder: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let mut commands = Vec::from_iter(
        outcome.notes.iter().map(|note| format!("::warning::{}", data(&one_line(note)))),
    );
    for gap in &outcome.gaps {
        let file = data(&format!("{folder}{}", gap.path)).replace(':', "%3A").replace(',', "%2C");
        let message = data(&format!("{} Run: {}", lack(gap, one_line), one_line(&gap.command)));
        let places = gap.lines.iter().map(|[first, last]| format!(",line={first},endLine={last}"));
        let places = places.chain(gap.lines.is_empty().then(String::new));
        commands.extend(
            places.map(|at| format!("::error file={file}{at},title=Not reviewed::{message}")),
        );
    }
    commands.push(format!("::notice::{}", data(&summary(outcome, base, one_line))));
    commands.join("\n")
}

fn summary(outcome: &Verification, base: &str, quote: Quote) -> String {
    let is_review = |by: &Voucher| matches!(by, Voucher::Review { .. });
    let are_reviews = outcome.files.iter().flat_map(|file| &file.by).all(is_review);
    let what = if are_reviews { "Signed reviews" } else { "Signed reviews and the base's policy" };
    let (count, total) = (outcome.files.len(), outcome.files.len() + outcome.gaps.len());
    let next = outcome.gaps.first().map(|gap| {
        let command = quote(&gap.command);
        let command = if command.starts_with('`') { command } else { format!("`{command}`") };
        format!(" A person can sign the rest with {command}.")
    });
    let (total, base) = (counted(total, "file"), quote(base));
    format!("{what} cover {count} of {total} changed since {base}.{}", next.unwrap_or_default())
}

fn voucher(by: &Voucher, quote: Quote) -> String {
    match by {
        Voucher::Review { signer, plan, slice, evidence, .. } => {
            let mut text = format!("reviewed by {}", quote(signer));
            text.extend(plan.iter().map(|plan| format!(", plan {}", quote(plan))));
            text.extend(slice.iter().map(|slice| format!(", slice {}", quote(slice))));
            text.extend(evidence.iter().map(|item| format!("; {}", quote(item))));
            text
        }
        Voucher::Commit { signer, commit, .. } => {
            format!("commit {commit:.12}, signed by {}", quote(signer))
        }
        Voucher::Exempt { pattern, .. } => format!("exempt by {}", quote(pattern)),
        Voucher::DependencyUpdate => "an update of dependencies' versions".into(),
        _ => "already in the base".into(),
    }
}

fn lack(gap: &Gap, quote: Quote) -> String {
    let range = |[first, last]: &[usize; 2]| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let mut ranges = Vec::from_iter(gap.lines.iter().take(20).map(range));
    ranges.extend((gap.lines.len() > ranges.len()).then(|| "and more".into()));
    let place = match &gap.lines[..] {
        [] => "the change".into(),
        [[first, last]] if first == last => format!("line {first}"),
        _ => format!("lines {}", ranges.join(", ")),
    };
    let wanted = gap.missing_signers.iter().map(|missing| {
        let names = Vec::from_iter(missing.among.iter().map(|name| quote(name))).join(", ");
        let names = if names.is_empty() { "people whom the base has yet to list" } else { &names };
        format!("{} from among {names}", counted(missing.count, "more signature"))
    });
    let wanted = Vec::from_iter(wanted).join(", and ");
    let mut text = match wanted.is_empty() {
        true => format!("No review covers {place}."),
        false => format!("The base requires {wanted} for {place}."),
    };
    text.extend(
        gap.remark.iter().map(|why| format!(" It is more than an update: {}.", quote(why))),
    );
    text
}

fn table(title: &str, column: &str, rows: Vec<(&String, String)>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let shown =
        lines(rows.iter().take(MOST_ROWS), |(path, cell)| format!("| {} | {cell} |", code(path)));
    let rest = (rows.len() > MOST_ROWS)
        .then(|| format!("\n`--format json` has the other {}.\n", rows.len() - MOST_ROWS));
    format!(
        "\n### {title}\n\n| File | {column} |\n|---|---|\n{shown}\n{}",
        rest.unwrap_or_default()
    )
}

/// A code span, in which GitHub makes no link, mention or markup. A bar would end a table's cell
/// even there, and parsers differ on backslashes before one, so it is spelt out.
fn code(text: &str) -> String {
    let text = one_line(text).replace('|', "<U+007C>");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) =
        ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
