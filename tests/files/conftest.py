import orjson
import pytest

from aftercall.files import CallFiles
from schemas.providers import read_body


@pytest.fixture
def read(tmp_path, capsys, monkeypatch):
    """Writes a file and reads it: its calls, and the lines reported on standard error."""
    monkeypatch.chdir(tmp_path)

    def read(content, name="calls.json", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        files = CallFiles([path.relative_to(tmp_path)], **options)
        rows = list(files)
        # What `aftercall send` publishes must be read to the same call at the other end.
        assert all(read_body(orjson.dumps(row.record)) == row.call for row in rows)
        faults = capsys.readouterr().err.splitlines()
        assert len(faults) == files.faults
        return [row.call for row in rows], faults

    return read
