import { posix } from 'node:path'
import { isWithin } from '../../support/index.js'
import type { Check, SealedFile, Step } from '../chain.js'
import { readPathKind } from '../files.js'
import type { LineReporter, PlanProblems } from '../problems.js'
import { findCommandFiles } from './command-files.js'
import type { WrittenCheck } from './read-cell.js'
import type { SealedFolder } from './sealed-folder.js'
import { type CheckLookup, findTestFiles } from './test-files.js'

const testName =
  /(^|\/)(test[_-][^/]*\.\w+|[^/]*[._-](test|spec)\.\w+|[^/]*Tests?\.(java|kt|cs)|tests\/[^/]*\.rs|__tests__\/[^/]*\.[cm]?[jt]sx?)$/

/** Turns a step's items into its checks, and lists the sealed files that they and the step's folder bring. */
export function resolveChecks(
  items: WrittenCheck[],
  own: SealedFile[],
  place: CheckLookup,
): Pick<Step, 'checks' | 'files'> {
  const checks: Check[] = []
  const files = [...own]
  for (const item of items) {
    warnOfMistakenKind(item, place)
    if (item.kind === 'command' && item.prints === undefined) warnOfAbsentScript(item.command, place)
    if (item.kind === 'command') files.push(...findCommandFiles(item.command, own, place))
    if (item.kind !== 'path') {
      checks.push(item)
      continue
    }
    if (item.only === '') place.report.error(`Nothing follows :: in ${item.path}. Name a test, or remove the colons.`)
    const found = findTestFiles(item, place)
    files.push(...(found?.files ?? []))
    checks.push({
      kind: 'tests',
      path: found?.path ?? item.path,
      files: found?.files.map(({ to }) => to) ?? [],
      ...(item.only ? { only: item.only } : {}),
      keeps: item.keeps,
      ...(item.drafted && { drafted: true }),
    })
  }
  return { checks, files: [...new Map(files.map((file) => [file.to, file])).values()] }
}

function warnOfMistakenKind(item: WrittenCheck, { root, report }: CheckLookup): void {
  if (item.kind === 'path' && /\.(sh|bash)$/.test(item.path)) {
    report.warn(
      `${item.path} is read as a test file. To run it as a script, write \`./${posix.normalize(item.path)}\`.`,
    )
  }
  if (item.kind !== 'command' && item.kind !== 'person') return
  const text = item.kind === 'command' ? item.command : item.task
  const kind = /\w/.test(text) ? readPathKind(root, text) : undefined
  if (!kind || (item.kind === 'command' && kind === 'file' && !testName.test(text))) return
  const reading = item.kind === 'command' ? 'a command' : 'a task for a person'
  report.warn(`"${text}" is read as ${reading}, and is not sealed. If it names tests, write [tests](<${text}>).`)
}

/** Such a check fails at the start as a sound one does, so nothing else would show the mistake before an agent is paid. */
function warnOfAbsentScript(command: string, { root, folder, laid, report }: CheckLookup): void {
  const typed = /^(?:(?:sh|bash|node|python3?|ruby) +|(?=\.\/))([\w.][\w./-]*\.\w+)(?: [^|;&]*)?$/.exec(command)?.[1]
  const path = posix.normalize(typed ?? '')
  if (
    !/(^|\/)(check|verify)[^/]*$/.test(path) ||
    isWithin(path, folder.path) ||
    laid.has(path) ||
    readPathKind(root, path)
  )
    return
  report.warn(
    `${path} does not exist, and a step that writes its own check will wait for your approval. Write it before the run, in the step's folder in ${folder.path}.`,
  )
}

/** Warns of sealed files that will not do what their author expects. */
export function warnOfIdleFiles(
  steps: Step[],
  folder: SealedFolder,
  root: string,
  problems: PlanProblems,
  report: LineReporter,
): void {
  const used = steps.flatMap((step) => step.files.map(({ from }) => from))
  for (const stray of folder.strays) {
    if (used.some((file) => isWithin(file, stray))) continue
    report.warn(`The folder ${stray} matches no step, so its files are never used. Name it after a step's id.`)
  }
  for (const file of folder.files) {
    if (posix.dirname(file) !== folder.path || !testName.test(file) || used.includes(file)) continue
    report.warn(`No check names ${file}. Move it into its step's folder, and name it in that step's check.`)
  }
  const checks = steps.flatMap((step) => step.checks)
  const named = new Set(checks.flatMap((check) => (check.kind === 'tests' ? check.files : [])))
  const words = checks.flatMap((check) => (check.kind === 'command' ? check.command.split(/[\s"'=;:]+/) : []))
  for (const step of steps) {
    for (const { from, to } of folder.byStep.get(step.id) ?? []) {
      const run = words.map((word) => posix.join(word, '.')).some((word) => isWithin(to, word) || isWithin(from, word))
      if (!testName.test(to) || named.has(to) || run || readPathKind(root, to)) continue
      problems
        .at(step.line ?? 1)
        .warn(`No check names ${from}, so it cannot verify step ${step.id}. Add ${to} to the step's check.`)
    }
  }
}

export function warnOfSharedFiles(steps: Step[], problems: PlanProblems): void {
  const owners = new Map<string, string>()
  for (const step of steps) {
    const shared = new Map<string, string[]>()
    for (const check of step.checks) {
      if (check.kind !== 'tests' || check.only) continue
      // Each version of a file has its own source, and its own tests.
      for (const { from, to } of step.files.filter((file) => check.files.includes(file.to))) {
        const owner = owners.get(from) ?? step.id
        owners.set(from, owner)
        if (owner !== step.id && !check.keeps) shared.set(owner, [...(shared.get(owner) ?? []), to])
      }
    }
    for (const [owner, [file, ...more]] of shared) {
      const what = more.length > 0 ? `${file} and ${more.length} more` : file
      problems
        .at(step.line ?? 1)
        .warn(
          `Steps ${owner} and ${step.id} both name ${what}, so all the tests there belong to step ${owner}. Split the tests into files, or pick them with file::name.`,
        )
    }
  }
}
