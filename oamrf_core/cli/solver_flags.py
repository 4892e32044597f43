"""The flags of whichever solver was chosen. Typer cannot know them without loading every solver."""

from collections.abc import Mapping, Sequence

from oamrf_core.errors import InputError


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def split_flags(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The plain words, and the value of each ``--flag VALUE`` or ``--flag=VALUE`` under its name as an option."""
    plain, values, rest = [], {}, iter(words)
    for word in rest:
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            values[name.replace("-", "_")] = value if has_value else next(rest, "")
        else:
            plain.append(word)
    return plain, values


def solver_options(solver: str, typed: Mapping[str, str]) -> dict[str, bool | int | float | str]:
    """The typed values, checked against the solver's own declarations."""
    from oamrf_core.options import options_of
    from oamrf_core.solvers.registry import solver_class

    declared = options_of(solver_class(solver))
    for name in typed:
        if name not in declared:
            raise InputError(
                f"{flag(name)} is not an option of the command or of {solver}, which takes "
                f"{', '.join(map(flag, declared))}",
                "see 'oamrf recover --help'",
            )
    return {name: declared[name].parsed(flag(name), text) for name, text in typed.items()}
