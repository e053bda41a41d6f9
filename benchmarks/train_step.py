"""A GRPO step beside one of TRL's GRPOTrainer: the same model, LoRA, prompts, batch and lengths.

Needs `pip install trl`. Both sides run in float32 on one CPU thread, with no KL term and no
activation checkpointing, and score replies with the same verifier. Their steps alternate, so
that a change in the machine's load falls on both, and the first step of each is not counted.
"""

import argparse
import tempfile
import time
from statistics import fmean

import datasets
import peft
import transformers
import trl

import verdictgym as vg
from verdictgym.train import Settings
from verdictgym.train.loop import build_learner, train_step
from verdictgym.train.tasks import plan_tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--env", default="math/Arithmetic-v0")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--groups", type=int, default=1)
    parser.add_argument("--max-tokens", type=int, default=32)
    arguments = parser.parse_args()
    settings = Settings(
        model=arguments.model,
        lora_rank=16,
        envs=[arguments.env],
        steps=arguments.steps + 1,
        groups=arguments.groups,
        max_tokens=arguments.max_tokens,
        scale="group",
        eval_episodes=0,
        threads=1,
    )
    tasks = plan_tasks(settings)
    learner = build_learner(settings, tasks)
    ours, theirs, their_lengths = [], [], []

    class Alternate(transformers.TrainerCallback):
        def on_step_begin(self, *_, **__):
            self.started = time.process_time()

        def on_step_end(self, args, state, control, **_):
            theirs.append(time.process_time() - self.started)
            ours.append(train_step(learner, tasks.source, state.global_step))

    def reward(completions, completion_ids, reference, **_):
        their_lengths.append(fmean(map(len, completion_ids)))
        replies = [completion[0]["content"] for completion in completions]
        return [
            v.score for v in vg.verify_batch("math", replies, reference, strict=True, workers=1)
        ]

    with tempfile.TemporaryDirectory() as folder:
        trainer = peer_trainer(settings, reward, folder)
        trainer.add_callback(Alternate())
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()

    our_time, their_time = fmean(step["cpu_seconds"] for step in ours[1:]), fmean(theirs[1:])
    our_length = fmean(step["reply_tokens"] for step in ours[1:])
    prompts = trainer.train_dataset["prompt"]
    prompt_length = fmean(len(learner.policy.encoder.prompt_ids(prompt)) for prompt in prompts)
    print(
        f"{settings.groups} x {settings.group_size} episodes, prompts of {prompt_length:.0f} tokens"
    )
    line = "{:12} {:6.2f} CPU s a step, replies of {:.1f} tokens"
    print(line.format("VerdictGym", our_time, our_length))
    print(line.format(f"TRL {trl.__version__}", their_time, fmean(their_lengths[1:])))
    print(f"ratio        {their_time / our_time:6.2f}x")


def peer_trainer(settings: Settings, reward, folder: str) -> trl.GRPOTrainer:
    """TRL on the problems that our side will draw, in the same order."""
    rows = []
    for row in plan_tasks(settings).source.draw(settings.steps * settings.groups):
        env = vg.make(row.env_id, **row.options)
        prompt = [{"role": "user", "content": env.reset(**row.reset_arguments)[0]}]
        rows.append({"prompt": prompt, "reference": str(env.task.reference)})
    config = trl.GRPOConfig(
        output_dir=folder,
        max_steps=settings.steps,
        num_generations=settings.group_size,
        per_device_train_batch_size=settings.groups * settings.group_size,
        max_completion_length=settings.max_tokens,
        learning_rate=settings.learning_rate,
        beta=0.0,
        shuffle_dataset=False,
        activation_checkpointing=False,
        bf16=False,
        use_cpu=True,
        model_init_kwargs={"dtype": "float32"},
        report_to=[],
        save_strategy="no",
        disable_tqdm=True,
    )
    rank = settings.lora_rank
    return trl.GRPOTrainer(
        settings.model,
        reward_funcs=reward,
        args=config,
        train_dataset=datasets.Dataset.from_list(rows),
        peft_config=peft.LoraConfig(
            r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
        ),
    )


if __name__ == "__main__":
    main()
