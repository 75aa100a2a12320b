//! Notices a linter's config or baseline being loosened. It reads TOML, INI, NEON, YAML, XML and
//! JavaScript alike, as values under keys, so it is a heuristic and only ever warns.

use phaselock_glob::Dialect;

use crate::{Finding, Severity};

const CONFIGS: [&str; 17] = [
    "*phpstan*",
    "*phpcs.xml*",
    "psalm*.xml*",
    "eslint.config.*",
    ".eslintrc*",
    ".eslintignore",
    "eslint-suppressions.json",
    "tsconfig*.json",
    "*ruff.toml",
    "*mypy.ini",
    "*clippy.toml",
    "*shellcheckrc",
    ".rubocop*",
    ".golangci.*",
    "pyproject.toml",
    "setup.cfg",
    "Cargo.toml",
];
/// Files in which only some sections concern linters.
const SHARED: [&str; 3] = ["pyproject.toml", "setup.cfg", "Cargo.toml"];
const EXEMPTING: [&str; 7] =
    ["ignore", "exclude", "disable", "skip", "baseline", "suppress", "todo"];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a file can hold a linter's settings or baseline.
pub fn is_linter_config(path: &str) -> bool {
    CONFIGS.iter().any(|glob| Dialect::PLAIN.matches(glob, file_name(path)))
}

struct Setting {
    key: String,
    value: String,
    line: u32,
}

/// A warning if the change from `before` to `after` exempts more or demands less.
pub fn loosened(path: &str, before: &str, after: &str) -> Option<Finding> {
    let name = file_name(path);
    let (mut old, mut new) = (settings(name, before), settings(name, after));
    new.retain(|setting| {
        let same = old.iter().position(|old| old.key == setting.key && old.value == setting.value);
        same.map(|n| old.remove(n)).is_none()
    });
    let exempts = |setting: &Setting| {
        setting.key.split(' ').any(|key| key.starts_with("allow_"))
            || EXEMPTING.iter().any(|word| {
                setting.key.contains(word) || (name.contains(word) && setting.value != "false")
            })
    };
    let is_off = |setting: &Setting| {
        matches!(&*setting.value, "off" | "false" | "0" | "allow" | "warn" | "none")
    };
    let number = |setting: &Setting| setting.value.parse::<i64>().ok();
    let replaced = |setting: &Setting, others: &[Setting]| {
        number(setting).zip(others.iter().filter(|other| other.key == setting.key).find_map(number))
    };
    let added = new.iter().find(|setting| match replaced(setting, &old) {
        Some((now, was)) if setting.key.contains("level") || setting.key.contains("severity") => {
            now < was
        }
        Some((now, was)) => now > was,
        None if setting.value == "warn"
            && old.iter().any(|old| old.key == setting.key && is_off(old)) =>
        {
            false
        }
        None => exempts(setting) != is_off(setting),
    });
    let removed = old.iter().find(|setting| {
        let is_widened =
            new.iter().any(|new| new.key == setting.key && matches!(&*new.value, "max" | "all"));
        !exempts(setting) && !is_off(setting) && !is_widened && replaced(setting, &new).is_none()
    });
    let (verb, setting) =
        added.map(|setting| ("adds", setting)).or(removed.map(|setting| ("drops", setting)))?;
    let is_baseline = ["baseline", "suppressions", "todo"].iter().any(|word| name.contains(word));
    let (rule, what) = if is_baseline {
        ("baseline-grown", "grows the linter's baseline")
    } else {
        ("config-loosened", "loosens the linter")
    };
    let message = format!(
        "This {what}, and shows at review: it {verb} `{}` in `{}`",
        setting.value,
        setting.key.trim()
    );
    let line = if added.is_some() { setting.line } else { 1 };
    Some(Finding::new("phaselock", rule, Severity::Warning, path, &message).at(line, 1))
}

fn settings(name: &str, text: &str) -> Vec<Setting> {
    let mut found = Vec::new();
    let mut section = String::new();
    // The keys of the enclosing lines, with their indents.
    let mut parents: Vec<(usize, String)> = Vec::new();
    for (raw, line) in text.lines().zip(1..) {
        let text = raw.trim().to_lowercase();
        if text.is_empty()
            || ["#", "//", "<!--", "<?", "</", "/*", "* "].iter().any(|mark| text.starts_with(mark))
        {
            continue;
        } else if raw.starts_with('[') && text.ends_with(']') {
            section = text;
            parents.clear();
            continue;
        } else if SHARED.contains(&name)
            && !["ruff", "mypy", "lints", "flake8"].iter().any(|tool| section.contains(tool))
        {
            continue;
        }
        // An item of a YAML list may stand at its key's own indent.
        let indent = raw.len() - raw.trim_start().len() + usize::from(text.starts_with('-'));
        parents.retain(|(outer, _)| *outer < indent);
        let separators: &[char] = if text.starts_with('<') { &[' ', '>'] } else { &['=', ':'] };
        let (key, values) = text.split_once(separators).unwrap_or(("", &text));
        parents.push((indent, key.trim_matches(|c: char| !c.is_alphanumeric()).to_owned()));
        let keys = std::iter::once(&section).chain(parents.iter().map(|(_, key)| key));
        let key =
            keys.map(String::as_str).filter(|key| !key.is_empty()).collect::<Vec<_>>().join(" ");
        let values = values.split(|c: char| c.is_whitespace() || ",;[]{}()<>\"'=".contains(c));
        let values =
            values.filter(|value| value.contains(|c: char| c.is_alphanumeric() || c == '*'));
        found.extend(values.map(|value| Setting {
            key: key.clone(),
            value: value.to_owned(),
            line,
        }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::loosened;

    #[test]
    fn loosening_is_reported_and_the_opposite_change_is_not() {
        for (path, strict, loose) in [
            (
                "ruff.toml",
                "[lint]\nignore = [\"E501\"]",
                "[lint]\nignore = [\n  \"E501\",\n  \"F821\",\n]",
            ),
            ("ruff.toml", "[lint]\nselect = [\"E\", \"F\"]", "[lint]\nselect = [\"E\"]"),
            ("pyproject.toml", "[tool.ruff]\nline-length = 88", "[tool.ruff]\nline-length = 200"),
            ("phpstan.neon", "parameters:\n\tlevel: 8", "parameters:\n\tlevel: 5"),
            (
                "phpstan-baseline.neon",
                "ignoreErrors:\n\t-\n\t\tcount: 1",
                "ignoreErrors:\n\t-\n\t\tcount: 2",
            ),
            (
                "phpcs.xml",
                "<rule ref=\"PSR12\">\n</rule>",
                "<rule ref=\"PSR12\">\n <exclude name=\"A.B\"/>\n</rule>",
            ),
            ("tsconfig.json", "{\n \"strict\": true\n}", "{\n \"strict\": false\n}"),
            (
                "eslint.config.js",
                "rules: {\n \"no-undef\": \"error\"\n}",
                "rules: {\n \"no-undef\": \"off\"\n}",
            ),
            (".rubocop.yml", "Lint/Void:\n  Enabled: true", "Lint/Void:\n  Enabled: false"),
        ] {
            assert!(loosened(path, strict, loose).is_some(), "{loose}");
            assert_eq!(loosened(path, loose, strict), None, "{strict}");
        }
    }

    #[test]
    fn other_sections_of_a_shared_file_do_not_count() {
        assert_eq!(
            loosened("pyproject.toml", "[project]\nversion = 1", "[project]\nversion = 2"),
            None
        );
    }
}
