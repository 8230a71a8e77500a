import type { Answer } from './answers/answer.js'
import type { Check } from './checks/check-kinds.js'
import type { SealedFile } from './checks/sealed-folder.js'
import type { Settings } from './settings/settings.js'

/** What a step retires: the checks of earlier steps, and test ids, paths or globs. */
export interface Replaces {
  steps: string[]
  patterns: string[]
}

export interface Step {
  id: string
  /** The request cell, then the step's own section if the plan has one, then its answers. */
  request: string
  /** Each of them that has outcomes is also among `checks`. */
  answers?: Answer[]
  /** Ids of earlier steps. */
  buildsOn: string[]
  /** Ids of earlier steps that it runs after. It is still tried if they fail. */
  after?: string[]
  foundation: boolean
  checks: Check[]
  /** Put into the graded tree from this step on, in order. */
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

export interface Chain {
  /** The plan's first heading, else its file's name. */
  title: string
  settings: Settings
  /** Each step comes after the steps that it builds on or runs after. */
  steps: Step[]
}
