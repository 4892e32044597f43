"""The errors that a user can mend."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message names the cause and the cure, and is fit to show as it is."""


class UnsuitableSolver(InputError):
    """The solver cannot take this problem. The message names one that can."""


def require_known(kind: str, name: object, known: Collection[str]) -> None:
    """Refuse a name that is not in ``known``, listing those that are."""
    if not isinstance(name, str) or name not in known:
        raise InputError(f"Unknown {kind} {name!r}; choose from {', '.join(known)}.")
