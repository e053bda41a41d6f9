# Three environments at once, each climbing its own ladder of difficulty. A model this small seldom
# finds the reply format by chance, so it first imitates the oracle, and is tested again after that.
model: HuggingFaceTB/SmolLM2-135M-Instruct
lora_rank: 16
envs:
  - id: math/Arithmetic-v0
    weight: 2
  - id: sat/KnightsKnaves-v0
  - id: games/GuessNumber-v0
    options: {reward: dense, max_turns: 4}
curriculum: ladder
curriculum_options: {levels: [0, 0.1, 0.2, 0.3], pass_rate: 0.6}
eval_envs:
  - {id: math/Arithmetic-v0, options: {difficulty: 0}}
  - {id: sat/KnightsKnaves-v0, options: {difficulty: 0}}
  - {id: games/GuessNumber-v0, options: {difficulty: 0, max_turns: 4}}
eval_episodes: 64
warm_start_steps: 30
warm_start_learning_rate: 5.0e-4
steps: 50
groups: 4
group_size: 8
max_tokens: 32
scale: env
drop_flat_groups: true
learning_rate: 1.0e-4
checkpoint_every: 10
