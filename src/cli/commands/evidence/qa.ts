import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import {
  type Device,
  parseWebAddress,
  playwrightTest,
  type QaOptions,
  qa,
  readQaInput,
  readReplay,
  replay,
} from '../../../qa/index.js'
import { findingsText, styleFor } from '../../../report/index.js'
import { codeOf, InputError, messageOf, oneLine } from '../../../support/index.js'
import { type SandboxOption, sandboxChoiceOf } from '../../flags/agent.js'
import { exitCodes, type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

interface AppFlags extends OutputOptions, Pick<QaOptions, 'user' | 'login' | 'reset'> {
  origin?: string[]
  browser?: string[]
}

interface QaFlags
  extends AppFlags,
    SandboxOption,
    Pick<QaOptions, 'agent' | 'agentCmd' | 'out' | 'avoid' | 'budget' | 'prices' | 'maxSteps' | 'jobs' | 'seed'> {
  requirements?: string
  allow?: string[]
  model?: string[]
  timeout?: number
  device?: Device[]
}

export async function qaCommand(url: string, flags: QaFlags, agentArgs: string[]): Promise<number> {
  const { origin, browser, model, device, timeout } = flags
  const renamed = { origins: origin, browsers: browser, devices: device, timeoutMs: timeout }
  const isAgentsModel = (flags.agent ?? flags.agentCmd) !== undefined && model?.length === 1
  const models = isAgentsModel ? { model: model[0] } : { model: undefined, models: model }
  // The requirements may spell out a password.
  const unseen = flags.requirements === undefined ? [] : [flags.requirements]
  const tester = { ...models, ...sandboxChoiceOf(flags), agentArgs, unseen }
  const requirements =
    flags.requirements === undefined ? undefined : readQaInput(flags.requirements, 'a text file of requirements')
  if (requirements?.includes('\0'))
    throw new InputError(`${flags.requirements} is not text. Save the requirements as text or Markdown.`)
  const { result, document } = await withQuietProgress(({ signal, onProgress }) => {
    const doing = (activity: string) => onProgress({ type: 'doing', activity })
    doing('opening the app')
    return qa(url, { ...flags, ...renamed, ...tester, requirements, signal, onProgress: doing })
  })
  const closing = `QA ${result.outcome === 'blocked' ? 'was blocked' : result.outcome}.`
  printResult(flags, result, () => `${findingsText(document, styleFor(process.stdout))}\n\n${closing}`)
  return result.outcome === 'blocked' ? exitCodes.error : exitCodes[result.outcome]
}

export async function replayCommand(file: string, flags: AppFlags & { url: string; export?: string }): Promise<number> {
  if (flags.export !== undefined) return exportReplay(file, flags.export, flags)
  const played = await withQuietProgress(({ signal, onProgress }) => {
    onProgress({ type: 'doing', activity: 'replaying' })
    return replay(file, flags.url, { ...flags, origins: flags.origin, browsers: flags.browser, signal })
  })
  const divergence = played.outcome === 'diverged' ? `At step ${played.step}: ${played.reason}` : ''
  const detail = played.outcome === 'reproduced' ? played.actual : divergence
  printResult(flags, played, () => `${played.outcome}: ${oneLine(played.title)}\n${oneLine(detail)}`.trim())
  return { reproduced: exitCodes.failed, fixed: exitCodes.passed, diverged: exitCodes.error }[played.outcome]
}

function exportReplay(file: string, path: string, flags: OutputOptions & { url: string }): number {
  const url = Object.assign(parseWebAddress(flags.url), { username: '', password: '' })
  const test = playwrightTest(readReplay(file), url.href)
  try {
    writeFileSync(path, test, { flag: 'wx' })
  } catch (error) {
    const fault = codeOf(error) === 'EEXIST' ? 'exists already' : `cannot be written: ${messageOf(error)}`
    throw new InputError(`${path} ${fault}. Give --export another name.`)
  }
  printResult(flags, { path: resolve(path) }, () => `Wrote ${path}. Run it with \`npx playwright test\`.`)
  return exitCodes.passed
}
