import os
import stat

import pytest

from stream_detect._atomic import drafting, is_draft, write_atomically


def test_a_file_is_created_and_then_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for data in b"first", b"second":
        write_atomically("state", data)
        assert (tmp_path / "state").read_bytes() == data
    assert os.listdir() == ["state"]


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "state"
    target.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), drafting(str(target)) as draft:
        draft.file.write(b"half")
        assert is_draft(os.path.basename(draft.path))
        raise KeyboardInterrupt
    assert target.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["state"]


def test_a_named_draft_takes_the_place_of_one_that_was_left_behind(tmp_path):
    (tmp_path / "state.new").write_bytes(b"from a process that was killed")
    write_atomically(str(tmp_path / "state"), b"new", draft_path=str(tmp_path / "state.new"))
    assert (tmp_path / "state").read_bytes() == b"new"
    assert os.listdir(tmp_path) == ["state"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")
def test_the_bytes_are_synced_before_the_rename_and_the_folder_after_it(tmp_path, monkeypatch):
    target, synced, fsync = tmp_path / "state", [], os.fsync

    def watch(descriptor):
        status = os.fstat(descriptor)
        synced.append(
            ("folder" if stat.S_ISDIR(status.st_mode) else status.st_size, target.exists())
        )
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watch)
    write_atomically(str(target), b"12345")
    assert synced == [(5, False), ("folder", True)]
