"""From a request in plain words to the wishes in it."""

from collections.abc import Callable, Collection

from nextstop.core.records.guide import Wish


def understand(text: str, areas: Callable[[], Collection[str]] = tuple) -> list[Wish]:
    """Every word that matters is in one wish. `areas` gives the names of the user's areas."""
    words = " ".join(text.split())
    return [Wish(words, f"named {words}", name=words)] if words else []
