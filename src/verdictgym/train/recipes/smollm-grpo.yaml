model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: games/GuessNumber-v0
    options: {min_size: 5, max_size: 8, largest: 9, max_turns: 3, brief: true, reward: dense}
steps: 80
groups: 4
group_size: 8
max_tokens: 1
credit: turn
gamma: 0.5
learning_rate: 3.0e-4
final_learning_rate: 1.0e-4
entropy_weight: 0.05
final_entropy_weight: 0.01
batch_size: 256
pack_tokens: 384
checkpoint_every: 20
