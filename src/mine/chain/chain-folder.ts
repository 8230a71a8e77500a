import { cpSync, existsSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { rollup } from 'd3-array'
import { type ChainManifest, chainFolderParts, isLicence, writeChainFolder, writePlan } from '../../plan/index.js'
import { changedPaths, type Files, filterFiles, takeFrom } from '../../store/index.js'
import {
  decodeText,
  emptyFolder,
  formatDuration,
  hashOf,
  listFolder,
  readOrEmpty,
  removePath,
} from '../../support/index.js'
import { groupIds } from '../../test-environment/index.js'
import type { DroppedCommit } from '../drop-log.js'
import { makePatch } from '../history/patches.js'
import { type CommitRange, readEnds } from '../steps/commit-range.js'
import type { MinedStep } from './build-steps.js'

/** Writes a chain into the draft folder. */
export async function writeDraft(range: CommitRange, steps: MinedStep[], repositoryId: string): Promise<void> {
  const { trees, repo, options, paths, testRunner, environment, draftFolder } = range
  const start = await trees.of((steps[0] as MinedStep).span.base)
  const end = await trees.of((steps.at(-1) as MinedStep).span.end)
  const parts = await Promise.all(steps.map((step, index) => prepareStepFiles(range, step, steps[index - 1])))
  const limit = options.checkTimeoutMs && formatDuration(options.checkTimeoutMs)
  const rows = parts.map(({ id, request, named }, index) => ({
    id,
    request,
    buildsOn: index === 0 ? [] : [String(index)],
    check: named.map(linkTo).join('<br>'),
  }))
  const writers = options.writer
    ? `were written by ${options.writer.name}`
    : 'were composed from commit messages, changelog entries and signatures, with no model'
  const introduction = `Mined by tieoff. The requests ${writers}. Edit them here freely, but keep the names, texts and reversals that they list, since the tests need those. provenance.json says where each step came from.`
  const manifest = {
    format: 1 as const,
    repository: repositoryId,
    minedFrom: repo.path,
    start: await trees.store.write(start),
    surface: paths.globs,
    isPinned: environment.isPinned,
    steps: Object.fromEntries(parts.map(({ id, record }) => [id, record])),
  }
  const isLicenceFile = (path: string, entry: string) => isLicence(path) && entry.startsWith('100')
  await writeChainFolder(emptyFolder(draftFolder), trees.store, {
    plan: writePlan(repo.name, { ...testRunner.settings, 'check-timeout': limit }, rows, introduction),
    manifest,
    start,
    steps: parts,
    others: new Map([...filterFiles(start, isLicenceFile), ...filterFiles(end, isLicenceFile)]),
  })
}

async function prepareStepFiles({ trees, paths }: CommitRange, step: MinedStep, previous: MinedStep | undefined) {
  const { id, request, span, own, required } = step
  const [old, now] = await readEnds(trees, span)
  const changed = changedPaths(old, now)
  const sealed = changed.filter(paths.isSealed)
  const holders = [...new Set(own.map(({ file }) => file))].filter(Boolean)
  // Where a report names no files, the check can only name the test files that the step changed, or else any.
  const changedTestFiles = sealed.filter((path) => now.has(path) && paths.holdsTests(path))
  const anyTestFile = [...now.keys()].filter(paths.holdsTests).slice(0, 1)
  const named = [holders, changedTestFiles, anyTestFile].find(({ length }) => length > 0) ?? []
  const kept = [...required.values()].filter(
    (entry) => entry.owner !== id && previous?.required.get(entry.id)?.owner !== entry.owner,
  )
  const record: ChainManifest['steps'][string] = {
    commit: span.end.id,
    request: { writer: step.writer, hash: hashOf(request) },
    tests: groupIds(own),
    keeps: Object.fromEntries(rollup(kept, groupIds, ({ owner }) => owner)),
    retired: [...(previous?.required.keys() ?? [])].filter((test) => !required.has(test)),
    deleted: sealed.filter((path) => !now.has(path)),
  }
  const withoutTests = (files: Files) => filterFiles(files, (path) => !paths.isTest(path))
  return {
    id,
    request,
    named,
    record,
    checks: takeFrom(new Map(), now, [...sealed, ...named]),
    patch: await makePatch(trees.store, withoutTests(old), withoutTests(now)),
  }
}

function linkTo(path: string): string {
  return /^[\w./-]+$/.test(path) ? `\`${path}\`` : `[tests](<${path.replaceAll('|', '\\|')}>)`
}

export interface MinedChain {
  path: string
  repository: string
  /** The share of steps whose tests fail when their change is made on the start tree, without the steps before. */
  dependence: number
  steps: {
    id: string
    commit: string
    request: string
    failToPass: string[]
    writer: string
    dependsOnEarlier: boolean
  }[]
}

const dependsOnEarlier = (step: MinedStep) => step.outcomeOnStart !== 'passes'

/** Adds the provenance to the draft, and copies it to the output folder. */
export function publishChain(
  range: CommitRange,
  steps: MinedStep[],
  repository: string,
  dropped: DroppedCommit[],
): MinedChain {
  const { repo, options, draftFolder } = range
  const { toolchain, versions, about, isPinned, warnings } = range.environment
  const dependence = Number((steps.filter(dependsOnEarlier).length / steps.length).toFixed(3))
  const provenance = {
    format: 1,
    repository: {
      name: repo.name,
      url: repo.url,
      start: (steps[0] as MinedStep).span.base.id,
      licence: listFolder(draftFolder).filter(isLicence),
    },
    environment: { from: about, toolchain, isPinned, versions, warnings },
    dependence,
    steps: steps.map(({ id, span, writer, addedLines, own, excluded, reversed, gaps, flags, outcomeOnStart }) => ({
      id,
      commit: span.end.id,
      date: span.end.date,
      subject: span.end.message.split('\n')[0],
      gapsAskedFor: gaps.map((gap) => gap.id),
      writer,
      mended: addedLines,
      alone: outcomeOnStart,
      failToPass: own.map((test) => test.id),
      reversed,
      excluded,
      hiddenByLoadError: span.hiddenByLoadError,
      flags,
    })),
    dropped,
  }
  writeFileSync(join(draftFolder, chainFolderParts.provenance), `${JSON.stringify(provenance, null, 2)}\n`)
  return {
    path: copyOut(draftFolder, options.out, repo.name),
    repository,
    dependence,
    steps: steps.map((step) => ({
      id: step.id,
      commit: step.span.end.id,
      request: step.request,
      failToPass: step.own.map((test) => test.id),
      writer: step.writer,
      dependsOnEarlier: dependsOnEarlier(step),
    })),
  }
}

/** Never overwrites: the same chain is left as it stands, with any edits, and another gets a new name. */
function copyOut(draft: string, out: string, name: string): string {
  const readText = (folder: string, name: string) => decodeText(readOrEmpty(join(folder, name)))
  // The manifest and the plan's settings identify a chain. The requests may have been edited.
  const readIdentity = (folder: string) =>
    readText(folder, chainFolderParts.manifest) + readText(folder, chainFolderParts.plan).split('\n---\n')[0]
  for (let number = 1; ; number++) {
    const path = join(out, `${name}-${number}`)
    if (readIdentity(path) === readIdentity(draft)) return path
    if (existsSync(path)) continue
    const temporary = mkdtempSync(join(out, '.copying-'))
    try {
      cpSync(draft, join(temporary, 'chain'), { recursive: true })
      renameSync(join(temporary, 'chain'), path)
      return path
    } finally {
      removePath(temporary)
    }
  }
}
