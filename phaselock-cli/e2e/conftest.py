import pytest
from harness import TOOLS, Project

FILES = {
    "src/cart.py": "total = 0\n",
    "src/other.py": "other = 0\n",
    "README.md": "# Shop\n",
    ".gitignore": "build/\nvendor/\n.env\n",
}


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
