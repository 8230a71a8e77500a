import { ConsultingWorkspace, isLockFile, type StepExaminer } from '../engine/index.js'
import type { ExaminerSetting } from '../plan/index.js'
import type { SandboxChoice } from '../sandbox/index.js'
import { changedPaths, createSecretMask, type Files, git, type Store, takeFrom } from '../store/index.js'
import { clip, Interrupted, isOperationalError, messageOf } from '../support/index.js'
import { callExaminer } from './call-examiner.js'
import { createExaminerAgent } from './choose-examiner.js'
import { buildWorkPrompt } from './prompt/build-prompt.js'
import { InputTrial } from './trial/input-trial.js'
import { tryItems } from './trial/try-items.js'

const roomForDiff = 40_000
const roomForFile = 12_000

/**
 * The examiner that a plan names, which writes probes for the interface that a step has really built. It keeps one
 * workspace for all steps, until it is disposed of.
 */
export function createStepExaminer(setting: ExaminerSetting, choice: SandboxChoice): StepExaminer & Disposable {
  const agent = createExaminerAgent(setting, { noSandbox: choice.noSandbox })
  let consulting: ConsultingWorkspace | undefined

  const examine: StepExaminer = async (context, { step, base, tree, known }, limits) => {
    const { runtime, chain, start } = context
    const { settings } = chain
    const mask = createSecretMask(context.secrets ?? [])
    try {
      consulting ??= new ConsultingWorkspace(runtime, start.ignores)
      const [before, files] = [await runtime.store.files(base), await runtime.store.files(tree)]
      const diff = await describeDiff(runtime.store, before, files, mask)
      // A service with a fixed port cannot run twice.
      await context.installations.services?.close()
      const call = { ...limits, agent, consulting, settings, mask, step: step.id, files }
      const items = await callExaminer(call, (services) => buildWorkPrompt(settings, { step, diff, known }, services))
      const fresh = items.probes.filter(({ command }) => !known.some((probe) => probe.command === command))
      const trial = new InputTrial(context, files, mask)
      const { probes, discarded } = await tryItems(trial, step, { ...items, questions: [], probes: fresh })
      const [first] = discarded
      if (probes.length > 0 || !first) return { probes }
      return {
        probes,
        problem: `No probe was of use. The first, ${first.command}, was discarded because ${first.reason}.`,
      }
    } catch (error) {
      if (error instanceof Interrupted || !isOperationalError(error)) throw error
      return { probes: [], problem: mask(messageOf(error)) }
    }
  }
  return Object.assign(examine, { [Symbol.dispose]: () => consulting?.[Symbol.dispose]() })
}

/** Without lock files, and with each file cut short, so that a generated one cannot crowd out the rest. */
async function describeDiff(
  store: Store,
  before: Files,
  after: Files,
  mask: (text: string) => string,
): Promise<string> {
  const paths = changedPaths(before, after).filter((path) => !isLockFile(path))
  const trees = [await store.write(before), await store.write(takeFrom(before, after, paths))]
  const patch = await git(['diff-tree', '-r', '-p', '-M', '--no-ext-diff', '--no-textconv', ...trees], store.options())
  const parts = patch.split(/^(?=diff --git )/m).map((part) => clip(mask(part).trimEnd(), roomForFile))
  return clip(parts.join('\n'), roomForDiff)
}
