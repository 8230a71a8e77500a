import { rollup } from 'd3-array'
import { type ChainManifest, isLicence, writeChainFolder, writePlan } from '../../plan/index.js'
import { changedPaths, type Files, filterFiles, takeFrom } from '../../store/index.js'
import { emptyFolder, formatDuration, hashOf } from '../../support/index.js'
import { groupIds } from '../../test-environment/index.js'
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
