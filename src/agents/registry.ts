import type { Adapter } from './agent.js'

export const adapters: Adapter[] = []
