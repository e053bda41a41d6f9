# SmolLM2-135M learns, by GRPO alone, to find a digit in 3 guesses. It is tested on ranges that it
# never trained on. The reward is dense, the prompt brief, and each reply one token.
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: games/GuessNumber-v0
    options: {min_size: 5, max_size: 8, largest: 9, max_turns: 3, brief: true, reward: dense}
steps: 60
groups: 6
group_size: 5
max_tokens: 1
credit: turn
gamma: 0.5
learning_rate: 4.0e-4
final_learning_rate: 1.5e-4
# At first a bonus would keep up replies that are not digits. Later it keeps groups from going flat.
entropy_weight: 0.0
final_entropy_weight: 0.15
batch_size: 256
pack_tokens: 384
checkpoint_every: 20
