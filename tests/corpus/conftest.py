import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes, exactly as given, to a named file."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def bitext(write):
    """Writes pairs as TSV, and gives the list of one entry that names them."""

    def bitext(name, rows, languages=("en", "de")):
        text = rows if isinstance(rows, str) else "".join(f"{a}\t{b}\n" for a, b in rows)
        return [{"languages": languages, "path": write(name, text)}]

    return bitext
