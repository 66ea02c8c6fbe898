"""Putting many prompts to a user's function, as fast as that function allows."""

import asyncio
import contextlib
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.validation import is_list, whole_number

#: Takes a prompt and returns text, or does so for a list. It may be an `async def`.
Reply = Callable[[Any], Any]

_DEFAULT_AWAITED = 64
_MAX_CONCURRENCY = 10**9


class Prompter:
    """Calls `reply` once for each prompt, or for a list of them, and awaits it if it must."""

    def __init__(self, reply: Reply, batched: bool, concurrency: int | None) -> None:
        if not callable(reply):
            raise InputError(f"reply must be a function from text to text, not {quoted(reply)}")
        if not isinstance(batched, bool):
            raise InputError(f"batched must be True or False, not {quoted(batched)}")
        if concurrency is not None:
            concurrency = whole_number("concurrency", concurrency, 1, _MAX_CONCURRENCY)
        self._reply, self._batched, self._concurrency = reply, batched, concurrency
        #: Whether many prompts take little longer than one.
        self.is_parallel = batched or any(
            map(inspect.iscoroutinefunction, (reply, type(reply).__call__))
        )

    def ask(self, prompts: Sequence[str]) -> list[str]:
        """Returns the reply to each prompt."""
        if self._batched:
            size = self._concurrency or _MAX_CONCURRENCY
            parts = (prompts[start : start + size] for start in range(0, len(prompts), size))
            return [reply for part in parts for reply in self._ask_together(part)]
        replies: list[str] = []
        for prompt in prompts:
            reply = self._reply(prompt)
            if inspect.isawaitable(reply):  # Only a call can tell this of a lambda.
                self.is_parallel = True
                others = prompts[len(replies) + 1 :]
                return replies + list(_wait(self._ask_concurrently(reply, others)))
            replies.append(checked_text(reply))
        return replies

    def _ask_together(self, prompts: Sequence[str]) -> list[str]:
        replies = self._reply(list(prompts))
        if inspect.isawaitable(replies):
            replies = _wait(replies)
        if not is_list(replies) or len(replies) != len(prompts):
            raise InputError(
                "with batched=True, reply must return a list with one text for each prompt, "
                f"but for {len(prompts)} it returned {quoted(replies)}"
            )
        return list(map(checked_text, replies))

    async def _ask_concurrently(self, first: Awaitable[Any], others: Sequence[str]) -> list[str]:
        places = asyncio.Semaphore(self._concurrency or _DEFAULT_AWAITED)

        async def ask(prompt: str | None) -> str:
            async with places:
                reply = first if prompt is None else self._reply(prompt)
                return checked_text(await reply if inspect.isawaitable(reply) else reply)

        try:
            async with asyncio.TaskGroup() as group:  # One failure cancels the calls that remain.
                tasks = [group.create_task(ask(prompt)) for prompt in (None, *others)]
        except BaseExceptionGroup as failures:
            raise failures.exceptions[0] from failures.exceptions[0].__cause__
        return [task.result() for task in tasks]


def checked_text(reply: object) -> str:
    if not isinstance(reply, str):
        raise InputError(
            f"a reply must be text, not {quoted(reply)}. Return the content of the model's "
            'message, or "" if it has none'
        )
    return reply


def _wait(awaitable: Awaitable[Any]) -> Any:
    """Works inside a running loop too, as a notebook has one."""

    async def result() -> Any:
        return await awaitable

    future = asyncio.run_coroutine_threadsafe(result(), _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """Returns the process's one loop, as a client's connections belong to their first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=_run_for_ever, args=(loop,), name="replies", daemon=True).start()
    return loop


def _run_for_ever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # These stop a loop, but must still reach the thread that waits for it.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
