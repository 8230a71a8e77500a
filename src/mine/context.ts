import { z } from 'zod'
import type { Agent } from '../agents/index.js'
import type { DiskCache } from '../support/index.js'
import type { SourceIndex } from './code/source-index.js'
import type { DropLog } from './drop-log.js'
import type { MinedRepository } from './history/repository.js'
import type { HistoryTrees } from './history/trees.js'
import type { MiningProgress } from './progress.js'

export interface MineOptions {
  out: string
  steps: number
  chains: number
  /** How many first-parent commits to look at, at most. */
  commits: number
  jobs: number
  from?: string
  setup?: string
  suite?: string
  /** Where the suite's command writes its report. */
  report?: string
  /** More globs for the test surface. */
  surface: string[]
  checkTimeoutMs?: number
  /** The processor time that one pytest test may take. */
  testTimeoutMs?: number
  /** `key` tells one writer's cached answers from another's. */
  writer?: { agent: Agent; name: string; key: string; command?: string }
}

/** Also reads a cache entry that an earlier tieoff wrapped. Making it again would cost money, or give another chain. */
export function cacheEntry<T>(schema: z.ZodType<T>): z.ZodType<T> {
  const wrapped = z.object({ format: z.literal(1), value: schema })
  return z.union([schema, wrapped.transform(({ value }) => value)])
}

/** What every stage of mining one repository shares. */
export interface MineContext {
  repo: MinedRepository
  options: MineOptions
  trees: HistoryTrees
  sourceIndex: SourceIndex
  /** Test runs and written requests, kept from one `tieoff mine` to the next. */
  cache: DiskCache
  progress: MiningProgress
  dropLog: DropLog
  warn(message: string): void
  /** The folder in which a chain is put together. Installed dependencies are kept under its name. */
  draftFolder: string
}
