import { lstatSync } from 'node:fs'
import { basename, join, posix, resolve } from 'node:path'
import { suiteOwner } from '../../store/verdict.js'
import { InputError } from '../../support/errors.js'
import { hashOf } from '../../support/hash.js'
import { isWithin, realPath } from '../../support/paths.js'
import type { SealedFile, Step } from '../chain.js'
import { isJunk, kindOf, walk } from '../files.js'
import { type Plan, type PlanProblem, parsePlan, readText } from '../plan.js'
import { type ChainFolder, isChainFolder, type Manifest, parts, readManifest } from './manifest.js'

export interface FolderPlan extends Plan {
  folder: ChainFolder
}

/** Reads a chain folder, given itself or its CHAIN.md. Nothing is run, and git is not asked. */
export async function readChainFolder(path: string): Promise<FolderPlan> {
  const root = realPath(basename(path) === parts.plan ? resolve(path, '..') : resolve(path))
  if (!isChainFolder(root)) {
    throw new InputError(`${root} is not a chain folder. Give one that holds CHAIN.md, start/ and reference/.`)
  }
  const manifest = readManifest(root)
  const planPath = join(root, parts.plan)
  // The plan's paths start at the top of the start tree, as any plan's start at the top of its repository.
  const plan = parsePlan(await readText(planPath), planPath, join(root, parts.start), `../${parts.checks}`)
  const rooted = (file: string) => posix.join(parts.start, file)
  const problems = plan.problems.filter(({ severity }) => severity === 'error' || !manifest)
  const steps = plan.chain.steps.map((typed, index): Step => {
    const patch = `${parts.reference}/${typed.id}.patch`
    const step = {
      ...typed,
      files: typed.files.map(({ from, to }) => ({ from: rooted(from), to })),
      ...(kindOf(root, patch) === 'file' && { reference: { patch } }),
    }
    return manifest ? withRecord(step, plan.chain.steps[index - 1], root, manifest) : step
  })
  const sealed = new Set([
    ...plan.sealed.map(rooted),
    ...steps.flatMap(({ files, reference }) => [...files.map(({ from }) => from), reference?.patch ?? []].flat()),
  ])
  const modes = new Map(manifest?.files?.map(({ path, storedAs = path, mode }) => [storedAs, mode]))
  return {
    path: planPath,
    chain: { ...plan.chain, settings: { ...plan.chain.settings, checks: parts.checks }, steps },
    sealed: [...sealed].sort(),
    problems: [...problems, ...(manifest ? mismatches(steps, root, manifest) : [])],
    folder: {
      root,
      repository: manifest?.repository ?? basename(root),
      minedFrom: manifest?.minedFrom,
      start: manifest?.start,
      surface: manifest?.surface ?? [],
      isPinned: manifest?.isPinned ?? false,
      startFiles: filesUnder(root, parts.start, manifest).filter(({ from }) => !sealed.has(from)),
      modeOf: (file) => modes.get(file) ?? (manifest?.files && '100644'),
      writers: Object.fromEntries(steps.flatMap((step) => writerOf(step, manifest))),
      commits: Object.fromEntries(
        Object.entries(manifest?.steps ?? {}).flatMap(([id, { commit }]) => (commit ? [[id, commit]] : [])),
      ),
    },
  }
}

function withRecord(step: Step, previous: Step | undefined, root: string, manifest: Manifest): Step {
  const record = manifest.steps[step.id]
  if (!record) return step
  const owned = (owner: string, tests: Record<string, string[]>) =>
    Object.entries(tests).flatMap(([file, ids]) => ids.map((id) => ({ id, file, owner })))
  const own = owned(step.id, record.tests)
  const kept = Object.entries(record.keeps).flatMap(([owner, tests]) => owned(owner, tests))
  return {
    ...step,
    // Each version of the tests is written for the code of all the steps before it.
    buildsOn: previous ? [previous.id] : [],
    files: filesUnder(root, `${parts.checks}/${step.id}`, manifest),
    surface: { deleted: record.deleted },
    required: own.map(({ id }) => id),
    ledger: { added: [...kept, ...own], retired: record.retired },
    source: 'history',
  }
}

function writerOf({ id, request }: Step, manifest: Manifest | undefined): [string, string][] {
  const { writer, hash } = manifest?.steps[id]?.request ?? {}
  return writer ? [[id, hash === hashOf(request) ? writer : `${writer}, then edited`]] : []
}

function filesUnder(root: string, folder: string, manifest: Manifest | undefined): SealedFile[] {
  const inner = (path: string) => path.slice(folder.length + 1)
  const plain = [...walk(root, folder)].filter(({ path, isFolder }) => !isFolder && !isJunk(inner(path)))
  const stored = (manifest?.files ?? []).filter(({ path }) => isWithin(path, folder))
  return [
    ...plain.map(({ path }) => ({ from: path, to: inner(path) })),
    ...stored.flatMap(({ path, storedAs }) => (storedAs ? { from: storedAs, to: inner(path) } : [])),
  ]
}

/** A mined chain can be cut short at its end, and in no other way. */
function mismatches(steps: Step[], root: string, manifest: Manifest): PlanProblem[] {
  const error = (message: string, line = 1): PlanProblem => ({ severity: 'error', line, message })
  const recorded = Object.keys(manifest.steps)
  const stray = recorded.length > 0 ? steps.find(({ id }, index) => id !== recorded[index]) : undefined
  const lost = (manifest.files ?? [])
    .map(({ path, storedAs = path }) => storedAs)
    .filter((path) => !lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile())
  const owners = new Set([suiteOwner, ...recorded])
  const unknown = Object.values(manifest.steps).flatMap(({ keeps }) =>
    Object.keys(keeps).filter((id) => !owners.has(id)),
  )
  const idle = steps.filter(({ required }) => required?.length === 0)
  return [
    ...(stray
      ? [
          error(
            `Step ${stray.id} is not where ${parts.manifest} has it. Steps can only be cut from the end.`,
            stray.line,
          ),
        ]
      : []),
    ...lost.map((path) => error(`${path} is missing from the chain's folder. Copy the folder again, whole.`)),
    ...unknown.map((id) => error(`${parts.manifest} gives tests to step ${id}, which it does not list. Correct it.`)),
    ...idle.map(({ id, line }) => error(`${parts.manifest} gives step ${id} no test. Name at least one.`, line)),
  ]
}
