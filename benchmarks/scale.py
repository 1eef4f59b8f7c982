"""Large simulated studies, on whichever device and back end Keras is set to use.

The peer is left out unless asked for, so this also runs on a host with nothing but JAX.
"""

import argparse

from benchmarks.arena import open_arena
from benchmarks.table import print_table

FITS = [
    ("simulated-5k", {"n_dim": 8}),
    ("simulated-5k", {}),
    ("simulated-50k", {"n_dim": 8}),
    ("simulated-things", {}),
]


def main(n_repeat: int = 1, peer: bool = False, second_call: bool = False) -> None:
    rows = []
    for name in dict.fromkeys(name for name, _ in FITS):
        with open_arena(name, n_repeat) as arena:
            shared = {"study": name, "true_loss": arena.study.true_loss}
            for options in (options for study, options in FITS if study == name):
                result = arena.run("ours", n_call=1 + second_call, **options)
                call = f"psiz.fit(obs{''.join(f', {k}={v}' for k, v in options.items())})"
                rows.append(shared | {"fit": call} | result)
            if peer and name == "simulated-5k":
                result = arena.run("original_psiz", 1, n_dim=8, xla=True)
                rows.append(shared | {"fit": "PsiZ 0.13.1 with XLA, 8 dimensions"} | result)
    columns = ["study", "fit", "device", "seconds", "second_call", "gib", "n_dim", "loss"]
    print_table(rows, [*columns, "true_loss"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n-repeat", type=int, default=1)
    parser.add_argument("--peer", action="store_true", help="also run PsiZ 0.13.1 with XLA")
    parser.add_argument("--second-call", action="store_true")
    main(**vars(parser.parse_args()))
