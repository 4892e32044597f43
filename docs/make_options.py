"""Write docs/options.md from the declarations in the code. Usage: python -m docs.make_options"""

from pathlib import Path

from oamrf_core.options import Option, options_of
from oamrf_core.sensing.kinds import SENSING
from oamrf_core.simulation import Acquisition
from oamrf_core.solvers.registry import SOLVERS, solver_class
from oamrf_core.transforms.catalogue import TRANSFORMS

PAGE = Path(__file__).with_name("options.md")


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *([cell.replace("|", "\\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def allowed(option: Option) -> str:
    if isinstance(option.default, bool):
        return "true, false"
    return ", ".join(option.choices) or f"{option.low:.12g} to {option.high:.12g}"


def option_table(declared: dict[str, Option]) -> str:
    rows = [[f"`{key}`", str(o.default), allowed(o), o.help] for key, o in declared.items()]
    return table(["Option", "Default", "Range", "Meaning"], rows)


def solver_section(name: str) -> str:
    solver = solver_class(name)
    about = f"**{solver.title}.** {solver.summary} {solver.caveat}".strip()
    return f"### {name}\n\n{about}\n\n{option_table(options_of(solver))}"


def page(solvers: list[str]) -> str:
    kinds = [
        [
            f"`{name}`",
            k.title,
            "a matrix" if k.dense else "matrix-free",
            k.summary,
        ]
        for name, k in SENSING.items()
    ]
    parameters = [f"**{name}**\n\n{option_table(options_of(k))}" for name, k in SENSING.items() if options_of(k)]
    parts = [
        "# Options",
        "`python -m docs.make_options` writes this page from the declarations in the code.",
        "## Sensing",
        table(["Name", "In the app", "Stored as", "What is measured"], kinds),
        "[Sensing](sensing.md) explains them. These options are common to all kinds, and some add their own.",
        option_table(options_of(Acquisition)),
        *parameters,
        "## Transforms",
        table(["Name", "Domain"], [[f"`{name}`", summary] for name, summary in TRANSFORMS.items()]),
        "The other orthonormal wavelets work too: `db1` to `db20`, `sym2` to `sym10` and `coif1` to `coif5`.",
        "## Solvers",
        *map(solver_section, solvers),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(list(SOLVERS)), encoding="utf-8", newline="\n")
