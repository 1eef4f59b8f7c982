"""Results as Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

DIGITS = {"seconds": 2, "second_call": 2, "gib": 1, "n_dim": 0, "growth": 1}


def print_table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """Print the columns that any row has; by default, those of the first."""
    columns = [name for name in columns or rows[0] if any(name in row for row in rows)]

    def cell(name: str, value: Any) -> str:
        return f"{value:.{DIGITS.get(name, 4)}f}" if isinstance(value, float) else str(value)

    lines = [[name.replace("_", " ") for name in columns], ["---"] * len(columns)]
    lines += [[cell(name, row.get(name, "")) for name in columns] for row in rows]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)
