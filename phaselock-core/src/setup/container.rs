//! Points PHP's linters at the project's container.

use std::path::Path;

use phaselock_lint::Linters;

use crate::{
    config::Config,
    project::container::{self, Container},
    text::slashed,
};

/// The container, and the tables that the config lacks for it.
pub struct Missing {
    pub tool: &'static str,
    pub tables: String,
}

/// `None` if the project has no container, or no PHP. A linter that has a table is left as it is.
pub fn missing_tables(root: &Path, config: &Config) -> Option<Missing> {
    let Container { tool, home, mut prefix, here, there } = container::around(root)?;
    let signs = ["composer.json", "bin/magento", "app/code", "index.php"];
    let has_php = signs.iter().any(|sign| here.join(sign).exists() || root.join(sign).exists());
    if !has_php && tool == "Compose" {
        return None;
    }
    if prefix[0].contains('/') {
        prefix[0].insert_str(0, &"../".repeat(root.strip_prefix(&home).ok()?.iter().count()));
    }
    let (ours, theirs) = match here.strip_prefix(root) {
        Ok(below) => (slashed(&Path::new(".").join(below)), there),
        Err(_) => (".".into(), format!("{there}/{}", slashed(root.strip_prefix(&here).ok()?))),
    };
    let ours = ours.trim_end_matches('/');
    let ours = ours.strip_prefix("./").unwrap_or(ours);
    let table = |name: &str| {
        let mut table = format!(
            "\n[linters.{name}]\nwhen = \"slice-done\"\nprefix = {prefix:?}\n\
             path_map = {{ {ours:?} = {theirs:?} }}\n"
        );
        // The packages may be installed only in the container, where they cannot be looked for.
        if name != "php" {
            let program = format!("{ours}/vendor/bin/{name}");
            table += &format!("command = [{:?}]\n", program.trim_start_matches("./"));
        }
        table
    };
    let names = ["php", "phpcs", "phpstan"].into_iter().filter(|name| {
        !config.linters.contains_key(*name)
            && (*name == "php" || Linters::has_config(name, &root.join(ours)))
    });
    Some(Missing { tool, tables: names.map(table).collect() })
}
