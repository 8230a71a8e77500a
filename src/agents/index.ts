export type { Agent, AgentCall, AgentEvent, AgentReply } from './agent.js'
export { describeBilling } from './billing/describe-billing.js'
export { localFiles, movePaths } from './checkout-settings.js'
export {
  adapters,
  chooseAgent,
  findAgents,
  listAgentLoginFiles,
  listAgentSettingsFiles,
  listDefaultAgents,
} from './registry.js'
export { jsonLines } from './streams/json-lines.js'
