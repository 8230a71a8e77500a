import { basename, dirname, posix, resolve } from 'node:path'
import {
  codeOf,
  decodeText,
  InputError,
  inputLimits,
  messageOf,
  plainText,
  readOrRefuse,
  typedCommand,
} from '../support/index.js'
import { readAnswers, withAnswers } from './answers/read-answers.js'
import type { Chain, Step } from './chain.js'
import { warnOfSharedFiles, warnOfStrayFiles, warnOfUnrunTests } from './checks/file-warnings.js'
import { readSealedFolder } from './checks/sealed-folder.js'
import { personTasksOf } from './checks/step-checks.js'
import { resolveLinks } from './files.js'
import type { ChainFolder } from './folder/manifest.js'
import { type PlanDocument, readDocument } from './markdown/document.js'
import { textsByStep } from './markdown/sections.js'
import { withoutEmphasis } from './markdown/typed-text.js'
import { type LineReporter, type PlanProblem, PlanProblems } from './problems.js'
import type { ReadingOptions } from './read-as-begun.js'
import { readSettings } from './settings/read-settings.js'
import { readSettingSource } from './settings/yaml-source.js'
import { identifyRows, StepIds } from './steps/ids.js'
import { readSteps } from './steps/read-steps.js'
import { joinTestFirstSteps } from './steps/test-first/join-steps.js'
import { placeholderRequest, writeSettings } from './write-plan.js'

export interface Plan {
  /** Absolute. */
  path: string
  /** As much as could be read. It must not be run while `problems` holds an error. */
  chain: Chain
  /** Every sealed file but the plan, relative to the repository. */
  sealed: string[]
  problems: PlanProblem[]
  /** The settings that were detected, if the file is a backlog. */
  detected?: Record<string, unknown>
  /** Present when the plan lies in a chain folder, which then stands for the repository. */
  folder?: ChainFolder
}

/** Reads and validates a plan for the repository at `root`, without running anything. */
export async function readPlan(path: string, root: string, options?: ReadingOptions): Promise<Plan> {
  return parsePlan(readPlanText(resolve(path)), path, root, options)
}

interface PlanOptions extends ReadingOptions {
  /** The sealed folder, whatever the plan says. */
  checks?: string
}

export function parsePlan(text: string, path: string, root: string, options?: PlanOptions): Plan {
  const problems = new PlanProblems()
  return buildPlan(readDocument(text, problems), problems, resolve(path), root, options)
}

/** A plan with no steps, for a repository that has none. `settings` are spelt as in the front matter. */
export function createEmptyPlan(root: string, settings: object): Plan {
  const document = { frontMatter: { line: 1, lastLine: 1, yaml: writeSettings(settings) }, rows: [], sections: [] }
  return buildPlan(document, new PlanProblems(), resolve(root, 'CHAIN.md'), root)
}

/** `path` is absolute. */
function buildPlan(
  document: PlanDocument,
  problems: PlanProblems,
  path: string,
  root: string,
  { checks, isLiteral }: PlanOptions = {},
): Plan {
  const source = readSettingSource(document.frontMatter, problems)
  const settings = { ...readSettings(source, root), ...(checks && { checks }) }

  const rows = identifyRows(document.rows, problems)
  const ids = new StepIds(rows.map(({ id }) => id))
  const plan = posix.join(resolveLinks(root, dirname(path)) ?? '', basename(path))
  const folder = readSealedFolder(root, settings.checks, plan, ids, source.at('checks'))
  const sections = textsByStep(document.sections, ids, problems)
  const answers = readAnswers(document.answerSections ?? [], ids, problems)
  const withExamples = new Set(answers.filter(({ answer }) => answer.outcomes.length > 0).map(({ row }) => row))
  const steps = readSteps(rows, { root, plan, folder, ids, sections, withExamples }, problems)
  if (steps.length > 0) warnOfStrayFiles(steps, folder, source.at('checks'))
  warnOfUnrunTests(steps, folder, root, problems)
  warnOfSharedFiles(steps, problems)
  if (settings.keepGoing && steps.length > 0) warnOfIdleKeepGoing(steps, source.at('keep-going'))
  for (const { request, line = 1 } of steps)
    if (request.startsWith(placeholderRequest))
      problems.at(line).warn('This request is a placeholder, which a run refuses. Say what the agent should do.')

  const joined = isLiteral ? steps : joinTestFirstSteps(steps, settings.instructions, problems)
  const answered = joined.map((step) => withAnswers(step, answers))
  const sealed = new Set([...steps.flatMap(({ files }) => files.map(({ from }) => from)), ...folder.everything])
  return {
    path,
    chain: { title: withoutEmphasis(document.title ?? '') || basename(path), settings, steps: answered },
    sealed: [...sealed].sort(),
    problems: problems.inLineOrder(),
  }
}

function warnOfIdleKeepGoing(steps: Step[], report: LineReporter): void {
  const forPerson = steps.filter((step) => personTasksOf(step).length > 0)
  if (forPerson.some(({ foundation }) => !foundation)) return
  const reason =
    forPerson.length > 0
      ? `it never applies to a foundation, and only foundations (${forPerson.map(({ id }) => id).join(', ')}) have a check for a person`
      : 'no check names a person, and the run goes on past changed tests without it'
  report.warn(`"keep-going" does nothing here: ${reason}. Remove it.`)
}

export function readPlanText(path: string): string {
  try {
    // Text pasted from a terminal brings colour codes, and no process can be given a NUL.
    return plainText(decodeText(readOrRefuse(path, inputLimits.typedBytes, 'Split it into several.')))
  } catch (error) {
    if (error instanceof InputError) throw error
    if (codeOf(error) === 'ENOENT')
      throw new InputError(`There is no plan at ${path}. Start one with \`tieoff init\`, or give its path.`)
    if (codeOf(error) === 'EISDIR')
      throw new InputError(
        `${path} is a folder. Give the plan's file, such as CHAIN.md. If the folder holds tickets, \`${typedCommand(['tieoff', 'init', path])}\` writes that plan.`,
      )
    throw new InputError(`Cannot read the plan at ${path}: ${messageOf(error)}`)
  }
}
