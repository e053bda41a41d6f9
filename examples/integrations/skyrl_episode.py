"""Play an episode as SkyRL's generator does: python skyrl_episode.py"""

import skyrl_gym

from verdictgym.integrations.export import records
from verdictgym.integrations.skyrl import register

register()
record = next(
    records("games/GuessNumber-v0", "skyrl", options={"low": 1, "high": 5, "max_turns": 5})
)
env = skyrl_gym.make(record["env_class"], env_config={}, extras=record)
print(env.init(record["prompt"])[0])
for guess in range(1, 6):
    step = env.step(f"<answer>{guess}</answer>")
    print(step)
    if step["done"]:
        break
env.close()
