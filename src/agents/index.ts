export type { Agent, AgentCall, AgentEvent, AgentReply } from './agent.js'
export { adapters, chooseAgent, findAgents, listAgentSettingsFiles } from './registry.js'
export { jsonLines } from './streams/json-lines.js'
