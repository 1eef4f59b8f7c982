"""Run benchmarks by name, each in a process of its own. With no name, the one beside the peers."""

import subprocess
import sys

NAMES = ["peers", "accuracy", "scale", "features", "reading", "participants", "active"]
NAMES += ["meaning", "sparse", "evaluation", "preference", "null", "commands", "calibration"]
NAMES += ["judgments_saved"]

asked = sys.argv[1:] or ["peers"]
if unknown := set(asked) - {*NAMES, "all"}:
    sys.exit(f"Unknown benchmarks: {', '.join(unknown)}. Choose from {', '.join(NAMES)} or all.")
for name in NAMES if "all" in asked else asked:
    print(f"## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
