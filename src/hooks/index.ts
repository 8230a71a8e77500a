export { createMcpServer } from './mcp.js'
export { applySettingsChange, changeHooks, type HookAgent, hookSignature } from './settings.js'
export { onStop, stopInput } from './stop.js'
