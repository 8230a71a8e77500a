export type { Agent, AgentCall, AgentEvent, AgentReply } from './agent.js'
export { chooseAgent, findAgents } from './choose.js'
export { adapters, listAgentSettingsFiles } from './registry.js'
export { jsonLines } from './streams/json-lines.js'
