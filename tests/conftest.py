import sys
from pathlib import Path

import pytest
from hypothesis import settings

from passerby.cli import main
from passerby.simulate import plaza

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the benchmark data are not beside the repository")
    return SHARED / "data"


@pytest.fixture(scope="session")
def scene():
    return plaza()


@pytest.fixture(scope="session")
def sequence(scene, tmp_path_factory):
    """The plaza as a MOTChallenge folder with a video."""
    folder = tmp_path_factory.mktemp("sequences") / "plaza"
    scene.write(folder)
    return folder


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `passerby ARGUMENTS` in an empty folder, and gives the exit status or message, and the output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["passerby", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return run
