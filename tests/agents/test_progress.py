"""The progress bar in a notebook."""

import sys
from unittest.mock import Mock

from zoobreak.agents.progress import progress_bar


def test_a_notebook_gets_one_output_that_is_emptied_and_no_warning(monkeypatch, recwarn, capsys):
    ipython = Mock()
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setitem(sys.modules, "IPython.display", ipython)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with progress_bar("playing", 4, shown=True) as advance:
        advance(1)
    first, *_, last = ipython.display.return_value.update.call_args_list
    assert first.args[0].tasks[0].description == "playing" and last.args == ({"text/plain": ""},)
    assert ipython.display.call_count == 1 and not recwarn and capsys.readouterr() == ("", "")
