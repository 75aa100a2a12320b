//! xmllint, which checks that XML is well formed.

use crate::{adapter::*, process::Output};

pub(super) const ADAPTER: Adapter = Adapter {
    name: "xmllint",
    program: "xmllint",
    extensions: &["xml", "xsd"],
    input: Input::FileOrStdin,
    arguments: |call| Call::with("--noout --nonet", call.files_or(&["-"])),
    read,
    ..Adapter::DEFAULT
};

/// The messages decide, because xmllint exits with 0 after a namespace error. Only the first is
/// kept, because one mistake causes a run of further messages.
fn read(output: &Output) -> Option<Reading> {
    let pattern = concat!(
        r"^.*?:(?<line>\d+): (?:element \S+ )?",
        r"(?<rule>parser|namespace|Schemas validity) error : (?<message>.*)$"
    );
    let mut findings = matches(pattern, &output.stderr, "")?;
    findings.truncate(1);
    Reading::of(findings, output)
}
