"""Work that ends early, by request or by an error, and is still saved."""

import traceback
from contextlib import AbstractContextManager, nullcontext, suppress
from threading import Event
from types import TracebackType
from typing import Any, Self

from mavscout.core.errors import InputError

Guard = AbstractContextManager[object]
UNGUARDED: Guard = nullcontext()
_LONGEST_LINE = 500


class Interrupt(Event):
    """An event that may say why it was set. Any `Event` serves where there is nothing to say."""

    cause: str | None = None


class ErrorGuard:
    """A context that holds an error back, so that the next steps still run. It may be reused, and keeps the first.

    Ctrl-C passes through. `sys.exit` does not, since an agent may call it.
    """

    def __init__(self) -> None:
        self.error: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        is_held = isinstance(error, Exception | SystemExit)
        if is_held and self.error is None:
            self.error = error
        return is_held

    def raise_unsaved(self) -> None:
        """Raises the error, if there is one, for a caller that has nothing worth saving."""
        if self.error is not None:
            raise self.error

    def raise_saved(self, run: Any) -> None:
        """Raises the error, if there is one, with the `Run` that was saved as its `saved_run`."""
        if self.error is not None:
            vars(self.error)["saved_run"] = run
            with suppress(AttributeError):  # a frozen dataclass
                self.error.add_note(f"What there was has been saved in {run.folder}")
            raise self.error

    def annotate(self, result: dict[str, Any], interrupt: Event | None = None) -> None:
        """Tells `result.json` of the error, or else of what set `interrupt`."""
        if self.error is not None:
            result["status"] = "interrupted"
            result["error"] = one_line(self.error)
            result["traceback"] = "".join(traceback.format_exception(self.error))
        elif result["status"] == "interrupted" and isinstance(interrupt, Interrupt) and interrupt.cause:
            result["error"] = interrupt.cause


def one_line(error: BaseException) -> str:
    cause = " ".join(str(error).split())[:_LONGEST_LINE]
    return cause if isinstance(error, InputError) else f"{type(error).__name__}: {cause}".removesuffix(": ")
