export type { MineOptions } from './context.js'
export { type Mined, mine, type RepositorySummary } from './mine.js'
