"""The package's sources over the build folder's library and programs."""

import importlib
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def site(program, tmp_path_factory):
    """A folder for sys.path."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "extract/native").mkdir(parents=True)
    for source in (ROOT / "python/extract").glob("*.py"):
        (folder / "extract" / source.name).symlink_to(source)
    # It looks for the reader beside its own file, as in the wheel.
    shutil.copy(program.parent / "package/libextract.so.1", folder / "extract/native")
    for built in [program, program.with_name("extract-reader")]:
        (folder / "extract/native" / built.name).symlink_to(built)
    return folder


@pytest.fixture(scope="session")
def extract(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("extract")
