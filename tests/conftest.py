import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.insert(0, str(Path(__file__).parent))
pytest.register_assert_rewrite("helpers")
collect_ignore_glob = ["helpers", "*conftest.py"]  # they hold no doctests

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture
def cutline(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder, and returns what `subprocess.run` would."""
    from cutline.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("signal.signal", lambda *_: None)
            patch.setattr(sys, "argv", ["cutline", *map(str, arguments)])
            patch.setattr(sys, "excepthook", sys.excepthook)
            with pytest.raises(SystemExit) as ended:
                main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run
