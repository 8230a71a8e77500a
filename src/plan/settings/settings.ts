import type { Service } from '../../environment/index.js'
import type { SuiteSetting } from '../../runners/index.js'
import type { Prices } from '../../store/index.js'
import type { QaSettings } from './schemas.js'

/** An agent by name, or any command. */
export interface ExaminerSetting {
  agent?: string
  command?: string
  model?: string
}

export interface Settings {
  agent?: string
  model?: string
  /** The default of `tieoff ask`. In a run it writes more probes after each step. */
  examiner?: ExaminerSetting
  repairs?: number
  /** Text that the agent gets with every request. */
  instructions?: string
  /** Whether later steps are built provisionally on one whose check names a person. */
  keepGoing?: boolean
  /** The time limit of one round. */
  timeoutMs?: number
  /** In US dollars. */
  budget?: number
  /** US dollars for a million tokens, where the agent reports no cost or a wrong one. */
  prices?: Prices
  /** How long an agent may print nothing. */
  silenceMs?: number
  /** How long to wait in all for rate and usage limits to lift. */
  maxWaitMs?: number
  /** A command to run when the run ends. */
  onFinish?: string
  /** The time limit of one check. */
  checkTimeoutMs?: number
  /** What to run in: the name of an image, or the folder of a Dockerfile, from the repository. */
  image?: { name?: string; folder?: string }
  setup?: string
  build?: string
  /** Paths or globs of ignored files to bring along. */
  copy: string[]
  env: Record<string, string>
  /** Detected when absent. */
  suite?: SuiteSetting[] | 'none'
  always: string[]
  services: Record<string, Service>
  network: boolean
  /** Whether each step's new tests are audited, as advice. */
  audit?: boolean
  qa?: QaSettings
  /** Credentials that the agent may read, by name, and paths outside the workspace that it may write. */
  allow: string[]
  /** The sealed folder. */
  checks: string
}
