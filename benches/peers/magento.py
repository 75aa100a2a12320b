"""The index of a Magento shop beside parsing, `php -l` and PHPCS. MAGENTO names a checked-out core."""

import os
import shutil
from pathlib import Path

from rig import BUILT, Project, median, row

MODULE = "app/code/Magento/Cms"
EDITED = f"{MODULE}/Model/PageRepository.php"


def shop(folder: Path, _: Path) -> None:
    core = os.environ.get("MAGENTO")
    if not core:
        print("Not measured: set MAGENTO to a folder with app/code/Magento and lib/internal.")
        return
    ignored = "/lib/\n/app/design/\n/app/code/Magento/*\n!/app/code/Magento/Cms\n"
    for part in ("app", "lib/internal"):
        shutil.copytree(Path(core) / part, folder / "shop" / part, ignore=shutil.ignore_patterns("Test"))
    project = Project(folder / "shop", {".gitignore": ignored}, "--pack", "magento2", "--no-model")
    project.run(project.binary, "rules", "index")
    sources = "".join(f"{path}\n" for path in project.root.rglob("*") if path.suffix in (".php", ".phtml"))
    parse = project.job("parse", str(BUILT / "parse-php"), stdin=sources)
    index = project.job("index", project.binary, "magento", "index")
    parsing, indexing = [], []
    for _round in range(3):
        (project.root / ".phaselock/local/shop.index").unlink(missing_ok=True)
        parsing.append(project.measure(parse))
        indexing.append(project.measure(index))
    peer = [1e3 * seconds for seconds, _memory in parsing]
    row("tree-sitter, only parsing the PHP", peer)
    peak = max(memory for _seconds, memory in indexing)
    row(f"the index, from nothing ({peak:.0f} MB)", [1e3 * seconds for seconds, _memory in indexing], peer)

    # With the linters off, what is timed is the whole process, of which the index's checks are a part.
    config = project.root / ".phaselock/config.toml"
    linters = "".join(f"[linters.{name}]\nenabled = false\n" for name in ("php", "phpcs", "phpstan", "xmllint"))
    config.write_text(f"{config.read_text()}\n{linters}")
    project.run("git", "-c", "user.name=B", "-c", "user.email=b@example.com", "commit", "-qam", "Settings")
    project.open(EDITED)
    text = (project.root / EDITED).read_text()
    project.put(EDITED, text + "// Edited\n")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / EDITED)}}
    hooks = [project.hook("hook", "PostToolUse", "bench", **edit, tool_use_id=str(n)) for n in range(40)]
    syntax = project.job("php", "php", "-l", EDITED)
    timings = project.time([job for hook in hooks for job in (syntax, hook)])
    row("php -l", timings["php"]["ms"])
    row("the whole hook after a write, without linters", timings["hook"]["ms"], timings["php"]["ms"])

    sniff = project.job("phpcs", "sh", "-c", f"phpcs --standard=PSR12 --extensions=php,phtml -q {MODULE}; true")
    check = project.job("lint", "sh", "-c", f"{project.binary} lint {EDITED}; true")
    timings = project.time([sniff, check] * 3)
    assert median(map(len, timings["phpcs"]["outputs"])), "PHPCS did not run"
    row("PHPCS with PSR-12 on Magento_Cms", timings["phpcs"]["ms"])
    row("the names of Magento_Cms, as at `slice done`", timings["lint"]["ms"], timings["phpcs"]["ms"])
