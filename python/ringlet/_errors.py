"""The exceptions that Ringlet raises, and the way from a failure's code back to its exception."""

from __future__ import annotations

import functools
import itertools
import zlib
from collections import OrderedDict
from typing import Any, cast


class Error(Exception):
    """The base of Ringlet's own exceptions."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class InvalidArgument(Error, ValueError):
    """A call was wrong or passed a limit, or a handler's mistake has lost work."""


class Timeout(Error, TimeoutError):
    """A wait ran out. The message that was waited for may still be handled."""


class MailboxFull(Error):
    """A send found no room within the system's `tell_timeout`."""

    accepted: int
    """How many messages of a bulk send were sent before the room ran out."""


class OutOfMemory(Error):
    """An allocation failed, or work was lost at a limit. The text names the limit."""


class Undeliverable(Error):
    """The message of an ask became a dead letter."""

    reason: str
    """The field of `DeadLetters` that counts it, such as "no_receiver"."""


class MalformedMessage(Undeliverable):
    """The receiver could not read the MessagePack of a message."""


class ActorFailed(Error):
    """A handler or a service failed.

    If it raised a Python exception, this error is an instance of that exception's class too.
    """

    code: int
    """The number that the failure came with."""
    text: str
    """The failure's own text."""

    def __reduce__(self) -> tuple[Any, ...]:
        return ActorFailed, self.args, vars(self)


class Closed(Error):
    """The system has shut down, or belongs to the parent of this forked process."""


class DeviceFault(Error):
    """The backend has failed for good, so messages may be lost."""


class BackendUnavailable(Error):
    """The GPU, or the C++ compiler that the CPU backend needs, cannot be used here."""


class CompileError(Error):
    """An actor is outside the subset of Python that Ringlet compiles, or its C++ has an error."""

    filename: str = ""
    """The file of the first error."""
    lineno: int = 0
    """The line of the first error."""


class CheckpointError(Error):
    """A checkpoint cannot be written or restored."""


class Cancelled(Error):
    """A run was halted, or a compilation was ended with its system."""


_REASONS = ("no_receiver", "out_of_memory", "inbox_full", "cancelled", "malformed")

# The engine carries only a code and 59 bytes of a failure. Each place where a compiled handler may
# raise has a code of its own, and each exception of a service gets one for a while.
_FIRST_SITE_CODE = 1 << 30
_FIRST_SERVICE_CODE = -(1 << 31)
_KEPT_SERVICE_ERRORS = 1024
_SUM_OVERFLOW_CODE = -2
_sites: dict[int, tuple[type[BaseException], str]] = {}
_service_errors: OrderedDict[int, BaseException] = OrderedDict()
_service_serials = itertools.count()


def code_of_site(kind: type[BaseException], summary: str, text: str) -> int:
    """Returns the code of a place that raises. It depends only on the summary."""
    code = _FIRST_SITE_CODE | zlib.crc32(summary.encode(errors="replace")) % _FIRST_SITE_CODE
    _sites[code] = kind, text
    return code


def code_of_service_error(error: BaseException) -> int:
    code = _FIRST_SERVICE_CODE + next(_service_serials) % _FIRST_SITE_CODE
    _service_errors[code] = error
    if len(_service_errors) > _KEPT_SERVICE_ERRORS:
        _service_errors.popitem(last=False)
    return code


@functools.cache
def _failure_class(kind: type) -> type[ActorFailed]:
    try:
        return type(kind.__name__, (ActorFailed, kind), {"__module__": "ringlet"})
    except TypeError:
        return ActorFailed


def _failure(message: str, code: int, text: str) -> ActorFailed:
    kind, cause = ActorFailed, _service_errors.pop(code, None)
    if cause is not None:
        kind, text = _failure_class(cast(type, type(cause))), str(cause)
        message = f"a service failed: {text}"
    elif code == _SUM_OVERFLOW_CODE and text.startswith("the sum"):
        kind, message = _failure_class(cast(type, OverflowError)), text
    elif code in _sites:
        raised, text = _sites[code]
        losses, is_loss, _ = message.rpartition("; the first failed with code")
        kind = _failure_class(cast(type, raised))
        message = f"{losses}; the first was {text}" if is_loss else f"a handler failed: {text}"
    error = kind.__new__(kind)
    error.args, error.code, error.text, error.__cause__ = (message,), code, text, cause
    return error


def from_native(name: str, message: str, *details: Any) -> Error:
    """Makes the exception for one of the C++ library's."""
    if name == "ActorFailed":
        return _failure(message, *details)
    error: Error = globals().get(name, Error)(message)
    if isinstance(error, MailboxFull):
        error.accepted = details[0]
    elif isinstance(error, Undeliverable):
        error.reason = _REASONS[details[0]]
    elif isinstance(error, CompileError):
        error.filename, error.lineno = details
    return error
