//! Notices when a change loosens a linter's config or grows its baseline.
//!
//! TOML, INI, NEON, YAML, XML and JavaScript are all read as lines of keys and values, without a
//! real parser. The result is a guess, so it is only ever a warning.

use phaselock_glob::Dialect;

use crate::{Finding, Severity, controls::Controls, finding::OWN_TOOL};

/// A key or a file whose name holds one of these words lists what the linter lets pass.
const EXEMPTING: [&str; 7] =
    ["ignore", "exclude", "disable", "skip", "baseline", "suppress", "todo"];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a file can hold a linter's settings or baseline.
pub fn is_linter_config(path: &str) -> bool {
    let name = file_name(path);
    let mut globs = Controls::all()
        .flat_map(|controls| controls.settings_files.iter().chain(controls.likely_settings_files));
    is_shared(name) || globs.any(|glob| Dialect::PLAIN.matches(glob, name))
}

/// Whether only some sections of the file concern linters.
fn is_shared(name: &str) -> bool {
    Controls::all().any(|controls| controls.shared_files.contains(&name))
}

fn is_linter_section(heading: &str) -> bool {
    Controls::all().flat_map(|controls| controls.shared_sections).any(|word| heading.contains(word))
}

/// One value in a config. A list gives one setting for each item.
struct Setting {
    /// The section's heading and the enclosing keys, joined by spaces.
    key: String,
    value: String,
    line: u32,
}

impl Setting {
    /// Whether it names something that the linter should let pass.
    fn exempts(&self, file_name: &str) -> bool {
        let is_named_by =
            |word| self.key.contains(word) || (file_name.contains(word) && self.value != "false");
        self.key.split(' ').any(|key| key.starts_with("allow_"))
            || EXEMPTING.into_iter().any(is_named_by)
    }

    fn is_off(&self) -> bool {
        matches!(&*self.value, "off" | "false" | "0" | "allow" | "warn" | "none")
    }

    fn with_same_key<'a>(&'a self, others: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        others.iter().filter(|other| other.key == self.key)
    }

    /// Its number and the number under the same key in `others`, if both are numbers.
    fn numbers(&self, others: &[Self]) -> Option<(i64, i64)> {
        let number = |setting: &Self| setting.value.parse().ok();
        number(self).zip(self.with_same_key(others).find_map(number))
    }

    fn loosens_when_added(&self, file_name: &str, removed: &[Self]) -> bool {
        let is_level = self.key.contains("level") || self.key.contains("severity");
        match self.numbers(removed) {
            Some((now, was)) if is_level => now < was,
            // Any other number is taken to be a limit, such as a line length.
            Some((now, was)) => now > was,
            // A rule that goes from off to a warning is stricter.
            None if self.value == "warn" && self.with_same_key(removed).any(Self::is_off) => false,
            // Adding an exemption loosens, and so does switching off anything but an exemption.
            None => self.exempts(file_name) != self.is_off(),
        }
    }

    fn loosens_when_removed(&self, file_name: &str, added: &[Self]) -> bool {
        let is_widened = self.with_same_key(added).any(|new| matches!(&*new.value, "max" | "all"));
        !self.exempts(file_name) && !self.is_off() && !is_widened && self.numbers(added).is_none()
    }
}

/// A warning if the change from `before` to `after` exempts more or demands less.
pub fn loosened(path: &str, before: &str, after: &str) -> Option<Finding> {
    let name = file_name(path);
    let (mut old, mut new) = (settings(name, before), settings(name, after));
    // Settings that are in both versions cancel out, which leaves the removed and the added ones.
    new.retain(|setting| {
        let same = old.iter().position(|old| old.key == setting.key && old.value == setting.value);
        same.map(|n| old.remove(n)).is_none()
    });
    let added = new.iter().find(|setting| setting.loosens_when_added(name, &old));
    let removed = old.iter().find(|setting| setting.loosens_when_removed(name, &new));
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
    Some(Finding::new(OWN_TOOL, rule, Severity::Warning, path, &message).at(line, 1))
}

fn settings(name: &str, text: &str) -> Vec<Setting> {
    let is_shared = is_shared(name);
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
        } else if is_shared && !is_linter_section(&section) {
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
