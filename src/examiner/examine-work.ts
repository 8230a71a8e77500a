import { join } from 'node:path'
import { listAgentSettingsFiles } from '../agents/index.js'
import { ConsultingWorkspace, isLockFile, type StepExaminer } from '../engine/index.js'
import type { Runtime } from '../environment/index.js'
import type { GradingContext } from '../grading/index.js'
import type { ExaminerSetting } from '../plan/index.js'
import { collectAgentSecrets } from '../project/index.js'
import { findPathsForAgent, type SandboxChoice } from '../sandbox/index.js'
import { changedPaths, createSecretMask, type Files, git, type Store, takeFrom } from '../store/index.js'
import { clip, InputError, Interrupted, isOperationalError, isWithin, messageOf, realPath } from '../support/index.js'
import { findStartedScript } from '../test-environment/index.js'
import { callExaminer } from './call-examiner.js'
import { chooseExaminer, createExaminerAgent } from './choose-examiner.js'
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
  let consulting: ConsultingWorkspace | undefined

  const examine: StepExaminer = async (context, { step, base, tree, known }, limits) => {
    const { runtime, chain, start } = context
    const { settings } = chain
    const chosen = chooseExaminer({}, { ...settings, examiner: setting })
    const ownSecrets = collectAgentSecrets({ agent: chosen.agent, agentCmd: chosen.command })
    const mask = createSecretMask([...(context.secrets ?? []), ...ownSecrets])
    try {
      const agent = createExaminerAgent(chosen, { noSandbox: choice.noSandbox })
      consulting ??= new ConsultingWorkspace(runtimeFor(agent.name, context), start.ignores)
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
      return { probes, problem: `No probe was of use. The first, ${first.command}, was discarded because ${first.reason}.` }
    } catch (error) {
      if (error instanceof Interrupted || !(isOperationalError(error) || error instanceof InputError)) throw error
      return { probes: [], problem: mask(messageOf(error)) }
    }
  }
  return Object.assign(examine, { [Symbol.dispose]: () => consulting?.[Symbol.dispose]() })
}

/** The run's sandbox shows what the working agent needs. The examiner's shows its own program and settings. */
function runtimeFor(command: string, { runtime, chain }: GradingContext): Runtime {
  const { sandboxPolicy, setupConfig } = runtime
  const { root, sealed } = setupConfig
  const script = findStartedScript(command)
  const isSealed = (path: string) => [...sealed, chain.settings.checks].some((each) => isWithin(path, realPath(join(root, each))))
  const lent = script && isWithin(script, root) && !isSealed(script) ? [script] : []
  const agentNeeds = findPathsForAgent(command, listAgentSettingsFiles())
  return { ...runtime, sandboxPolicy: { ...sandboxPolicy, agentNeeds, tools: [...sandboxPolicy.tools, ...lent] } }
}

/** Without lock files, and with each file cut short, so that a generated one cannot crowd out the rest. */
async function describeDiff(store: Store, before: Files, after: Files, mask: (text: string) => string): Promise<string> {
  const paths = changedPaths(before, after).filter((path) => !isLockFile(path))
  const trees = [await store.write(before), await store.write(takeFrom(before, after, paths))]
  const patch = await git(['diff-tree', '-r', '-p', '-M', '--no-ext-diff', '--no-textconv', ...trees], store.options())
  const parts = patch.split(/^(?=diff --git )/m).map((part) => clip(mask(part).trimEnd(), roomForFile))
  return clip(parts.join('\n'), roomForDiff)
}
