import type { z } from 'zod'
import type { ExecContext } from '../../runners/index.js'
import type { MaskedText } from '../markdown/code-spans.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import type { Settings } from '../settings/settings.js'
import type { SealedFile, SealedFolder } from './sealed-folder.js'

/**
 * All that tieoff knows about one kind of check. To add a kind, write one of these and list it in `check-kinds.ts`.
 * `Written` is the check as a cell gives it, before its files have been looked up.
 */
export interface CheckKind<Check, Written = Check> {
  /** The check as it is stored, such as in an exported task. */
  schema: z.ZodType<Check>

  /** The word that starts its item in a plan, as in `qa: …`. A kind with none is offered every item that has none. */
  label?: string
  /** Undefined if the item is not of this kind. It then becomes a task for a person, with `advice` as a warning. */
  read?(item: CellItem): Written[] | undefined
  advice?: string
  /** Finds the files that the check seals or reads, and reports those that are missing. */
  resolve?(written: Written, lookup: CheckLookup): { check: Check; files?: SealedFile[] }
  /** The item that `read` would read back. */
  write(check: Check): string
  /** What reports and the agent call it. Default: as it is written. */
  name?(check: Check): string
  /** Reports what it needs to run and does not have, such as a service. `uses` is never empty. */
  reportUnmetNeeds?(uses: { check: Check; line: number }[], settings: Settings, problems: PlanProblems): void

  /** `test-suite` runs all test files together. `runner` calls `run`, or a `CheckRunner`, once for each check. */
  judgedBy: 'test-suite' | 'person' | 'runner'
  /** A runner that only runs commands in the graded tree. A larger one is a `CheckRunner`, which grading is given. */
  run?(check: Check, tree: ExecContext): Promise<{ failure?: string }>
  /** The shell commands that it runs. The sandbox lets them reach their programs. */
  commands?(check: Check): string[]
  /** The commands whose exit code decides it. They are run again without the agent's edits to their scripts. */
  decidingCommands?(check: Check): string[]
  /** Checks with equal keys share one run on a tree. */
  sharingKey?(check: Check): unknown

  /** Whether it has cases that `Replaces` can retire by name. */
  hasNamedCases?: boolean
  /** Whether it compares with a recording of today's behaviour, and so is expected to pass at the start. */
  isRecorded?: boolean
  /** Whether grading runs it again before it verifies a step. If not, its runner must rule out a pass by chance. */
  isRerunToVerify: boolean
  /** Whether the same tree always gets the same result. */
  isCacheable: boolean
  /** Why an exported task, which has no person, browser, services or history, cannot do it. */
  findExportProblem?(check: Check, root: string): string | undefined
}

/** One item of a plan's check cell, after its label. Its code spans are hidden, and `masked` gives them back. */
export interface CellItem {
  text: string
  /** The text without a closing full stop or comma. */
  bareText: string
  masked: MaskedText
  /** Whether it is marked `keeps:`. */
  keeps: boolean
  report: LineReporter
}

/** Where one step's checks are looked up. Paths are relative to `root`. */
export interface CheckLookup {
  root: string
  plan: string
  folder: SealedFolder
  /** The files in this step's own subfolder of the checks folder. */
  stepFolderFiles: SealedFile[]
  /** From a path in the graded tree to its newest version in the checks folder, up to this step. */
  newestVersions: Map<string, string>
  report: LineReporter
}

/** The export problem of a kind that is never exported. */
export function refuseExport({ kind, task }: { kind: string; task: string }): string {
  return `a verifier cannot do its ${kind} check, "${task}". Give it a test or a command instead.`
}
