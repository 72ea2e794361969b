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
