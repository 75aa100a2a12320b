//! Reads and writes SARIF 2.1.0.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{
    Finding, Run,
    adapter::{finding, items, json_in, number, text},
    fingerprint,
};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn read(output: &str) -> Option<Vec<Finding>> {
    let log = json_in(output, |value| value["runs"].is_array())?;
    let mut findings = Vec::new();
    for run in items(&log["runs"]) {
        let failed = items(&run["invocations"]).filter(|call| call["executionSuccessful"] == false);
        let failed: Vec<_> = failed.collect();
        // Some tools report a syntax error as a notification of a failed run.
        let notices = failed.iter().flat_map(|call| items(&call["toolConfigurationNotifications"]));
        let notices: Vec<_> = notices.filter(|notice| notice["locations"][0].is_object()).collect();
        if !failed.is_empty() && notices.is_empty() {
            return None;
        }
        for result in items(&run["results"]).chain(notices) {
            let rule =
                items(&run["tool"]["driver"]["rules"]).find(|rule| rule["id"] == result["ruleId"]);
            let level = result["level"]
                .as_str()
                .or(rule.and_then(|r| r["defaultConfiguration"]["level"].as_str()));
            let place = &result["locations"][0]["physicalLocation"];
            let uri = text(&place["artifactLocation"]["uri"]);
            let path =
                percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
            let id = result["ruleId"].as_str().unwrap_or("syntax");
            let found = finding(id, level == Some("error"), &path, &result["message"]["text"]);
            findings.push(found.at(
                number(&place["region"]["startLine"]),
                number(&place["region"]["startColumn"]),
            ));
        }
    }
    Some(findings)
}

/// As [`to_sarif`], for a code-scanning service. The findings are of the project at `root`. Paths
/// start at the top of its git repository, and each result has a fingerprint that outlasts a move
/// of its line.
pub fn to_sarif_at(root: &Path, findings: &[Finding], runs: &[Run]) -> Value {
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    let folders = root.strip_prefix(top).into_iter().flatten();
    let prefix: String = folders.map(|name| format!("{}/", name.to_string_lossy())).collect();
    let from_top = |it: &Finding| Finding { path: format!("{prefix}{}", it.path), ..it.clone() };
    let mut log = to_sarif(&Vec::from_iter(findings.iter().map(from_top)), runs);
    let mut files = HashMap::new();
    for (at, finding) in findings.iter().enumerate() {
        let hashes = files.entry(&finding.path).or_insert_with(|| {
            let content = std::fs::read(root.join(&finding.path)).unwrap_or_default();
            fingerprint::of_lines(&String::from_utf8_lossy(&content))
        });
        if let Some(hash) = hashes.get(finding.line.saturating_sub(1) as usize).or(hashes.last()) {
            log["runs"][0]["results"][at]["partialFingerprints"] =
                json!({"primaryLocationLineHash": hash});
        }
    }
    log
}

/// One entry for each rule that was broken. Its texts name no finding, so that they stay the same.
fn rules(findings: &[Finding]) -> Vec<Value> {
    let tools = BTreeMap::from_iter(findings.iter().map(|finding| (&finding.rule, &finding.tool)));
    let describe = |(id, tool)| {
        let about = json!({"text": format!("{id}, reported by {tool}")});
        json!({"id": id, "shortDescription": about, "fullDescription": about, "help": about})
    };
    tools.into_iter().map(describe).collect()
}

/// A SARIF log of the findings. A tool that could not run becomes a notification.
pub fn to_sarif(findings: &[Finding], runs: &[Run]) -> Value {
    let result = |finding: &Finding| {
        let uri = utf8_percent_encode(&finding.path, ESCAPED).to_string();
        json!({
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": finding.message},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": finding.line, "startColumn": finding.column},
            }}],
            "properties": {"tool": finding.tool},
        })
    };
    let notice = |run: &Run| {
        let level = if run.blocks() { "error" } else { "note" };
        Some(json!({"level": level, "message": {"text": run.trouble()?}}))
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "phaselock",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules(findings),
            }},
            "invocations": [{
                "executionSuccessful": !runs.iter().any(Run::blocks),
                "toolExecutionNotifications": runs.iter().filter_map(notice).collect::<Vec<_>>(),
            }],
            "results": findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
