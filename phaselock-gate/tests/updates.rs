//! Updates of dependencies pass, and other changes to the same files do not.

use phaselock_gate::updates::{is_dependency_file, only_versions};

/// A file in which `$V` is a version and `$H` its hash. Lines that start with `+` bring a
/// transitive package with the update.
struct Sample {
    path: &'static str,
    before: String,
    after: String,
}

impl Sample {
    /// Also checks that the update passes, in both directions and as Windows saves it.
    #[track_caller]
    fn honest(path: &'static str, template: &str) -> Self {
        let fill = |lines: Vec<&str>, version, digit: &str| {
            lines.join("\n").replace("$V", version).replace("$H", &digit.repeat(40)) + "\n"
        };
        let old = template.lines().filter(|line| !line.starts_with('+')).collect();
        let new = template.lines().map(|line| line.trim_start_matches('+')).collect();
        let (before, after) = (fill(old, "1.0.0", "a"), fill(new, "1.1.0", "b"));
        let windows = format!("\u{feff}{}", after.replace('\n', "\r\n"));
        for (from, to) in [(&before, &after), (&after, &before), (&before, &windows)] {
            assert_eq!(only_versions(path, from.as_bytes(), to.as_bytes()), Ok(()));
        }
        Self { path, before, after }
    }

    /// The update is refused for `reason` once `from` is replaced in it.
    #[track_caller]
    fn refuses(&self, from: &str, to: &str, reason: &str) -> &Self {
        assert!(self.after.contains(from), "{from} is not in the sample");
        let after = self.after.replace(from, to);
        let result = only_versions(self.path, self.before.as_bytes(), after.as_bytes());
        assert!(result.as_ref().is_err_and(|why| why.contains(reason)), "{to}: {result:?}");
        self
    }

    #[track_caller]
    fn refuses_other_hosts(&self, host: &str) -> &Self {
        let lookalikes = [format!("{host}@evil.example"), format!("{host}.evil.example")];
        for other in lookalikes.iter().map(String::as_str).chain(["evil.example"]) {
            self.refuses(host, other, other);
        }
        self
    }

    #[track_caller]
    fn refuses_a_new_hash_alone(&self) -> &Self {
        self.refuses("1.1.0", "1.0.0", "hash or commit")
    }
}

#[test]
fn files_are_known_by_name() {
    for path in ["web/package.json", "requirements-dev.txt", "requirements/base.txt", "uv.lock"] {
        assert!(is_dependency_file(path), "{path}");
    }
    for path in ["", ".npmrc", "setup.py", "package.json/x", "requirements.py", "my-yarn.lock"] {
        assert!(!is_dependency_file(path), "{path}");
        assert!(only_versions(path, b"{}", b"{}").is_err());
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let check = |after: &[u8]| only_versions("package.json", b"{}", after).unwrap_err();
    assert!(check(b"\xff").contains("not UTF-8"));
    assert!(check(b"[]").contains("not a table"));
    assert!(check(b"").contains("The new file cannot be read"));
    assert!(!check(br#"{"a\nb": 1}"#).contains('\n'));
}

#[test]
fn package_json() {
    let file = r#"{"version": "3.0.0", "scripts": {"test": "jest"},
        "dependencies": {"left": "^$V"}}"#;
    let sample = Sample::honest("package.json", file);
    sample
        .refuses(r#""left""#, r#""extra": "1.0.0", "left""#, "`dependencies.extra` was added")
        .refuses(r#""left""#, r#""left": "file:x", "left""#, "given twice")
        .refuses("jest", "sh x", "`scripts.test`")
        .refuses("3.0.0", "3.0.1", "`version`");
    let sources = ["npm:other@1.1.0", "git+https://evil.example/x", "owner/repo", "file:../x"];
    for range in sources.into_iter().chain(["../x", "1.tgz", "1.0.0-a.tar.gz", "latest", "*", ""]) {
        sample.refuses("^1.1.0", range, "`dependencies.left`");
    }
}

#[test]
fn package_lock_with_a_flat_list() {
    let file = r#"{"lockfileVersion": 3, "packages": {
  "": {"dependencies": {"@s/left": "^$V"}},
+ "node_modules/pad": {"version": "2.0.0", "integrity": "sha512-pad",
+   "resolved": "https://js.example/pad/-/pad-2.0.0.tgz"},
  "node_modules/@s/left": {"version": "$V", "integrity": "sha512-$H",
+   "dependencies": {"pad": "^2"},
    "resolved": "https://js.example/@s/left/-/left-$V.tgz"}}}"#;
    for path in ["package-lock.json", "npm-shrinkwrap.json"] {
        Sample::honest(path, file)
            .refuses_other_hosts("js.example")
            .refuses_a_new_hash_alone()
            .refuses("@s/left/-/left", "other/-/other", "another source")
            .refuses("example/@s", "example/other/-/other-1.tgz#/@s", "another source")
            .refuses("left-1.1.0", "left-0.1.0", "another source")
            .refuses("js.example/pad", "evil.example/pad", "`pad` is new")
            .refuses(r#""integrity": "sha512-pad","#, "", "no hash")
            .refuses(r#""integrity": "sha512-b"#, r#""license": "b"#, "no hash")
            .refuses(r#"{"pad": "^2"}"#, "{}", "no package needs it")
            .refuses(r#""^2""#, r#""github:evil/pad""#, "not a plain version")
            .refuses(r#""version": "1.1.0""#, r#""name": "x", "version": "1.1.0""#, "source")
            .refuses(r#"{"@s/left""#, r#"{"pad": "2", "@s/left""#, "pad` was added")
            .refuses("node_modules/pad", "../node_modules/pad", "was added");
    }
}

#[test]
fn package_lock_with_nested_entries() {
    let file = r#"{"lockfileVersion": 1, "dependencies": {"left": {"version": "$V",
+ "requires": {"pad": "2"}, "dependencies": {"pad": {"version": "2.0.0", "integrity": "sha1-p",
+   "resolved": "https://js.example/pad/-/pad-2.0.0.tgz"}},
  "integrity": "sha1-$H", "resolved": "https://js.example/left/-/left-$V.tgz"}}}"#;
    Sample::honest("package-lock.json", file)
        .refuses_other_hosts("js.example")
        .refuses_a_new_hash_alone()
        .refuses("pad/-/pad", "other/-/other", "`pad` is new")
        .refuses(r#""2.0.0""#, r#""npm:other@2.0.0""#, "`pad` is new");
}

#[test]
fn yarn_classic() {
    let file = r#"# yarn lockfile v1

left@^1, "left@>= $V":
  version "$V"
  resolved "https://js.example/left/-/left-$V.tgz#$H"
+  dependencies:
+    pad "^2"
+
+pad@^2:
+  version "2.0.0"
+  resolved "https://js.example/pad/-/pad-2.0.0.tgz#cc""#;
    Sample::honest("yarn.lock", file)
        .refuses_other_hosts("js.example")
        .refuses_a_new_hash_alone()
        .refuses("left/-/left", "pad/-/pad", "another source")
        .refuses("pad@^2:", "pad@^2, left@^9:", "another source")
        .refuses("pad@^2:", "\"pad@npm:other@^2\":", "`pad` is new")
        .refuses("#cc", "", "no hash")
        .refuses("  version \"2.0.0\"", "  version \"2.0.0\"\n  version \"3\"", "given twice")
        .refuses("# yarn lockfile v1", "<<<<<<< a b", "line 1");
}

#[test]
fn yarn_berry() {
    let file = r#"__metadata:
  version: 8
"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    left: "npm:^$V"
"left@patch:left@npm%3A^$V#optional!builtin<compat/left>":
  version: $V
  resolution: "left@patch:left@npm%3A$V#optional!builtin<compat/left>::version=$V&hash=5"
  checksum: 10/f$H
"left@npm:^$V":
  version: $V
  resolution: "left@npm:$V"
  checksum: 10/$H
+  dependencies:
+    pad: "npm:^2"
+"pad@npm:^2":
+  version: 2.0.0
+  resolution: "pad@npm:2.0.0"
+  checksum: 10/cc"#;
    Sample::honest("yarn.lock", file)
        .refuses_a_new_hash_alone()
        .refuses("left@npm:1.1.0", "other@npm:1.1.0", "another source")
        .refuses("left@npm:1.1.0", "left@npm:1.1.0::__archiveUrl=x", "another source")
        .refuses("builtin<compat/left>", "./x.patch", "another source")
        .refuses("checksum: 10/b", "conditions: b", "no hash")
        .refuses("  checksum: 10/cc", "", "no hash")
        .refuses("    left:", "    pad: \"npm:^2\"\n    left:", "pad` was added");
}

#[test]
fn pnpm() {
    let file = "lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      left: {specifier: ^$V, version: $V}
packages:
  left@$V:
    resolution: {integrity: sha512-$H}
+  pad@2.0.0:
+    resolution: {integrity: sha512-cc}
snapshots:
  left@$V:
    optional: true
+    dependencies: {pad: 2.0.0}
+  pad@2.0.0: {}";
    Sample::honest("pnpm-lock.yaml", file)
        .refuses_a_new_hash_alone()
        .refuses("{integrity: sha512-b", "{tarball: 'http://x.example', integrity: b", "source")
        .refuses("{integrity: sha512-cc}", "{type: git, repo: x, commit: y}", "`pad` is new")
        .refuses("{integrity: sha512-cc}", "{}", "no hash")
        .refuses("version: 1.1.0", "version: pad@2.0.0", "left.version")
        .refuses("{pad: 2.0.0}", "{pad: 'link:../x'}", "not a plain version")
        .refuses("pad@2.0.0: {}", "pad@2.0.0: {resolution: {tarball: x}}", "not a plain version");
    for key in ["/@s/left@$V(peer@1.0.0)", "/@s/left/$V_peer@1.0.0"] {
        let file = format!("packages:\n  {key}:\n    resolution: {{integrity: sha512-$H}}");
        Sample::honest("pnpm-lock.yaml", &file).refuses_a_new_hash_alone();
    }
}

#[test]
fn composer_json() {
    let sample = Sample::honest("composer.json", r#"{"require": {"acme/left": "^$V"}}"#);
    sample.refuses(r#"{"acme"#, r#"{"x/y": "1", "acme"#, "`require.x/y` was added").refuses(
        r#"{"require"#,
        r#"{"repositories": [], "require"#,
        "`repositories`",
    );
    for range in ["dev-main", "1.x-dev", "1.1.0#abc", "2.0 as 1.0", "^1@dev"] {
        sample.refuses("^1.1.0", range, "`require.acme/left`");
    }
}

#[test]
fn composer_lock() {
    let file = r#"{"content-hash": "$H", "packages": [
+{"name": "tools/pad", "version": "2.0.0",
+ "source": {"type": "git", "url": "https://git.example/tools/pad.git", "reference": "$H"},
+ "dist": {"type": "zip", "url": "https://api.example/tools/pad/zipball/$H", "reference": "$H"}},
 {"name": "acme/left", "version": "v$V", "autoload": {"files": ["src/boot.php"]},
+ "require": {"tools/pad": "^2"},
  "source": {"type": "git", "url": "https://git.example/acme/left.git", "reference": "$H"},
  "dist": {"type": "zip", "url": "https://api.example/acme/left/zipball/$H", "reference": "$H"}}
]}"#;
    Sample::honest("composer.lock", file)
        .refuses_other_hosts("git.example")
        .refuses_other_hosts("api.example")
        .refuses_a_new_hash_alone()
        .refuses("api.example/acme/left", "api.example/evil/left", "another source")
        .refuses("example/acme/left", "example/acme/other", "another source")
        .refuses("example/tools/pad", "example/evil/pad", "`tools/pad` is new")
        .refuses("api.example/tools/pad", "api.example/evil/pad", "`tools/pad` is new")
        .refuses("src/boot.php", "../../../upload/x.php", "outside the package")
        .refuses("v1.1.0", "dev-main", "not from a registry");
}

#[test]
fn cargo_toml() {
    let file = r#"[package]
version = "3.0.0"
[dependencies]
left = "$V"
[target.'cfg(unix)'.dev-dependencies]
pad = { version = "=$V", features = ["a"] }"#;
    let sample = Sample::honest("Cargo.toml", file);
    sample
        .refuses("left =", "x = \"1\"\nleft =", "was added")
        .refuses("\"a\"", "\"b\"", "features");
    for key in ["git", "path", "package", "registry"] {
        sample.refuses("features", &format!("{key} = \"x\", features"), key);
    }
}

#[test]
fn cargo_lock() {
    let file = r#"version = 4
[[package]]
name = "app"
version = "3.0.0"
dependencies = ["left"]
[[package]]
name = "left"
version = "$V"
source = "sparse+https://rust.example/"
checksum = "$H"
+dependencies = ["pad"]
+[[package]]
+name = "pad"
+version = "2.0.0"
+source = "sparse+https://rust.example/"
+checksum = "cc""#;
    Sample::honest("Cargo.lock", file)
        .refuses_other_hosts("rust.example")
        .refuses_a_new_hash_alone()
        .refuses("sparse+", "git+", "another source")
        .refuses("checksum = \"cc\"", "", "no hash")
        .refuses("[\"left\"]", "[\"left\", \"pad\"]", "now needs `pad`");
}

#[test]
fn requirements() {
    let file = r"# Compiled.
--index-url https://py.example/simple
left[fast]==$V ; python_version >= '3.9' \
    --hash=sha256:$H
    # via -r requirements.in
base==3.0 --hash=sha256:dd
    # via left
+pad==2.0 \
+    --hash=sha256:cc
+    # via
+    #   left";
    Sample::honest("requirements.txt", file)
        .refuses_other_hosts("py.example")
        .refuses_a_new_hash_alone()
        .refuses("# Compiled.", "--extra-index-url https://evil.example", "`options` gained")
        .refuses("==1.1.0", "== 1.0", "hash or commit")
        .refuses("# Compiled.", "# coding: utf-7", "`options` gained")
        .refuses("# Compiled.", "# a\u{c}-e .", "control character")
        .refuses("#   left", "#   -r requirements.in", "`requirements` gained")
        .refuses("#   left", "#   pad", "no package needs it")
        .refuses("--hash=sha256:cc", "", "no hash")
        .refuses("--hash=sha256:cc", "--config-settings=a=b", "`options` gained")
        .refuses("pad==2.0", "pad @ https://evil.example/pad.zip", "`options` gained");
    Sample::honest("requirements.txt", "Left>=$V,<9  # why")
        .refuses("# why", "\nextra==1", "`requirements` gained")
        .refuses("<9", "<9.zip", "`options` gained");
}

#[test]
fn python_manifests() {
    let file = r#"[project]
dependencies = ["left[fast]>=$V; os_name == 'nt'"]
[tool.poetry.group.dev.dependencies]
pad = { version = "^$V" }"#;
    Sample::honest("pyproject.toml", file)
        .refuses(">=1.1.0", " @ https://evil.example/x", "gained")
        .refuses("[\"left", "[\"extra==1\", \"left", "gained")
        .refuses("[fast]", "[all]", "gained")
        .refuses("{ version", "{ source = \"x\", version", "source` was added");
    Sample::honest("Pipfile", "[packages]\nleft = \"==$V\"").refuses(
        "\"==1.1.0\"",
        "{ git = \"x\" }",
        "`packages.left`",
    );
}

#[test]
fn poetry_lock() {
    let file = r#"[[package]]
name = "left"
version = "$V"
files = [{file = "left-$V.tar.gz", hash = "sha256:$H"}]
source = {type = "legacy", url = "https://py.example/simple"}
+dependencies = {Pad = ">=2"}
+[[package]]
+name = "pad"
+version = "2.0"
+files = [{file = "pad-2.0.tar.gz", hash = "sha256:cc"}]
+source = {type = "legacy", url = "https://py.example/simple"}
[metadata]
content-hash = "$H""#;
    Sample::honest("poetry.lock", file)
        .refuses_other_hosts("py.example")
        .refuses_a_new_hash_alone()
        .refuses("legacy", "git", "another source")
        .refuses("sha256:cc", "", "no hash");
}

#[test]
fn uv_lock() {
    let file = r#"[[package]]
name = "app"
source = { editable = "." }
dependencies = [{ name = "left" }]
metadata = { requires-dist = [{ name = "left", specifier = ">=$V" }] }
[[package]]
name = "left"
version = "$V"
source = { registry = "https://py.example/simple" }
sdist = { url = "https://files.example/left/left-$V.tar.gz", hash = "sha256:$H" }
+dependencies = [{ name = "pad" }]
+[[package]]
+name = "pad"
+version = "2.0"
+source = { registry = "https://py.example/simple" }
+wheels = [{ url = "https://files.example/pad/pad-2.0-py3-none-any.whl", hash = "sha256:cc" }]"#;
    Sample::honest("uv.lock", file)
        .refuses_other_hosts("py.example")
        .refuses_other_hosts("files.example")
        .refuses_a_new_hash_alone()
        .refuses("left/left-", "other/other-", "other-1.1.0")
        .refuses("sha256:cc", "", "no hash")
        .refuses(r#"[{ name = "left" }]"#, r#"[{ name = "left" }, { name = "pad" }]"#, "now needs");
}

#[test]
fn pipfile_lock() {
    let file = r#"{"_meta": {"hash": {"sha256": "$H"},
  "sources": [{"name": "main", "url": "https://py.example/simple"}]}, "default": {
+ "pad": {"version": "==2.0", "hashes": ["sha256:cc"]},
  "left": {"version": "==$V", "index": "main", "hashes": ["sha256:$H"]}}}"#;
    Sample::honest("Pipfile.lock", file)
        .refuses_other_hosts("py.example")
        .refuses_a_new_hash_alone()
        .refuses(r#""index": "main""#, r#""index": "other""#, "another source")
        .refuses(r#""index": "main""#, r#""git": "x""#, "another source")
        .refuses(r#"["sha256:cc"]"#, "[]", "no hash");
}
