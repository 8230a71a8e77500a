import { basename, dirname, resolve } from 'node:path'
import {
  chainFolderParts,
  isChainFolder,
  joinedIdsOf,
  type Plan,
  readChainFolder,
  waitsForPerson,
} from '../../../plan/index.js'
import { describeProblem, findPlan, findSocketWarnings, PlanError } from '../../../project/index.js'
import { preflightLines, preflightWarnings, sealText } from '../../../report/index.js'
import { validatePlan } from '../../../run/index.js'
import { CannotRunError, count, plainText, someOf } from '../../../support/index.js'
import { listIds } from '../../../test-environment/index.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

export async function validate(
  path: string | undefined,
  options: OutputOptions & { static?: boolean; from?: string },
): Promise<number> {
  const given = resolve(path ?? '.')
  const folder = basename(given) === chainFolderParts.plan ? dirname(given) : given
  const inFolder = isChainFolder(folder) ? await readChainFolder(folder) : undefined
  const { root, plan } = inFolder ? { root: folder, plan: inFolder } : await findPlan(process.cwd(), path)
  const known = [...plan.problems, ...findSocketWarnings(plan)]
  if (options.static) return printPlan({ ...plan, problems: known }, options)
  try {
    const { seal, report } = await withQuietProgress((progress) => validatePlan(root, plan, options.from, progress))
    const { suites, passed, failed, problems } = report.startResults
    const red = listIds(failed).map(({ id }) => id)
    const found = {
      isolation: seal.isolation,
      sealed: report.sealed,
      suite: { runners: suites, passing: listIds(passed).length, red, problems },
      before: report.previews.map(({ step, passing, failing }) => ({ step: step.id, passing, failing })),
    }
    const warned = { ...plan, problems: [...known, ...preflightWarnings(report)] }
    return printPlan(warned, options, found, [`Seal: ${sealText(seal)}`, ...preflightLines(report)])
  } catch (error) {
    if (error instanceof PlanError) return printPlan(error.plan, options)
    if (!(error instanceof CannotRunError)) throw error
    const problem = { severity: 'error', line: 1, message: error.message } as const
    printPlan({ ...plan, problems: [...known, problem] }, options)
    return exitCodes.error
  }
}

export function printPlan(plan: Plan, options: OutputOptions, found = {}, findings: string[] = []): number {
  const { problems, chain } = plan
  const errors = problems.filter(({ severity }) => severity === 'error').length
  const steps = chain.steps.map(({ id, request, buildsOn, after = [], foundation, checks, replaces, line }) => ({
    id,
    request,
    buildsOn,
    after,
    foundation,
    checks,
    replaces,
    line,
    joins: joinedIdsOf(request),
  }))
  const waits = steps.filter(waitsForPerson).map(({ id }) => id)
  const closing =
    errors > 0
      ? `The plan has ${count(errors, 'error')}.`
      : `The plan is valid: ${count(steps.length, 'step')}${waits.length > 0 ? `, waiting for a person at ${waits.join(', ')}` : ''}.`
  const detected = plan.detected ? ['Read as a backlog.', ...settingLines(plan.detected)] : []
  const context = describeInstructions(chain.settings.instructions)
  const joined = steps
    .filter(({ joins }) => joins.length > 0)
    .map(
      ({ id, joins }) =>
        `Tasks ${joins.join(', ')} run as one step, ${id}, so that failing tests land with the work that makes them pass.`,
    )
  const lines = [
    ...detected,
    ...findings,
    ...context,
    ...joined,
    ...problems.map((problem) => describeProblem(plan.path, problem)),
    closing,
  ]
  printResult(options, { steps, problems, writers: plan.folder?.writers, ...found }, () => plainText(lines.join('\n')))
  return errors > 0 ? exitCodes.badInput : exitCodes.passed
}

/** One line for each detected command or file. */
function settingLines(settings: object): string[] {
  return Object.entries(settings).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (typeof value === 'string' ? `${name}: ${value}` : [])),
  )
}

/** It names their sections, since one that was meant as a task would otherwise go unnoticed. */
function describeInstructions(instructions = ''): string[] {
  const lines = instructions.split('\n').filter(Boolean)
  const headings = lines.flatMap((line) => /^#+ (.+)/.exec(line)?.slice(1) ?? []).map((name) => `"${name}"`)
  const sections = headings.length > 0 ? `, with ${someOf(headings, 8)}` : ''
  return lines.length > 0 ? [`Every request comes with ${count(lines.length, 'line')} of instructions${sections}.`] : []
}
