# A start for your own questions with mathematical answers: add `-o tasks=FILE`. A fifth of the
# file is held out. The answer is read from prose too, since this model seldom marks it.
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: math/Dataset-v0
    options: {strict: false}
steps: 40
groups: 2
group_size: 8
max_tokens: 48
drop_flat_groups: true
learning_rate: 2.0e-4
eval_episodes: 64
checkpoint_every: 10
