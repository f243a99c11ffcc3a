import json

import pytest

from nextstop.core.errors import InputError
from nextstop.core.records.places import Place
from nextstop.formats import ImportOptions, read_file


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or JSON data as a file whose name says nothing of its format."""

    def read(content, stored=None, **options):
        path = tmp_path / "input.dat"
        content = json.dumps(content, indent=1) if isinstance(content, (dict, list)) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)

        def known_places(ids):
            return (
                [] if stored is None else [Place(**x) for x in stored.to_dicts() if x["id"] in ids]
            )

        (batch,) = read_file(path, ImportOptions(**options), known_places)
        return batch

    return read


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def refusal(content, **options):
        with pytest.raises(InputError, match=r"input\.dat: ") as caught:
            read(content, **options)
        return str(caught.value).partition("input.dat: ")[2]

    return refusal


@pytest.fixture
def batches():
    """All the batches in a file or folder that is already on disk."""

    def batches(path, **options):
        return list(read_file(path, ImportOptions(**options), lambda ids: []))

    return batches
