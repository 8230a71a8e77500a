import { lstatSync } from 'node:fs'
import { basename, join, posix, resolve } from 'node:path'
import { suiteOwner } from '../../store/index.js'
import { hashOf, InputError, isWithin, realPath } from '../../support/index.js'
import { requestWithoutAnswers } from '../answers/request.js'
import type { Step } from '../chain.js'
import type { SealedFile } from '../checks/sealed-folder.js'
import { isClutter, readPathKind, walkFolder } from '../files.js'
import type { PlanProblem } from '../problems.js'
import { type Plan, parsePlan, readPlanText } from '../read-plan.js'
import { type ChainFolder, type ChainManifest, chainFolderParts, isChainFolder, readChainManifest } from './manifest.js'

export interface FolderPlan extends Plan {
  folder: ChainFolder
}

/** Reads a chain folder, given itself or its CHAIN.md. Nothing is run, and git is not asked. */
export async function readChainFolder(path: string): Promise<FolderPlan> {
  const root = realPath(basename(path) === chainFolderParts.plan ? resolve(path, '..') : resolve(path))
  if (!isChainFolder(root)) {
    throw new InputError(`${root} is not a chain folder. Give one that holds CHAIN.md, start/ and reference/.`)
  }
  const manifest = readChainManifest(root)
  const planPath = join(root, chainFolderParts.plan)
  const text = readPlanText(planPath)
  // The plan's paths start at the top of the start tree, as any plan's start at the top of its repository.
  const plan = parsePlan(text, planPath, join(root, chainFolderParts.start), {
    checks: `../${chainFolderParts.checks}`,
    isLiteral: true,
  })
  const inStartFolder = (file: string) => posix.join(chainFolderParts.start, file)
  const problems = plan.problems.filter(({ severity }) => severity === 'error' || !manifest)
  const steps = plan.chain.steps.map((typed, index): Step => {
    const patch = `${chainFolderParts.reference}/${typed.id}.patch`
    const step = {
      ...typed,
      files: typed.files.map(({ from, to }) => ({ from: inStartFolder(from), to })),
      ...(readPathKind(root, patch) === 'file' && { reference: { patch } }),
    }
    return manifest ? withManifestEntry(step, plan.chain.steps[index - 1], root, manifest) : step
  })
  const sealed = new Set([
    ...plan.sealed.map(inStartFolder),
    ...steps.flatMap(({ files, reference }) => [...files.map(({ from }) => from), reference?.patch ?? []].flat()),
  ])
  const modes = new Map(manifest?.files?.map(({ path, storedAs = path, mode }) => [storedAs, mode]))
  return {
    path: planPath,
    chain: { ...plan.chain, settings: { ...plan.chain.settings, checks: chainFolderParts.checks }, steps },
    sealed: [...sealed].sort(),
    problems: [...problems, ...(manifest ? findMismatches(steps, root, manifest) : [])],
    folder: {
      root,
      repository: manifest?.repository ?? basename(root),
      minedFrom: manifest?.minedFrom,
      start: manifest?.start,
      surface: manifest?.surface ?? [],
      isPinned: manifest?.isPinned ?? false,
      startFiles: listFilesUnder(root, chainFolderParts.start, manifest).filter(({ from }) => !sealed.has(from)),
      modeOf: (file) => modes.get(file) ?? (manifest?.files && '100644'),
      writers: Object.fromEntries(steps.flatMap((step) => writerOf(step, manifest))),
      commits: Object.fromEntries(
        Object.entries(manifest?.steps ?? {}).flatMap(([id, { commit }]) => (commit ? [[id, commit]] : [])),
      ),
    },
  }
}

function withManifestEntry(step: Step, previous: Step | undefined, root: string, manifest: ChainManifest): Step {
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
    after: undefined,
    files: listFilesUnder(root, `${chainFolderParts.checks}/${step.id}`, manifest),
    surface: { deleted: record.deleted },
    required: own.map(({ id }) => id),
    ledger: { added: [...kept, ...own], retired: record.retired },
    source: 'history',
  }
}

function writerOf({ id, request }: Step, manifest: ChainManifest | undefined): [string, string][] {
  const { writer, hash } = manifest?.steps[id]?.request ?? {}
  return writer ? [[id, hash === hashOf(requestWithoutAnswers(request)) ? writer : `${writer}, then edited`]] : []
}

function listFilesUnder(root: string, folder: string, manifest: ChainManifest | undefined): SealedFile[] {
  const inner = (path: string) => path.slice(folder.length + 1)
  const plain = [...walkFolder(root, folder)].filter(({ path, isFolder }) => !isFolder && !isClutter(inner(path)))
  const stored = (manifest?.files ?? []).filter(({ path }) => isWithin(path, folder))
  return [
    ...plain.map(({ path }) => ({ from: path, to: inner(path) })),
    ...stored.flatMap(({ path, storedAs }) => (storedAs ? { from: storedAs, to: inner(path) } : [])),
  ]
}

/** A mined chain can be cut short at its end, and in no other way. */
function findMismatches(steps: Step[], root: string, manifest: ChainManifest): PlanProblem[] {
  const error = (message: string, line = 1): PlanProblem => ({ severity: 'error', line, message })
  const recorded = Object.keys(manifest.steps)
  const manifestName = chainFolderParts.manifest
  const misplaced = steps.filter(({ id }, index) => recorded.length > 0 && id !== recorded[index])
  const lost = (manifest.files ?? [])
    .map(({ path, storedAs = path }) => storedAs)
    .filter((path) => !lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile())
  const owners = new Set([suiteOwner, ...recorded])
  const unknown = Object.values(manifest.steps).flatMap(({ keeps }) =>
    Object.keys(keeps).filter((id) => !owners.has(id)),
  )
  const untested = steps.filter(({ required }) => required?.length === 0)
  const advice = 'Steps can only be cut from the end.'
  return [
    ...misplaced
      .slice(0, 1)
      .map(({ id, line }) => error(`Step ${id} is not where ${manifestName} has it. ${advice}`, line)),
    ...lost.map((path) => error(`${path} is missing from the chain's folder. Copy the folder again, whole.`)),
    ...unknown.map((id) => error(`${manifestName} gives tests to step ${id}, which it does not list. Correct it.`)),
    ...untested.map(({ id, line }) => error(`${manifestName} gives step ${id} no test. Name at least one.`, line)),
  ]
}
