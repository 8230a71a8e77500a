# BOBA-Bench's main experiment: how much of a chain survives when the agent is never told a result?
# `reference` gives each request on the developers' code, for the rate of requests passed one at a time, and for the
# failure rates on verified and on broken code. The study ran ten models, mostly under mini-swe-agent.
chains: chains
out: results/boba
attempts: 8
agents:
  - agent: mini-swe-agent
    models: [anthropic/claude-sonnet-4-6, openai/gpt-5]
arms: [alone, reference]
