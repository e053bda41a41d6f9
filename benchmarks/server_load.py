"""The server on loopback: sessions held at once, and its verification rate beside the library's."""

import asyncio
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import psutil
from websockets.asyncio.client import connect

import verdictgym as vg

SESSIONS = 1000
BATCH = 1000
ROUNDS = 5


async def hold_sessions(url, pid):
    async def ask(socket, kind, **data):
        await socket.send(json.dumps({"type": kind, "data": data}))
        return json.loads(await socket.recv())["data"]

    async def play(socket):
        steps = 0
        while True:
            step = await ask(socket, "step", **await ask(socket, "oracle"))
            steps += 1
            if step["done"]:
                return steps, step["reward"]

    async with AsyncExitStack() as stack:
        sockets = []
        for seed in range(SESSIONS):
            socket = await stack.enter_async_context(connect(f"ws{url[4:]}/ws", proxy=None))
            await ask(socket, "reset", env_id="games/GuessNumber-v0", seed=seed)
            sockets.append(socket)
        megabytes = psutil.Process(pid).memory_info().rss / 2**20
        start = time.perf_counter()
        steps, rewards = zip(*await asyncio.gather(*map(play, sockets)), strict=True)
        rate = sum(steps) / (time.perf_counter() - start)
    print(f"{len(sockets)} sessions at once in {megabytes:.0f} MB; {sum(rewards):.0f} won,")
    print(f"at {rate:,.0f} steps a second with an oracle call before each")


def compare_rates(url):
    lines = Path(os.environ["VERDICTGYM_DATA"], "math/workload.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    batches = [
        {
            "verifier": "math",
            "responses": [row["response"] for row in rows[start : start + BATCH]],
            "references": [row["reference"] for row in rows[start : start + BATCH]],
        }
        for start in range(0, len(rows), BATCH)
    ]
    with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
        ways = {
            "in process": lambda batch: [v.status for v in vg.verify_batch(*batch.values())],
            "server": lambda batch: [
                v["status"] for v in client.post("/verify", json=batch).json()["verdicts"]
            ],
        }
        statuses = [[way(batch) for batch in batches] for way in ways.values()]  # also warms up
        assert statuses[0] == statuses[1]
        seconds = dict.fromkeys(ways, 0.0)
        for _ in range(ROUNDS):
            for name, way in ways.items():
                start = time.perf_counter()
                for batch in batches:
                    way(batch)
                seconds[name] += time.perf_counter() - start
    for name, taken in seconds.items():
        print(f"{name}: {ROUNDS * len(rows) / taken:,.0f} pairs a second")
    print(
        f"ratio, with one client and its JSON work: {seconds['in process'] / seconds['server']:.2f}"
    )


def main():
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    command = [Path(sys.executable).with_name("verdictgym"), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            asyncio.run(hold_sessions(url, server.pid))
            compare_rates(url)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
