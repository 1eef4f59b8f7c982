"""``psiz datasets``: the data sets that commands take by name."""

from typing import Annotated

import typer

import psiz


def command(
    name: Annotated[
        str | None, typer.Argument(help="Download this set if need be, and show its files.")
    ] = None,
) -> None:
    """List the ready-made data sets, or fetch one."""
    table = psiz.datasets.available()
    if name is not None:
        paths = psiz.datasets.files(name, verbose=1)
        for row in table[table.name.str.lower() == name.lower()].itertuples():
            typer.echo(f"{row.description}.\nCredit: {row.credit}.\nLicence: {row.licence}.")
        typer.echo("\n".join(map(str, paths)))
        return
    for row in table.astype(object).where(table.notna(), None).itertuples():
        sizes = [(row.n_stimuli, "stimuli"), (row.n_trial, "trials")]
        facts = [row.kind, *(f"{n:,} {what}" for n, what in sizes if n)]
        facts.append(f"{row.download_bytes / 1e6:,.1f} MB" if row.download_bytes else "bundled")
        typer.echo(f"{row.name} ({', '.join(facts)}; licence: {row.licence})")
        typer.echo(f"    {row.description}.")
    typer.echo("\n`psiz datasets NAME` fetches a set and shows whom to credit.")
    typer.echo("`psiz fit NAME --out DIR` analyses it.")
