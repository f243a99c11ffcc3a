"""Folders and zip archives, which give the same as their files one by one.

A Google Takeout is the exception: it holds much that is not the person's own history or
saved places, such as other people's tracks.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector, SeveralUsersError
from nextstop.formats.file_reader import FileReader
from nextstop.formats.gps.google import PHONE_EXPORT_ADVICE, is_timeline
from nextstop.formats.options import ImportOptions
from nextstop.formats.saved import takeout
from nextstop.formats.streams.archives import Member
from nextstop.formats.streams.source import Source

ReaderOf = Callable[[Source], FileReader]
NAMED_FAILURES = 5
_TAKEOUT = re.compile(r"takeout([ _-]?\(?\d.*)?|(semantic )?location history( \(timeline\))?", re.I)


def read_members(
    root: PurePath,
    members: list[Member],
    collector: Collector,
    reader_of: ReaderOf,
    progress: Progress,
    check_size: Callable[[int], None] = lambda size: None,
) -> Iterator[Batch]:
    """A file that cannot be read is counted, and the others go on. In a Takeout it is an error."""
    is_takeout = _is_takeout(root, members)
    saved = [x for x in members if is_takeout and takeout.has_saved_places(x)]
    others = [x for x in members if x not in saved]
    chosen = [*_history_in(others, collector, bool(saved)), *saved] if is_takeout else members
    total, done, failures = sum(member.size for member in chosen), 0, {}
    check_size(total)
    if len(chosen) > 1 and not is_takeout:
        chosen = sorted(chosen, key=lambda x: not _lists_places(x, collector.options, reader_of))
    for member in chosen:
        yield from collector.flush_places()
        try:
            with member.open(partial(_advance, progress, done, total)) as source:
                read = reader_of(source).read
                read = partial(takeout.read_saved, read) if member in saved else read
                yield from collector.include(partial(read, source), with_lines=len(chosen) == 1)
        except InputError as error:
            if (is_takeout and member not in saved) or isinstance(error, SeveralUsersError):
                raise type(error)(f"{member.name}: {error}") from None
            failures[str(member.name)] = str(error)
        progress("Reading", done := done + member.size, total)

    read_count, named = len(chosen) - len(failures), list(failures.items())[:NAMED_FAILURES]
    if not read_count:
        causes = " ".join(f"{name}: {error}" for name, error in named)
        raise InputError(
            f"this folder or zip archive holds no file that can be read. {causes}".strip()
        )
    if passed := len(members) - len(chosen):
        collector.note(f"Files read: {read_count:,}. Files of other kinds passed over: {passed:,}.")
    if failures:
        collector.note(
            f"Files read: {read_count:,}. Files that could not be read: {len(failures):,}."
        )
    for name, error_text in named:
        collector.note(f"Could not read {name}: {error_text}")
    collector.unread_files |= failures


def lists_places(
    root: PurePath, members: list[Member], options: ImportOptions, reader_of: ReaderOf
) -> bool:
    if _is_takeout(root, members):
        return False
    return any(_lists_places(member, options, reader_of) for member in members)


def _lists_places(member: Member, options: ImportOptions, reader_of: ReaderOf) -> bool:
    try:
        with member.open(silent) as source:
            return reader_of(source).lists_places(source, options)
    except InputError:
        return False  # reading it will say what is wrong


def _is_takeout(root: PurePath, members: list[Member]) -> bool:
    """Its top folder has that name in every language. People also zip or import just a part."""
    folders = {name for member in members for name in member.name.parent.parts}
    has_index = any(member.name.name == "archive_browser.html" for member in members)
    names = root.name.removesuffix(".zip"), *folders
    return has_index or any(map(_TAKEOUT.fullmatch, names))


def _history_in(members: list[Member], collector: Collector, has_saved: bool) -> list[Member]:
    """Its Timeline files, whatever their names. Only without any are its tracks read."""
    chosen, has_history = [], False
    for member in members:
        if member.suffix == ".json" and is_timeline(start := _start_of(member)):
            chosen.append(member)
            has_history |= '"timelineEdits"' not in start
    if not has_history:
        collector.note(
            f"This Takeout has no Timeline, or only its latest edits. {PHONE_EXPORT_ADVICE}"
        )
    chosen = chosen or [x for x in members if x.suffix == ".plt"]
    chosen = chosen or [x for x in members if x.suffix in (".gpx", ".rec")]
    if not (chosen or has_saved):
        raise InputError(f"this Takeout holds no Timeline. {PHONE_EXPORT_ADVICE}")
    return chosen


def _start_of(member: Member) -> str:
    try:
        with member.open(silent) as source:
            return source.start()
    except InputError as error:
        raise InputError(f"{member.name}: {error}") from None


def _advance(
    progress: Progress, before: int, total: int, task: str, done: float, _: object
) -> None:
    progress(task, before + done, total)
