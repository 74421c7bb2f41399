import json
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from sc2a2c.config.preset import resolve
from sc2a2c.storage.checkpoint import Counters, Provenance
from sc2a2c.storage.logger import Logger, read_last_row, read_metrics
from sc2a2c.storage.run_folder import RunFolder

FIRST, LAST = {"steps": 8, "seconds": 0.5, "loss": 1.5}, {"steps": 16, "seconds": 1, "loss": 2}
BAD_LINES = [
    b'{"steps": 12, "seconds": 0.7, "lo',
    b'{"steps": 12, "seconds": 0.7, "sc2/episode_score": "high"}',
    b'{"steps": 12, "seconds": 0.7, "sc2/episode_score": null}',
    b'{"steps": "12", "seconds": 0.7}',
    b'{"steps": NaN, "seconds": 0.7}',
    b'{"steps": Infinity, "seconds": 0.7}',
    b'{"steps": 12}',
    b"[12]",
    b"\xff\x00\x00",
    b"[" * 99_999,
]


@pytest.mark.parametrize("line", BAD_LINES, ids=range(len(BAD_LINES)))
def test_a_bad_row_is_named_when_read_and_kept_when_the_run_goes_on(line, capsys):
    run = RunFolder(Path())
    run.metrics.write_bytes(
        b"\n".join([json.dumps(FIRST).encode(), line, json.dumps(LAST).encode()])
    )
    assert read_metrics(run.metrics) == [FIRST, LAST]
    assert "damaged line 2 of metrics.jsonl" in capsys.readouterr().err
    Logger(run, resolve({"map": "MoveToBeacon"}), Provenance(), Counters(16, logged_steps=16))
    assert "to metrics.jsonl.damaged" in capsys.readouterr().err
    assert Path("metrics.jsonl.damaged").read_bytes() == line + b"\n"
    assert (read_metrics(run.metrics), capsys.readouterr().err) == ([FIRST, LAST], "")


def test_a_file_saved_on_windows_reads_the_same(capsys):
    Path("m").write_bytes(f"{json.dumps(FIRST)}\r\n\r\n{json.dumps(LAST)}\r\n".encode("utf-8-sig"))
    assert (read_metrics(Path("m")), capsys.readouterr().err) == ([FIRST, LAST], "")


def test_the_last_row_is_the_last_whole_one():
    assert read_last_row(Path("m")) is None
    Path("m").write_text(f"{json.dumps(FIRST)}\n" * 9999 + f'{json.dumps(LAST)}\n{{"steps": 2')
    assert read_last_row(Path("m")) == LAST


def test_the_settings_reach_the_hparams_tab():
    settings = {"learning_rate": 0.125, "algo": "ppo", "functions": ("no_op", "Move_screen")}
    Logger(RunFolder(Path()), resolve({"map": "MoveToBeacon"}, settings), Provenance(), Counters())
    content = EventAccumulator(".").Reload().PluginTagToContent(metadata.PLUGIN_NAME)
    start = content[metadata.SESSION_START_INFO_TAG]
    shown = metadata.parse_session_start_info_plugin_data(start).hparams
    assert (shown["learning_rate"].number_value, shown["algo"].string_value) == (0.125, "ppo")
    assert shown["functions"].string_value == "no_op, Move_screen"
