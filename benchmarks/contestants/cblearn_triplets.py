"""cblearn 0.4.0 with its defaults, on the triplets that the trials imply."""

import json
import sys
import time

import numpy as np
from cblearn import embedding


def main(folder: str, seed: int, method: str, n_dim: int) -> dict[str, float]:
    triplets = np.load(f"{folder}/study.npz")["triplets"]
    started = time.perf_counter()
    z = getattr(embedding, method)(n_components=n_dim, random_state=seed).fit_transform(triplets)
    seconds = time.perf_counter() - started
    np.save(f"{folder}/z.npy", z)
    return {"seconds": seconds}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], **json.loads(sys.argv[2]))))
