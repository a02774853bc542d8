"""What exists only inside a handler. These classes declare it for readers and type checkers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

if TYPE_CHECKING:
    from ._addresses import Group, Keyed, Pool, Ref

_A = TypeVar("_A")
_T_co = TypeVar("_T_co", covariant=True)
Method = Callable[..., Any]
Operation = Literal["sum", "min", "max"]


class Timer:
    """The annotation for a timer's handle, which `Context.cancel` takes. It may be None."""


class Scheduled:
    """The annotation for an event's handle, which `Context.cancel` takes. It may be None."""


class Answer(Protocol, Generic[_T_co]):
    """How a request of `Context.ask` or `Context.reduce` has ended."""

    @property
    def ok(self) -> bool:
        """Whether the receiver has answered."""

    @property
    def timed_out(self) -> bool:
        """Whether the timeout passed first."""

    @property
    def value(self) -> _T_co:
        """The answer. Reading it raises RuntimeError unless `ok` is true."""


class Context(Protocol):
    """What a handler can do besides changing its state and sending.

    A handler gets it through a first parameter with this annotation. Where a call takes a `method`,
    give the method without calling it, and then its arguments: `ctx.after(0.5, self.ring, 3)`.
    """

    @property
    def ref(self) -> Ref[Any]:
        """This actor's address."""

    @property
    def index(self) -> int:
        """This actor's index in its group or pool."""

    @property
    def key(self) -> Any:
        """This actor's key."""

    @property
    def group(self) -> Group[Any]:
        """The actors that were spawned with this one."""

    @property
    def pool(self) -> Pool[Any]:
        """The pool that this actor lives in."""

    @property
    def keyed(self) -> Keyed[Any]:
        """The keyed group that this actor lives in."""

    @property
    def constants(self) -> Any:
        """The group's instance of the actor's nested dataclass `Constants`."""

    @property
    def now(self) -> float:
        """The time in seconds, as `time.monotonic` gives it. It needs `timers=True`."""

    @property
    def tick(self) -> int:
        """The tick of the event that is being handled. It needs `timeline=True`."""

    def tell(self, method: Method, /, *args: Any, **kwargs: Any) -> None:
        """Sends a message, as calling the method of an address does. With one of `self`, it sends
        to this actor in place of calling."""

    def ask(
        self, method: Method, /, *args: Any, then: Method, timeout: float = 30.0, tag: Any = None
    ) -> None:
        """Sends a request. It needs `timers=True`.

        Later, this actor's method `then` gets one `Answer`, and after it any `tag`.
        """

    def reduce(
        self,
        operation: Operation,
        method: Method,
        /,
        *args: Any,
        then: Method,
        timeout: float = 30.0,
        tag: Any = None,
    ) -> None:
        """Asks every actor of a group, and gives `then` the answers combined into one."""

    def spawn(self, pool: Pool[_A], state: _A | None = None, /) -> Ref[_A]:
        """Spawns an actor into a pool, with the given state or the pool's initial one."""

    def stop(self, actor: Ref[Any] | None = None, /) -> None:
        """Ends the given actor, or else this one once the handler returns."""

    def after(self, seconds: float, method: Method, /, *args: Any, **kwargs: Any) -> Timer:
        """Sends this actor a message after a delay. It needs `timers=True`."""

    def every(self, seconds: float, method: Method, /, *args: Any, **kwargs: Any) -> Timer:
        """Sends this actor a message at a fixed rate. It needs `timers=True`."""

    def schedule(self, tick: int, method: Method, /, *args: Any, **kwargs: Any) -> Scheduled:
        """Schedules an event for this actor, another or a whole group. It needs `timeline=True`."""

    def cancel(self, handle: Timer | Scheduled | None, /) -> None:
        """Cancels one of this actor's own timers or events."""

    def log(self, *values: Any) -> None:
        """Writes up to six numbers or texts to the log. In a handler, `print` does the same."""
