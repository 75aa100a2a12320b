//! Lets a team's rule name a folder where a glob is expected.

use std::path::Path;

use phaselock_glob::{Dialect, has_wildcard};
use serde_json::Value;
use writ::Rule;

/// Makes each folder in the rule's `paths`, and in its checks' `paths` and `exclude`, cover the
/// files in it.
pub fn widen(root: &Path, rule: &mut Rule) {
    rule.paths = widened(root, &rule.paths);
    let checks = match &mut rule.check {
        Some(Value::Array(checks)) => &mut checks[..],
        check => check.as_mut_slice(),
    };
    let keys = checks.iter_mut().filter_map(Value::as_object_mut).flatten();
    for (_, list) in keys.filter(|(key, _)| matches!(key.as_str(), "paths" | "exclude")) {
        if let Ok(globs) = serde_json::from_value::<Vec<String>>(list.clone()) {
            *list = widened(root, &globs).into();
        }
    }
}

fn widened(root: &Path, globs: &[String]) -> Vec<String> {
    let with_contents = |glob: &String| {
        let glob = Dialect::RULE.normalise(glob);
        let (name, place) = (glob.rsplit('/').next().unwrap_or_default(), root.join(&glob));
        // A name without an ending counts before the folder exists, since the agent may make it.
        let may_be_a_folder = !glob.is_empty()
            && !glob.starts_with('!')
            && !has_wildcard(name)
            && (place.is_dir() || (place.extension().is_none() && !place.exists()));
        let depth = if glob.contains('/') { "" } else { "**/" };
        let contents = may_be_a_folder.then(|| format!("{depth}{glob}/**"));
        std::iter::once(glob).chain(contents)
    };
    globs.iter().flat_map(with_contents).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_covers_its_files_and_nothing_beside_it() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("etc/conf.d")).unwrap();
        for (glob, path, expected) in [
            ("src/api", "src/api/v1/orders.py", true),
            ("./src/api/", "src/api/orders.py", true),
            ("src/api", "src/api_old/orders.py", false),
            ("app/code/*/Api", "app/code/Acme/Api/Cart.php", true),
            ("migrations", "migrations/1.py", true),
            ("migrations", "shop/migrations/1.py", true),
            ("etc/conf.d", "etc/conf.d/a.ini", true),
            ("Dockerfile", "web/Dockerfile", true),
            ("src/*", "src/api/orders.py", false),
        ] {
            let mut rule = Rule::new("A-1", "", "");
            rule.paths = vec![glob.into()];
            widen(root.path(), &mut rule);
            assert_eq!(rule.concerns(path), expected, "{glob} {path}");
        }
    }
}
