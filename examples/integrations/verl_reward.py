"""Score a reply as verl will, before spending GPU time on it: python verl_reward.py"""

import json

import verdictgym as vg
from verdictgym.integrations.export import records
from verdictgym.integrations.verl import compute_score

record = next(records("math/Algebra-v0", "verl"))
print(record["prompt"][0]["content"])

env = vg.make("math/Algebra-v0")
env.reset(seed=json.loads(record["reward_model"]["ground_truth"])["seed"])
for reply in (env.oracle_action(), "I do not know."):
    print(reply, compute_score(solution_str=reply, **record["reward_model"]))
