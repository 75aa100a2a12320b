import pytest
from desk_support import PATIENCE_MS, Desk, launch
from harness import TOOLS, Project
from playwright.sync_api import sync_playwright

FILES = {
    "src/cart.py": "total = 0\n",
    "src/other.py": "other = 0\n",
    "README.md": "# Shop\n",
    ".gitignore": "build/\nvendor/\n.env\n",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: run by scripts/test-slow, and not by scripts/test")
    config.addinivalue_line("markers", "emulated: needs a cross build, and is run by scripts/test-platforms alone")


@pytest.fixture
def blank(tmp_path):
    """A project that does not exist yet; call `create`."""
    return Project(tmp_path / "shop", tmp_path / "home")


@pytest.fixture
def project(blank):
    """Guarded and locked, without packs or the model."""
    return blank.create(FILES)


@pytest.fixture(scope="session")
def packed_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    packer = Project(folder / "shop", folder / "home").create({}, "--no-packs", "--model", TOOLS / "model")
    return next((packer.home / "phaselock").glob("*.writ"))


@pytest.fixture
def with_model(blank, packed_model):
    """Installs the model for `blank` and `project`."""
    (blank.home / "phaselock").mkdir(exist_ok=True)
    (blank.home / "phaselock" / packed_model.name).symlink_to(packed_model)


@pytest.fixture
def start_desk():
    """Starts a desk for a project, and closes it after the test."""
    desks = []

    def start(project, *words):
        desks.append(Desk(project.terminal(*(words or ["desk", "--no-open"]))))
        return desks[-1]

    yield start
    for desk in desks:
        desk.close()


# Playwright keeps an event loop running, which must not outlast the module: other tests start their own.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """A tab, whose scripts must not fail and must not break the page's policy."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab, faults = context.new_page(), []
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: faults.append(said.text) if "Content Security" in said.text else None)
        yield tab
        assert not faults
