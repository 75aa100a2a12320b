//! Says what changed in a file of secrets, without any of its values.

use std::collections::{BTreeMap, BTreeSet};

use phaselock_glob::Dialect;
use phaselock_lint::{Finding, is_linter_config, settings_names};

/// Whether a watched file that git ignores is anything but a linter's or a formatter's settings.
pub fn may_hold_secrets(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    !is_linter_config(path) && !settings_names().any(|glob| Dialect::PLAIN.matches(glob, name))
}

/// Takes the message out of a finding in a file of secrets, since it may quote the line. Only the
/// rules' checks are known not to.
pub fn withhold(finding: &mut Finding) {
    if finding.tool != "phaselock" || finding.rule == "suppression" {
        finding.message =
            "Not shown, as it may quote a secret; `phaselock lint FILE` has it".into();
    }
}

/// The keys whose lines differ between two texts of an `.env`, PHP, JSON or YAML file.
pub fn changed_keys(before: &str, after: &str) -> Vec<String> {
    let [old, new] = [before, after].map(lines_by_key);
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .filter(|key| old.get(*key) != new.get(*key))
        .map(|key| (*key).to_owned())
        .collect()
}

/// A line that has no key of its own belongs to the key above it.
fn lines_by_key(text: &str) -> BTreeMap<&str, Vec<&str>> {
    let (mut found, mut key, mut open_quote) = (BTreeMap::<_, Vec<_>>::new(), "(no key)", None);
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        // A line inside a value of many lines, such as a private key, may look like a key too.
        key = key_of(line).filter(|_| open_quote.is_none()).unwrap_or(key);
        if open_quote.is_some() || !line.starts_with(['#', '/', '*']) {
            open_quote = line.chars().fold(open_quote, after_char);
        }
        found.entry(key).or_default().extend((!line.is_empty()).then_some(line));
    }
    found
}

fn after_char(open_quote: Option<char>, c: char) -> Option<char> {
    match open_quote {
        None => matches!(c, '"' | '\'').then_some(c),
        Some(quote) => (c != quote).then_some(quote),
    }
}

fn key_of(line: &str) -> Option<&str> {
    const LONGEST_KEY: usize = 48;
    let line = line.strip_prefix("export ").unwrap_or(line);
    let (key, value) = line.split_once(['=', ':'])?;
    let key = key.trim().trim_matches(['"', '\'']);
    let is_name = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    // The last line of a bare Base64 value ends in `=` too, and has small letters.
    let is_base64 = line.ends_with('=') && value.len() < 2 && key.contains(char::is_lowercase);
    (is_name && !is_base64 && (1..=LONGEST_KEY).contains(&key.len())).then_some(key)
}

#[cfg(test)]
mod tests {
    use super::changed_keys;

    #[test]
    fn keys_are_named_and_no_part_of_a_value_is() {
        for (before, after, expected) in [
            ("PORT=80\nKEY=old\n", "PORT=80\r\nexport KEY=new\r\nEMPTY=\n", &["EMPTY", "KEY"][..]),
            ("", "PEM=\"-----BEGIN\nSECRET=\n-----END\"\n", &["PEM"]),
            ("", "TOKEN=abc\nc2VjcmV0==\n", &["TOKEN"]),
            (
                "'db' => [\n'password' => 'a',\n],",
                "'db' => [\n'password' => 'b',\n],",
                &["password"],
            ),
            ("{\n\"token\": \"a\"\n}", "{\n\"token\": \"b\"\n}", &["token"]),
            ("", "hunter2\n", &["(no key)"]),
        ] {
            assert_eq!(changed_keys(before, after), expected, "{after}");
        }
    }
}
