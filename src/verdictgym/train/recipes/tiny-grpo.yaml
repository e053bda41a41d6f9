# A two-layer transformer learns from scratch, by GRPO, to find a number from 0 to 6 in 3 guesses.
# Ignoring the hints wins at most 3 in 7. One fixed range is too small to split, so the test
# problems are those of training.
model: tiny
envs:
  - id: games/GuessNumber-v0
    options: {low: 0, high: 6, brief: true, reward: dense}
steps: 250
groups: 32
group_size: 4
max_tokens: 1
baseline: leave_one_out
credit: turn
gamma: 0.5
epochs: 2
learning_rate: 1.0e-3
entropy_weight: 0.08
final_entropy_weight: 0.0
measure_kl: true
batch_size: 256
pack_tokens: 256
checkpoint_every: 100
threads: 1  # the matrices are too small to share out
