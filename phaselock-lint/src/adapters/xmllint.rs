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

/// A namespace error exits 0. One mistake cascades, so only the first is kept.
fn read(output: &Output) -> Option<Reading> {
    let pattern = r"^.*?:(?<line>\d+): (?:element \S+ )?(?<rule>parser|namespace|Schemas validity) error : (?<message>.*)$";
    let mut findings = matches(pattern, &output.stderr, "")?;
    findings.truncate(1);
    Reading::of(findings, output)
}
