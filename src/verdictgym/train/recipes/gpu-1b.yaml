# UNTRIED: nobody has run this recipe yet, so take its values as a first guess.
# Dr. GRPO with LoRA and a higher upper clip, for a 1.5B model on one GPU of 40 GB or more.
model: Qwen/Qwen2.5-1.5B-Instruct
lora_rank: 32
envs:
  - math/Arithmetic-v0
  - math/Algebra-v0
  - games/Countdown-v0
  - sat/KnightsKnaves-v0
curriculum: bandit
steps: 300
groups: 32
group_size: 8
max_tokens: 1024
normalize: constant
clip_high: 0.28
drop_flat_groups: true
minibatches: 2
learning_rate: 2.0e-5
batch_size: 256
pack_tokens: 2048
