"""Ask `verdictgym serve` for rewards as slime's remote_rm does: python slime_reward.py URL"""

import sys

import httpx

import verdictgym as vg

env = vg.make("math/Algebra-v0")
prompt, _ = env.reset(seed=7)
for response in (env.oracle_action(), "I do not know."):
    asked = {"prompt": prompt, "response": response, "label": env.task_row.to_dict()}
    print(
        httpx.post(f"{sys.argv[1]}/slime/reward", json=asked, timeout=60).raise_for_status().json()
    )
