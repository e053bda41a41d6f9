"""Play on `verdictgym serve` with OpenEnv's client: python openenv_client.py URL"""

import sys

from openenv.core.generic_client import GenericEnvClient

with GenericEnvClient(base_url=sys.argv[1]).sync() as env:
    low, high = 1, 100
    result = env.reset(env_id="games/GuessNumber-v0", options={"low": low, "high": high}, seed=7)
    while not result.done:
        guess = (low + high) // 2
        result = env.step({"text": f"<answer>{guess}</answer>"})
        hint = result.observation["text"]
        print(guess, hint)
        low, high = (guess + 1, high) if hint.startswith("Higher") else (low, guess - 1)
    print("reward", result.reward)
