import os

from moregin.files.atomic import remove_partials, replacing


def test_only_a_files_own_partials_are_removed(tmp_path, write):
    write("a[1].zip", "whole"), write(".b.zip.0.partial", "another's")
    killed = replacing(tmp_path / "a[1].zip")
    killed.__enter__().write_text("half")
    remove_partials(tmp_path / "a[1].zip")
    assert sorted(os.listdir(tmp_path)) == [".b.zip.0.partial", "a[1].zip"]
