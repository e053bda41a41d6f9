"""Prime Intellect's verifiers: a taskset, with its environment and harness. Faults are raised."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import httpx
import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from verdictgym.integrations.episode import in_thread, open_episode
from verdictgym.integrations.export import openings
from verdictgym.integrations.rows import row_text, task_rows

# verifiers finds one class of each kind through this list.
__all__ = ["ChatHarness", "GymEnv", "GymTaskset"]

# Building one takes longer than a turn does.
_ssl_context = cache(httpx.create_ssl_context)


class GymTasksetConfig(vf.TasksetConfig):  # type: ignore[misc]
    env_id: str = "games/GuessNumber-v0"
    options: dict[str, Any] = Field(default_factory=dict)
    episodes: int | None = None
    seed: int = 0


class GymData(vf.TaskData):  # type: ignore[misc]
    task_row: str


class GymTask(vf.Task[GymData, vf.State, vf.TaskConfig]):  # type: ignore[misc]
    pass


class GymTaskset(vf.Taskset[GymTask, GymTasksetConfig]):  # type: ignore[misc]
    def load(self) -> Iterator[GymTask]:
        config = self.config
        rows = task_rows(config.env_id, config.options, config.episodes, config.seed)
        for row, observation, _ in openings(rows):
            name = f"{row.env_id}#{row.seed if row.task is None else row.task}"
            data = GymData(name=name, prompt=observation, task_row=row_text(row))
            yield GymTask(data, config.task)


class PlayerConfig(vf.AgentConfig):  # type: ignore[misc]
    # The default is a hosted sandbox. Nothing runs there: an environment has its own.
    runtime: vf.RuntimeConfig = vf.SubprocessConfig()


class GymEnvConfig(vf.EnvConfig):  # type: ignore[misc]
    player: PlayerConfig = PlayerConfig()


class GymEnv(vf.Env[GymEnvConfig]):  # type: ignore[misc]
    async def run(self, task: Any, agents: Any) -> None:
        async with (
            open_episode(task.data.task_row, task.data.prompt) as episode,
            agents.player.interaction(task) as interaction,
        ):
            segment = await interaction.turn()
            while not segment.terminated:
                await in_thread(episode.step, segment.last_reply)
                if episode.done:
                    break
                segment = await interaction.turn(episode.observation)
        if interaction.trace.ok:  # otherwise the model's server failed, which is no loss
            interaction.trace.record_reward("verdictgym", episode.reward)
            interaction.trace.record_metric("success", float(episode.success))


class ChatHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """One chat request a turn. The stock `null` harness installs packages and starts a process."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, tools: Any, data: Any
    ) -> Any:
        system, prompt = self.resolve_prompt(data)
        messages = [{"role": "system", "content": system}] if system else []
        if isinstance(prompt, str):
            messages.append({"role": "user", "content": prompt})
        else:
            messages += map(message_to_wire, prompt)
        # The endpoint is verifiers' own proxy, which records the reply and enforces time limits.
        async with httpx.AsyncClient(timeout=None, trust_env=False, verify=_ssl_context()) as http:
            answer = await http.post(
                f"{endpoint}/chat/completions",
                json={"model": ctx.model, "messages": messages},
                headers={"Authorization": f"Bearer {secret}"},
            )
        return vf.ProgramResult(int(answer.is_error), "", answer.text if answer.is_error else "")
