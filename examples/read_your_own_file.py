"""Read a hand-made spreadsheet: name its columns, then see what was left out and why."""

from pathlib import Path

import psiz

# Invented answers, saved as a European spreadsheet would: a title, semicolons, decimal commas.
Path("plants.csv").write_text(
    """Plant study, round one;;;;;;
who;block;top;nw;ne;best;seconds
007;practice;apple;pear;oak;pear;4,2
007;main;leek;onion;pine;onion;2,5
007;main;oak;plum;pine;pine;1,75
7;main;pear;leek;apple;apple;3,1
7;main;pine;oak;onion;;
7;main;plum;apple;oak;pera;2,0
""",
    encoding="utf-8",
)
columns = {
    "agent": "who",
    "query": "top",
    "references": ["nw", "ne"],
    "selected": "best",
    "rt_s": "seconds",
}

try:
    psiz.read("plants.csv", columns=columns)
except psiz.readers.ReadError as error:
    print(error)  # the typo in the last line

obs, catalog = psiz.read("plants.csv", columns=columns, errors="skip", verbose=False)
print(obs, catalog, obs.reading, sep="\n")
print(obs.reading.left_out[["line", "column", "reason"]])
