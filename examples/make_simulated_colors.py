"""Write simulated-colors.csv, the data set that ships in psiz/datasets.

Simulated participants judge 40 colours by similarity = exp(-distance) in CIELAB.
"""

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from psiz.export import write_csv

COLORS = """
red crimson darkred tomato salmon pink hotpink deeppink orange darkorange chocolate sienna tan
gold yellow khaki olive yellowgreen limegreen forestgreen darkgreen lightgreen seagreen teal
turquoise cyan skyblue steelblue dodgerblue royalblue blue navy indigo purple orchid plum
black gray silver beige
""".split()  # noqa: SIM905
N_PARTICIPANT = 30
RANDOM_CLICKERS = {"sim07", "sim22"}
DESIGN = [(8, 2, False)] * 48 + [(2, 1, False)] * 28 + [(8, 2, True)] * 4  # shown, chosen, catch
LAB_UNITS_PER_DISTANCE = 12


def cielab(names):
    rgb = np.array([to_rgb(name) for name in names])
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = linear @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz / (3 * (6 / 29) ** 2) + 4 / 29).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def simulate(seed=0):
    rng = np.random.default_rng(seed)
    points = cielab(COLORS) / LAB_UNITS_PER_DISTANCE
    rows = []
    for number in range(1, N_PARTICIPANT + 1):
        participant = f"sim{number:02}"
        attends = participant not in RANDOM_CLICKERS
        pace = rng.lognormal(0, 0.2) if attends else 0.15
        for trial, design in enumerate(rng.permutation(DESIGN), 1):
            n_reference, n_select, is_catch = design
            query, *references = rng.choice(len(COLORS), n_reference + 1, replace=False)
            if is_catch:
                references[rng.integers(n_reference)] = query
            distance = np.linalg.norm(points[references] - points[query], axis=1)
            # Sorting log similarities plus Gumbel noise draws choices by Luce's rule.
            order = np.argsort(attends * distance - rng.gumbel(size=n_reference))
            row = {"participant": participant, "trial": trial, "query": COLORS[query]}
            row |= {f"reference_{n}": COLORS[r] for n, r in enumerate(references, 1)}
            row |= {f"choice_{n + 1}": COLORS[references[order[n]]] for n in range(n_select)}
            row["rt_ms"] = round(pace * (900 + 550 * n_reference) * rng.lognormal(0, 0.35))
            rows.append(row)
    columns = max(rows, key=len)
    return pd.DataFrame(rows, columns=list(columns))


if __name__ == "__main__":
    write_csv(simulate(), "simulated-colors.csv")
