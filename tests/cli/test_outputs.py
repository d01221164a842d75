import os
import stat
import threading
from pathlib import Path

import pytest

from audit_cli.outputs import unused, write_whole
from tests.cli.lines import BOTH


def test_no_input_is_overwritten_under_any_name(offline, folder):
    before = (folder / "log.csv").read_bytes()
    (folder / "link.csv").symlink_to("log.csv")
    (folder / "twin.csv").hardlink_to("log.csv")
    for name in ("log.csv", folder / "log.csv", "link.csv", "twin.csv"):
        assert "is an input" in offline.fails(f"{BOTH} --report {name}", 2)
        assert "is an input" in offline.fails(f"targets log.csv --output {name}", 2)
    assert "log.csv exists" in offline.fails("sample", 2)
    assert (folder / "log.csv").read_bytes() == before


def test_a_broken_download_leaves_the_old_file_and_nothing_else(folder):
    def cut_off():
        yield b"half"
        raise KeyboardInterrupt

    before = {file: file.read_bytes() for file in folder.iterdir()}
    for name in ("log.csv", "new.csv"):
        with pytest.raises(KeyboardInterrupt):
            write_whole(Path(name), cut_off())
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_replaced_file_keeps_its_permissions_and_its_link(folder):
    (folder / "log.csv").chmod(0o600)
    (link := folder / "link.csv").symlink_to("log.csv")
    write_whole(link, [b"new"])
    assert link.is_symlink() and link.read_bytes() == b"new"
    assert stat.S_IMODE(link.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(folder):
    os.mkfifo(pipe := folder / "pipe")
    threading.Thread(target=write_whole, args=(pipe, [b"a", b"b"]), daemon=True).start()
    assert pipe.read_bytes() == b"ab" and pipe.is_fifo()


def test_a_default_name_replaces_nothing():
    assert [unused("new.csv"), unused("log.csv")] == [Path("new.csv"), Path("log-2.csv")]


def test_the_sample_can_be_written_twice(offline, folder):
    assert [offline("sample a/b").exit_code for _ in range(2)] == [0, 0]
    assert {file.name for file in (folder / "a/b").iterdir()} == {"log.csv", "experiment.csv", "customers.csv"}
