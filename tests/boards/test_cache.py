import pytest

from tensim.boards.flow.cache import cached


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: (entry / "program").unlink(),
        lambda entry: (entry / "program").write_text(""),
        lambda entry: [path.unlink() for path in entry.iterdir()],
    ],
    ids=["one deleted", "one emptied", "all deleted"],
)
def test_an_entry_is_made_once_unless_it_is_damaged(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("TENSIM_CACHE_DIR", str(tmp_path))
    made = []

    def entry():
        return cached("things", "key", lambda folder: made.append((folder / "program").write_text("whole")))

    assert entry() == entry()
    assert len(made) == 1
    damage(entry())
    assert (entry() / "program").read_text() == "whole"
    assert len(made) == 2
