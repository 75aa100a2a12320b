//! `php -l`, PHP's own syntax check.

use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "php",
    program: "php",
    extensions: &["php", "phtml"],
    input: Input::FileOrStdin,
    // Without these flags, php.ini decides where errors go and how they read.
    arguments: |call| {
        let flags = "-d display_errors=stdout -d log_errors=0 -d html_errors=0 \
                     -d error_reporting=-1 -l";
        Call::with(flags, call.files_or(&[]))
    },
    read,
    // Before 8.3, PHP checks the first file and takes the others for its arguments.
    files_covered: Some(|output| {
        let verdicts = ["No syntax errors detected in ", "Errors parsing "];
        output.stdout.lines().filter(|line| verdicts.iter().any(|it| line.starts_with(it))).count()
    }),
    ..Adapter::DEFAULT
};

fn read(output: &Output) -> Option<Reading> {
    let lines = output.stdout.lines().filter_map(|line| {
        let (kind, rest) = line.split_once(": ")?;
        let (rest, number) = rest.rsplit_once(" on line ")?;
        let message = rest.rsplit_once(" in /").or(rest.rsplit_once(" in "))?.0;
        let path = Some(&rest[message.len() + " in ".len()..]).filter(|it| it.starts_with('/'));
        let (rule, is_error) = match kind {
            "Parse error" => ("syntax", true),
            "Fatal error" => ("compile", true),
            "Deprecated" => ("deprecated", false),
            "Warning" => ("warning", false),
            _ => return None,
        };
        // A warning at line zero is about PHP's own start-up, not about the file.
        let line = number.trim().parse().ok().filter(|line| *line > 0)?;
        Some(finding(rule, is_error, path.unwrap_or_default(), &message.into()).at(line, 1))
    });
    Reading::of(lines.collect(), output)
}
