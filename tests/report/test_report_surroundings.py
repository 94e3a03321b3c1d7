"""The page depends on nothing else in the process, and changes nothing there."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pytest
from helpers.samples import judge, loans


def test_pages_drawn_on_several_threads_are_alike_and_leave_the_settings():
    result = judge(loans(200))
    with mpl.rc_context({"lines.solid_capstyle": "round", "svg.fonttype": "path"}):
        alone, before = result.to_html(), dict(mpl.rcParams.copy())
        with ThreadPoolExecutor(3) as pool:
            alike = list(pool.map(lambda _: result.to_html() == alone, range(3)))
        assert alike == [True] * 3
        assert dict(mpl.rcParams.copy()) == before


@pytest.mark.parametrize(("backend", "kept"), [("not_installed", "None"), ("pdf", "pdf")])
def test_an_inherited_backend_holds_only_if_it_is_installed(backend, kept):
    script = (
        "import cutline, os; page = cutline.evaluate(outcome=[0, 1, 0, 1], score=[1, 2, 3, 4]).to_html();"
        "import matplotlib; print('<svg' in page, matplotlib.get_backend(auto_select=False), os.environ['MPLBACKEND'])"
    )
    environment = os.environ | {"MPLBACKEND": backend}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.split() == ["True", kept, backend], done.stderr
