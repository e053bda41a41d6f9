# A two-layer transformer learns Nim from scratch by playing both seats, with a baseline for each.
# It is tested against a perfect opponent, from heaps that it never started from in training.
model: tiny
envs:
  - id: games/Nim-v0
    options: {heaps: 1, max_size: 8, max_take: 2, skill: 1, brief: true}
self_play: true
steps: 120
groups: 8
group_size: 8
max_tokens: 1
baseline: leave_one_out
credit: turn
gamma: 0.8
epochs: 2
learning_rate: 1.0e-3
entropy_weight: 0.12
final_entropy_weight: 0.05
measure_kl: true
batch_size: 256
pack_tokens: 256
checkpoint_every: 100
threads: 1  # the matrices are too small to share out
