//! Recognises the container in which a project's PHP runs, from the files of its tool.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sys::files;

const USUAL_FOLDER: &str = "/var/www/html";
const COMPOSE_FILES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];

pub struct Container {
    /// The tool's name, for people.
    pub tool: &'static str,
    /// The folder that holds the tool's files.
    pub home: PathBuf,
    /// The words that run a command in the container from `home`, without a terminal.
    pub prefix: Vec<String>,
    /// The folder that the container shares, and its path there.
    pub here: PathBuf,
    pub there: String,
}

/// The container of this folder, or of the nearest one above it in the same repository. The files
/// of docker-magento may also lie just above a repository that is its `src`.
pub fn around(start: &Path) -> Option<Container> {
    for folder in start.ancestors() {
        let found = [ddev, warden, docker_magento, compose].iter().find_map(|tool| tool(folder));
        if found.is_some() || folder.join(".git").exists() {
            return found
                .or_else(|| docker_magento(folder.parent()?).filter(|it| it.here == folder));
        }
    }
    None
}

fn usual(tool: &'static str, home: &Path, prefix: &str, shared: &str) -> Container {
    let prefix = prefix.split(' ').map(str::to_owned).collect();
    let here = home.join(shared).components().collect();
    Container { tool, home: home.to_owned(), prefix, here, there: USUAL_FOLDER.into() }
}

fn ddev(folder: &Path) -> Option<Container> {
    folder.join(".ddev/config.yaml").is_file().then(|| usual("DDEV", folder, "ddev exec", ""))
}

fn warden(folder: &Path) -> Option<Container> {
    let text = files::read_source(&folder.join(".env"))?;
    let value = |name: &str| {
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        lines.find_map(|line| Some(line.strip_prefix(name)?.trim().trim_matches(['"', '\''])))
    };
    value("WARDEN_ENV_NAME=")?;
    let shared = value("WARDEN_WEB_ROOT=").unwrap_or_default().trim_matches('/');
    Some(usual("Warden", folder, "warden env exec -T php-fpm", shared))
}

fn docker_magento(folder: &Path) -> Option<Container> {
    let shared = if folder.join("src").is_dir() { "src" } else { "" };
    let is_there = folder.join("bin/clinotty").is_file();
    is_there.then(|| usual("docker-magento", folder, "bin/clinotty", shared))
}

/// The service that runs PHP and mounts a folder of the project that has PHP packages.
fn compose(folder: &Path) -> Option<Container> {
    let read = |name: &str| {
        let text = files::read_source(&folder.join(name))?;
        serde_saphyr::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok()
    };
    let (name, main) = COMPOSE_FILES.iter().find_map(|name| Some((name, read(name)?)))?;
    let extra = read(&name.replace(".y", ".override.y")).unwrap_or_default();
    let candidates = main["services"].as_object()?.iter().filter_map(|(name, service)| {
        let volumes = [&extra["services"][name], service].map(|it| it["volumes"].as_array());
        let mut mounts = volumes.into_iter().flatten().flatten().filter_map(bind_mount);
        let (shared, there) = mounts.find(|(shared, _)| {
            let signs = ["composer.json", "bin/magento", "app/code"];
            signs.iter().any(|sign| folder.join(shared).join(sign).exists())
        })?;
        let made_of = format!("{} {}", service["image"], service["build"]);
        let signs = [
            name.contains("php") || name.contains("fpm"),
            made_of.contains("php") || made_of.contains("magento"),
            !service["build"].is_null() && ["app", "web", "magento"].contains(&name.as_str()),
        ];
        let is_helper = ["cron", "debug", "nginx", "admin"].iter().any(|it| name.contains(it));
        signs.contains(&true).then_some(((!is_helper, signs), name, shared, there))
    });
    let (_, name, shared, there) = candidates.max()?;
    let prefix = format!("docker compose exec -T {name}");
    Some(Container { there: there.to_owned(), ..usual("Compose", folder, &prefix, shared) })
}

/// The relative folder that a volume shares, and its path in the container.
fn bind_mount(volume: &Value) -> Option<(&str, &str)> {
    let (source, target) = match volume.as_str() {
        Some(short) => short.split(':').next().zip(short.split(':').nth(1))?,
        None => (volume["source"].as_str()?, volume["target"].as_str()?),
    };
    let shared = [".", "${PWD}", "$PWD"].iter().find_map(|start| source.strip_prefix(start))?;
    let is_plain = (shared.is_empty() || shared.starts_with('/')) && !target.contains('$');
    is_plain.then(|| (shared.trim_matches('/'), target))
}
