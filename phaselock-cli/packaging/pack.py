"""Packs built binaries as every package of a release, with npm, wheel and Composer."""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORKSPACE = HERE.parents[1]
VERSION = re.findall(r'^version = "(.+)"', (WORKSPACE / "Cargo.toml").read_text(), re.MULTILINE)[0]
SUMMARY = "Plans, gates, slices and rules for AI coding agents"
LICENSE = "(MIT OR Apache-2.0)"
LICENSES = [WORKSPACE / "LICENSE-MIT", WORKSPACE / "LICENSE-APACHE"]


class Platform(NamedTuple):
    npm_system: str
    npm_processor: str
    wheel_tags: list[str]


# The keys are what `uname -s` and `uname -m` print, since hooks and the install script ask those.
# The Linux binaries are static, so they serve both C libraries.
PLATFORMS = {
    "Linux-x86_64": Platform("linux", "x64", ["manylinux2014_x86_64", "musllinux_1_1_x86_64"]),
    "Linux-aarch64": Platform("linux", "arm64", ["manylinux2014_aarch64", "musllinux_1_1_aarch64"]),
    "Darwin-x86_64": Platform("darwin", "x64", ["macosx_10_12_x86_64"]),
    "Darwin-arm64": Platform("darwin", "arm64", ["macosx_11_0_arm64"]),
    "Windows_NT-x86_64": Platform("win32", "x64", ["win_amd64"]),
}


def add_program(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    Path(shutil.copy(source, folder)).chmod(0o755)


def add_licenses(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in LICENSES:
        shutil.copy(file, folder)


def run(folder: Path, *words: str | Path) -> None:
    subprocess.run(words, cwd=folder, check=True, stdin=subprocess.DEVNULL)


def pack_archives(binaries: dict[str, Path], stage: Path, out: Path, url: str) -> None:
    for name, binary in binaries.items():
        add_program(binary, stage / name)
        add_licenses(stage / name)
        with tarfile.open(out / f"phaselock-{name}.tar.gz", "w:gz", compresslevel=6) as archive:
            for file in sorted((stage / name).iterdir()):
                archive.add(file, file.name)
    script = (HERE / "install.sh").read_text()
    (out / "install.sh").write_text(script.replace("own_release=''", f"own_release='{url}'"))


def pack_npm(binaries: dict[str, Path], stage: Path, out: Path, url: str) -> None:
    def pack(program: Path, name: str, **fields: object) -> None:
        add_program(program, stage / name)
        add_licenses(stage / name)
        manifest = {"name": name, "version": VERSION, "description": SUMMARY, "license": LICENSE, **fields}
        (stage / name / "package.json").write_text(json.dumps(manifest, indent=2))
        run(stage / name, "npm", "pack", "--silent", "--pack-destination", out)

    holders = {}
    for name, binary in binaries.items():
        system, processor, _ = PLATFORMS[name]
        holder = f"@phaselock/{system}-{processor}"
        holders[holder] = VERSION
        pack(binary, holder, os=[system], cpu=[processor], preferUnplugged=True)
    pack(HERE / "npm/phaselock.js", "phaselock", bin={"phaselock": "phaselock.js"}, optionalDependencies=holders)


def pack_wheels(binaries: dict[str, Path], stage: Path, out: Path, url: str) -> None:
    """An installer puts a wheel's scripts on PATH as they are, so the command is the binary itself."""
    for name, binary in binaries.items():
        add_program(binary, stage / name / f"phaselock_cli-{VERSION}.data/scripts")
        about = stage / name / f"phaselock_cli-{VERSION}.dist-info"
        add_licenses(about / "licenses")
        (about / "METADATA").write_text(
            f"Metadata-Version: 2.4\nName: phaselock-cli\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
            f"License-Expression: {LICENSE}\n" + "".join(f"License-File: {file.name}\n" for file in LICENSES)
        )
        tags = "".join(f"Tag: py3-none-{tag}\n" for tag in PLATFORMS[name].wheel_tags)
        (about / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: wheel\nRoot-Is-Purelib: false\n{tags}")
        run(stage, sys.executable, "-m", "wheel", "pack", name, "--dest-dir", out)


def pack_composer(binaries: dict[str, Path], stage: Path, out: Path, url: str) -> None:
    """Composer cannot choose a package by platform, so one package holds every binary."""
    add_program(HERE / "composer/phaselock", stage)
    add_licenses(stage)
    for name, binary in binaries.items():
        add_program(binary, stage / "native" / name)
    package, file = "phaselock/phaselock", f"phaselock-composer-{VERSION}"
    manifest = {"name": package, "version": VERSION, "description": SUMMARY, "license": LICENSE}
    manifest |= {"bin": ["phaselock"], "require": {"php": ">=7.4"}}
    (stage / "composer.json").write_text(json.dumps(manifest, indent=2))
    run(stage, "composer", "archive", "--quiet", "--no-interaction", "--format=zip", f"--dir={out}", f"--file={file}")
    # This index makes the release's files a Composer repository. Composer checks only SHA-1.
    digest = hashlib.sha1((out / f"{file}.zip").read_bytes()).hexdigest()
    dist = {"type": "zip", "url": f"{url or out}/{file}.zip", "shasum": digest}
    (out / "packages.json").write_text(json.dumps({"packages": {package: {VERSION: {**manifest, "dist": dist}}}}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the packages")
    parser.add_argument("binaries", type=Path, nargs="+", help="each binary, in a folder named after its platform")
    parser.add_argument("--url", default="", help="where the packages will be served")
    parser.add_argument("--tag", default=f"v{VERSION}", help="the release's tag, which must name the version")
    options = parser.parse_args()
    binaries = {binary.resolve().parent.name: binary.resolve() for binary in options.binaries}
    if unknown := binaries.keys() - PLATFORMS.keys():
        parser.error(f"{', '.join(unknown)} is not among the platforms {', '.join(PLATFORMS)}")
    if options.tag != f"v{VERSION}":
        parser.error(f"the tag is {options.tag}, but Cargo.toml has version {VERSION}")
    out = options.out.resolve()
    if out.exists():
        parser.error(f"{out} exists already")
    out.mkdir(parents=True)
    for pack in (pack_archives, pack_npm, pack_wheels, pack_composer):
        with tempfile.TemporaryDirectory() as stage:
            pack(binaries, Path(stage), out, options.url)
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(out.iterdir())]
    (out / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
