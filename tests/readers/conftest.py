import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Save text, or rows of cells as CSV."""

    def write(text, name="data.csv", encoding="utf-8"):
        if not isinstance(text, str):
            text = "".join(",".join(map(str, row)) + "\n" for row in text)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write
