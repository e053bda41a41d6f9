"""Train on a guessing game with TRL, on a CPU: python trl_grpo.py [MODEL] [STEPS]"""

import sys

from datasets import Dataset
from huggingface_hub import constants
from trl import GRPOConfig, GRPOTrainer

from verdictgym.integrations.export import records
from verdictgym.integrations.trl import reward_func, rollout_func

constants.HF_HUB_DISABLE_TELEMETRY = True
model = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 5
# So small a model seldom wins at first. The dense reward also pays for narrowing the range.
options = {"low": 1, "high": 7, "brief": True, "reward": "dense"}

trainer = GRPOTrainer(
    model,
    reward_funcs=reward_func,
    rollout_func=rollout_func,  # not needed for a one-turn environment
    train_dataset=Dataset.from_list(list(records("games/GuessNumber-v0", "trl", options=options))),
    args=GRPOConfig(
        output_dir="runs/trl",
        max_steps=steps,
        max_completion_length=1,  # one digit; with more room, this model chats and earns nothing
        logging_steps=1,
        use_cpu=True,
        bf16=False,
        report_to="none",
    ),
)
trainer.train()
