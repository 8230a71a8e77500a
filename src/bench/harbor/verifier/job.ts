import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { baselineRunner } from '../../../baseline/index.js'
import { SetupFailed } from '../../../environment/index.js'
import {
  collectRequiredTests,
  type GradingContext,
  gradeWithoutHistory,
  testStartTree,
} from '../../../grading/index.js'
import { chooseLimits, folderProject, type GradingOptions, openGrading } from '../../../project/index.js'
import {
  blobOf,
  extractOuterIgnores,
  type Failure,
  git,
  listWork,
  modeOf,
  type StartResults,
  Store,
  suiteOwner,
  type TreeId,
} from '../../../store/index.js'
import { CannotRunError, emptyFolder, messageOf } from '../../../support/index.js'
import { listIds } from '../../../test-environment/index.js'
import { type ChainRecord, chainRecord, testParts } from '../export/chain-record.js'

/**
 * No work at all could be graded here, so the step gets no reward, which Harbor takes for an error. Harbor leaves such a
 * step out of its mean, so an error that the work could have caused must never be one of these.
 */
export class Ungradable extends CannotRunError {}

/** For the errors of something that the work has no part in. */
function asUngradable(error: unknown): never {
  throw new Ungradable(messageOf(error))
}

/** One step's grading. All that it needs lies in `folder`. */
export interface VerifierJob {
  folder: string
  step: string
  tree: TreeId
}

/** Reads what `prepareJob` put in a job's folder. `root` stands for the repository. */
function openJob(folder: string): { record: ChainRecord; store: Store; root: string } {
  const record = chainRecord.parse(JSON.parse(readFileSync(join(folder, testParts.record), 'utf8')))
  // A plan's sealed folder may lie outside its repository.
  const depth = Math.max(0, ...Object.keys(record.sealed).map((path) => path.split('../').length))
  return { record, store: new Store(join(folder, 'store')), root: join(folder, 'in/'.repeat(depth + 1), record.folder) }
}

/** Copies the chain from the task's `tests`, and the agent's work from `workdir`, into `folder`. Nothing of theirs runs. */
export async function prepareJob(tests: string, workdir: string, folder: string): Promise<TreeId> {
  const { record, store } = await copyChain(tests, folder).catch(asUngradable)
  const tracked = new Set([...(await store.files(record.start.tree)).keys(), ...record.unignored])
  const outer = await extractOuterIgnores(store, record.start.ignores, record.start.tree)
  const { work } = await listWork(store, workdir, { tracked, outer })
  return store.write(await store.capture(workdir, [...work.keys()]))
}

async function copyChain(tests: string, folder: string) {
  writeFileSync(join(folder, testParts.record), readFileSync(join(tests, testParts.record)))
  const { record, store, root } = openJob(folder)
  await git(['unpack-objects', '-q'], store.options({ input: readFileSync(join(tests, testParts.start)) }))
  for (const [blob, relativePath] of Object.entries(record.blobs)) {
    const path = join(tests, testParts.checks, relativePath)
    if (!existsSync(path) || blobOf(await store.add(readFileSync(path))) !== blob)
      throw new CannotRunError(`${path} is not as it was exported. Change the chain, and export it again.`)
  }
  mkdirSync(root, { recursive: true })
  for (const [path, entry] of Object.entries(record.sealed)) {
    mkdirSync(dirname(resolve(root, path)), { recursive: true })
    writeFileSync(resolve(root, path), await store.read(entry))
  }
  return { record, store }
}

/** A step passes when it has no failures. Each `step` is a name in the task, or the suite. */
export interface Score {
  failures: Failure[]
  passed: Omit<Failure, 'message'>[]
}

/** Opens a grading context on a job's chain. Dispose of it after. */
export async function openJobGrading({ folder }: VerifierJob, options: Pick<GradingOptions, 'adaptRuntime'> = {}) {
  const { record, store, root } = openJob(folder)
  const { chain, sealed, surface, isPinned, start } = record
  const project = folderProject({
    path: join(folder, testParts.record),
    chain,
    sealed: Object.keys(sealed),
    problems: [],
    folder: {
      ...{ root, surface, isPinned, repository: record.folder, startFiles: [], commits: {} },
      modeOf: (path) => modeOf(sealed[path] ?? ''),
    },
  })
  const roundLimitMs = chooseLimits({}, chain.settings).timeoutMs
  // The export refuses every other kind of check that needs a runner from above grading/.
  const checkRunners = { baseline: async () => baselineRunner }
  return openGrading(project, store, start, { ...options, roundLimitMs, checkRunners }).catch(asUngradable)
}

/**
 * Grades a tree as a step's work, with every earlier step in force. A verifier is not told what those left or found, so
 * the start tree stands for the step's base.
 */
export async function scoreJob(grading: GradingContext, job: VerifierJob): Promise<Score> {
  const { startResults } = await testStartTree(grading).catch(asUngradable)
  try {
    return await gradeJob(grading, job, startResults)
  } catch (error) {
    if (error instanceof SetupFailed) await installStart(grading).catch(asUngradable)
    throw error
  }
}

/** The work can print what an outage would. It is one only if the start tree, with nothing downloaded, fails too. */
async function installStart({ startFiles, installations }: GradingContext): Promise<void> {
  emptyFolder(installations.downloads)
  const checkout = await installations.checkOut(startFiles, startFiles, { fresh: true })
  if (checkout.kind === 'failed') throw new SetupFailed(checkout.failure)
}

async function gradeJob(grading: GradingContext, job: VerifierJob, startResults: StartResults): Promise<Score> {
  const { folder, step: id, tree } = job
  const { steps } = grading.chain
  const step = steps.find((each) => each.id === id)
  if (!step) throw new CannotRunError(`The chain has no step ${id}.`)
  const { verdict, kept } = await gradeWithoutHistory(grading, { step, startResults, base: grading.start.tree, tree })

  const { tests: required } = collectRequiredTests(startResults, kept, steps.slice(0, kept.length + 1))
  // An excuse needs the tree that the step really started from, where the test may have been sound.
  const unexcused = (kept.length > 0 ? verdict.flaky : []).map((test) => ({
    test,
    step: required.get(test)?.owner ?? suiteOwner,
    message: 'did not pass every time',
  }))
  const failures = [...verdict.failures, ...unexcused]
  const failing = new Set(failures.map(({ test }) => test))
  const own = new Set([...listIds(verdict.tests).map((test) => test.id), ...verdict.proof])
  const isKept = (test: string) => !own.has(test) && !verdict.retired.includes(test)
  const others = failures.length > 0 ? [] : [...required.values()].filter((test) => isKept(test.id))
  const passed = [
    ...[...own].filter((test) => !failing.has(test)).map((test) => ({ test, step: id })),
    ...others.map((test) => ({ test: test.id, step: test.owner })),
  ]
  const { names } = openJob(folder).record
  const named = <T extends { step: string }>(each: T) => ({ ...each, step: names[each.step] ?? each.step })
  return { failures: failures.map(named), passed: passed.map(named) }
}
