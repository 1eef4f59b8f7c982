"""The study server under load: 200 simulated participants, each answering once a second.

Selection is active, so refits run all the while. The participants share the machine with the
server, and their own delays count in the times. Arguments: participants, and seconds.
"""

import asyncio
import json
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import psiz
from benchmarks.table import print_table

N_STIMULI, N_DIM = 200, 3


async def take_part(port: int, z: np.ndarray, start: float, seed: int) -> list[float]:
    """One participant's 8-rank-2 answers, by Luce's rule. Returns each request's milliseconds."""
    rng, token, times = np.random.default_rng(seed), secrets.token_hex(16), []
    await asyncio.sleep(start - time.perf_counter())
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(path: str, content: dict) -> dict:
        body, sent = json.dumps(content), time.perf_counter()
        head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
        writer.write(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        headers = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
        times.append(1000 * (time.perf_counter() - sent))
        assert headers.startswith(b"http/1.1 200"), reply
        return json.loads(reply)

    state = await post("/session", {"consent": True})
    while state["trials"]:
        trial = state["trials"][0]
        query, *references = z[[int(label) for label in trial["stimuli"]]]
        nearness = rng.gumbel(size=8) - np.linalg.norm(references - query, axis=1)
        answer = {"trial": trial["trial"], "response": np.argsort(-nearness)[:2].tolist()}
        await asyncio.sleep(start + trial["trial"] - time.perf_counter())
        state = await post("/answer", answer | {"choice_ms": [500, 900], "total_ms": 1000})
    writer.close()
    return times


async def crowd(port: int, z: np.ndarray, n_person: int) -> np.ndarray:
    """Everyone arrives within the same second."""
    starts = time.perf_counter() + np.random.default_rng(0).random(n_person)
    people = (take_part(port, z, start, seed) for seed, start in enumerate(starts))
    return np.concatenate(await asyncio.gather(*people))


def main(n_person: int = 200, seconds: int = 60) -> None:
    z = np.random.default_rng(0).uniform(0, 6, (N_STIMULI, N_DIM))
    with tempfile.TemporaryDirectory() as name:
        words, folder = Path(name, "words.txt"), Path(name, "study")
        words.write_text("\n".join(map(str, range(N_STIMULI))))
        settings = psiz.collect.new(
            folder, words, "8-rank-2", n_trial=seconds, selection="active"
        ).settings
        command = [sys.executable, "-m", "psiz", "collect", "serve", str(folder), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(server.stdout.readline().split(":")[-1].strip("/\n"))
                used = psutil.Process(server.pid).cpu_times
                before = sum(used()[:2])
                times = asyncio.run(crowd(port, z, n_person))
                cpu_seconds = sum(used()[:2]) - before
            finally:
                server.send_signal(signal.SIGINT)
        obs = psiz.read(folder, verbose=False)[0]
    percentiles = {"median": 50, "95%": 95, "99%": 99, "slowest": 100}
    row = {"participants": n_person, "requests": len(times)}
    row |= {f"{name}_ms": f"{np.percentile(times, q):.1f}" for name, q in percentiles.items()}
    row["server_CPU_ms_each"] = f"{1000 * cpu_seconds / len(times):.2f}"
    row["answers_lost"] = n_person * (settings.n_trial + settings.n_catch) - len(obs)
    row["actively_chosen"] = f"{obs.is_active.mean():.0%}"
    print_table([row])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
