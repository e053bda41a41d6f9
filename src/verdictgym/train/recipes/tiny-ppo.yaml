# The game and model of tiny-grpo, learned by PPO with a value head. As there, the test problems
# are those of training.
model: tiny
envs:
  - id: games/GuessNumber-v0
    options: {low: 0, high: 6, brief: true, reward: dense}
algorithm: ppo
steps: 200
groups: 128
group_size: 1
max_tokens: 1
gamma: 0.5
gae_lambda: 0.95
epochs: 2
learning_rate: 1.0e-3
value_learning_rate: 3.0e-3
entropy_weight: 0.05
final_entropy_weight: 0.0
measure_kl: true
batch_size: 256
pack_tokens: 256
checkpoint_every: 100
threads: 1  # the matrices are too small to share out
