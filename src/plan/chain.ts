import type { Service } from '../environment/index.js'
import type { SuiteSetting } from '../runners/index.js'
import type { Prices } from '../store/index.js'
import type { QaSettings } from './settings/qa-settings.js'

/** Something that judges a tree. Paths are relative to the repository and use `/`. */
export type Check =
  | {
      kind: 'tests'
      /** A file, folder or glob, without its selector. */
      path: string
      /** Every file that `path` names, as it will stand in the graded tree. */
      files: string[]
      /** What followed `::`, when the check names only some tests of a file. */
      only?: string
      keeps: boolean
      /** Set when a model drafted the check, and a person accepted it. */
      drafted?: true
    }
  | { kind: 'command'; command: string; prints?: string; keeps: boolean; drafted?: true }
  | {
      kind: 'baseline'
      name: string
      /** Its sealed file, a hash of that, and the commands that it runs. Absent until it has been looked up. */
      recording?: { file: string; hash: string; commands: string[] }
    }
  | { kind: 'qa'; task: string }
  | { kind: 'person'; task: string }

/** A sealed file, and where it goes in the graded tree. */
export interface SealedFile {
  from: string
  to: string
}

/** What a step retires: the checks of earlier steps, and test ids, paths or globs. */
export interface Replaces {
  steps: string[]
  patterns: string[]
}

export interface Step {
  id: string
  /** The request cell, then the step's own section if the plan has one. */
  request: string
  /** Ids of earlier steps. */
  buildsOn: string[]
  foundation: boolean
  checks: Check[]
  /** Laid over the graded tree from this step on, in order. */
  files: SealedFile[]
  replaces: Replaces
  /** The step's line in the plan. */
  line?: number
  /** Applied to the workspace before the agent starts: the files, then the script. */
  prepare?: { files: SealedFile[]; script?: string }
  /** The time limit of its rounds, in place of the chain's. */
  timeoutMs?: number
  /** A sealed patch that solves the step, made against the previous step's reference. */
  reference?: { patch: string }
  /** The step's own version of the test surface is its `files`, less these paths. */
  surface?: { deleted: string[] }
  /** The ids of the step's own tests. When absent, every test in its files is required. */
  required?: string[]
  /** How the step changes the list of required tests. Where steps have this, no test off the list is required. */
  ledger?: { added: { id: string; file: string; owner: string }[]; retired: string[] }
  /** Set when the step's checks were mined. */
  source?: 'history'
}

export interface Settings {
  agent?: string
  model?: string
  repairs?: number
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

export interface Chain {
  /** The plan's first heading, else its file's name. */
  title: string
  settings: Settings
  /** Each step comes after the steps that it builds on. */
  steps: Step[]
}

/** What a step asks of a person. */
export function personTasksOf({ checks }: Pick<Step, 'checks'>): string[] {
  return checks.flatMap((check) => (check.kind === 'person' ? check.task : []))
}
