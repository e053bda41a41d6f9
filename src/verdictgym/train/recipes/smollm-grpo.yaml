# SmolLM2-135M learns, by GRPO alone, to find a digit in 3 guesses. It is tested on ranges that it
# never trained on. The reward is dense, the prompt brief, and each reply one token. Training has
# more sizes of range than the test, since on a dozen ranges the model learns not to read them.
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: games/GuessNumber-v0
    options: {min_size: 3, max_size: 10, largest: 9, max_turns: 3, brief: true, reward: dense}
eval_envs:
  - id: games/GuessNumber-v0
    options: {min_size: 5, max_size: 8, largest: 9, max_turns: 3, brief: true, reward: dense}
steps: 120
groups: 8
group_size: 4
max_tokens: 1
baseline: leave_one_out
credit: turn
gamma: 0.5
learning_rate: 3.0e-4
final_learning_rate: 1.0e-4
entropy_weight: 0.04
batch_size: 256
pack_tokens: 384
checkpoint_every: 20
