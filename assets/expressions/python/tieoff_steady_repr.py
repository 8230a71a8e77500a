"""A value's repr, made whole and the same on every run."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import AsyncIterator, Awaitable, Iterator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}(?=[>;,])")
# More than these could not be shown, and a generator may have no end.
MOST_ITEMS = 500_000


def without_addresses(text: str) -> str:
    return ADDRESS.sub("", text)


def steady_repr(value: object, outer: tuple[int, ...] = ()) -> str:
    """`outer` has the ids of the containers that the value lies in."""
    if isinstance(value, (str, bytes, int, float)):
        return repr(value)
    if isinstance(value, Awaitable):
        return steady_repr(run_to_end(value), outer)
    if id(value) in outer:
        return "{...}" if isinstance(value, dict) else "[...]"
    show = functools.partial(steady_repr, outer=(*outer, id(value)))
    # A subclass with a repr of its own keeps it.
    own_repr = type(value).__repr__
    if isinstance(value, list) and own_repr is list.__repr__:
        return "[" + ", ".join(map(show, value)) + "]"
    if isinstance(value, tuple) and own_repr is tuple.__repr__:
        return "(" + ", ".join(map(show, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, dict) and own_repr is dict.__repr__:
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (set, frozenset)) and own_repr in (set.__repr__, frozenset.__repr__) and value:
        are_sortable = all(isinstance(item, str) for item in value) or all(isinstance(i, (int, float)) for i in value)
        text = "{" + ", ".join(map(show, sorted(value)) if are_sortable else sorted(map(show, value))) + "}"
        return text if type(value) is set else f"{type(value).__name__}({text})"
    text = repr(value)
    if isinstance(value, (Iterator, AsyncIterator)) and ADDRESS.search(text):
        return show(all_items(value))
    return without_addresses(text)


def all_items(iterator: Iterator[object] | AsyncIterator[object]) -> list[object]:
    items: list[object] = []

    async def collect(source: AsyncIterator[object]) -> None:
        async for item in source:
            items.append(item)
            if len(items) > MOST_ITEMS:
                return

    if isinstance(iterator, Iterator):
        items.extend(itertools.islice(iterator, MOST_ITEMS + 1))
    else:
        run_to_end(collect(iterator))
    if len(items) > MOST_ITEMS:
        raise OverflowError(f"the iterator gives more than {MOST_ITEMS} items")
    return items


def run_to_end(awaitable: Awaitable[object]) -> object:
    return event_loop().run_until_complete(awaitable)


@functools.lru_cache(maxsize=None)
def event_loop() -> AbstractEventLoop:
    # It takes longer to import than most expressions take to run.
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop
