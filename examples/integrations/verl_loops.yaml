# For actor_rollout_ref.rollout.agent.agent_loop_config_path
- name: verdictgym
  _target_: verdictgym.integrations.verl.AgentLoop
  max_reply_tokens: 512
