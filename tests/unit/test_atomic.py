import os
import threading

import pytest

from data_pipeline.atomic import atomic_file, atomic_folder, write_text


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    write_text(tmp_path / "out", "earlier")
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "out") as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "earlier")]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    write_text(tmp_path / "out" / "earlier", "")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out", replace=True) as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert [p.name for p in tmp_path.rglob("*")] == ["out", "earlier"]
    with atomic_folder(tmp_path / "out", replace=True) as folder:
        (folder / "new").touch()
    assert [p.name for p in tmp_path.rglob("*")] == ["out", "new"]


def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_text(tmp_path / "link", "text")
    assert (tmp_path / "real").read_text() == "text"
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write_text, args=(tmp_path / "pipe", "text"), daemon=True).start()
    assert (tmp_path / "pipe").read_text() == "text"


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_or_folder_keeps_its_permissions_from_the_start(tmp_path, mode):
    (tmp_path / "file").touch()
    (tmp_path / "file").chmod(mode)
    with atomic_file(tmp_path / "file") as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
    assert (tmp_path / "file").stat().st_mode & 0o777 == mode
    (tmp_path / "folder").mkdir(0o700)
    with atomic_folder(tmp_path / "folder", replace=True) as folder:
        assert folder.stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "folder").stat().st_mode & 0o777 == 0o700
