export { buildHookCommand } from './command.js'
export { createMcpServer } from './mcp.js'
export { applySettingsChange, changeHooks, type HookAgent } from './settings.js'
export { onStop, stopInput } from './stop.js'
