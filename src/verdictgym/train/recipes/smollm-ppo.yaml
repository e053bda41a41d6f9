# The game and model of smollm-grpo, learned by PPO with a value head.
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: games/GuessNumber-v0
    options: {min_size: 3, max_size: 10, largest: 9, max_turns: 3, brief: true, reward: dense}
eval_envs:
  - id: games/GuessNumber-v0
    options: {min_size: 5, max_size: 8, largest: 9, max_turns: 3, brief: true, reward: dense}
algorithm: ppo
steps: 120
groups: 8
group_size: 4
max_tokens: 1
gamma: 0.5
gae_lambda: 0.95
value_weight: 0.1
value_learning_rate: 3.0e-4
learning_rate: 3.0e-4
final_learning_rate: 1.0e-4
entropy_weight: 0.04
batch_size: 256
pack_tokens: 384
checkpoint_every: 20
