import { join } from 'node:path'
import { listAgentSettingsFiles, localFiles } from '../agents/index.js'
import type { PlannedProject } from '../engine/index.js'
import { allowedForSetup, findReadableCredentials } from '../sandbox/index.js'
import {
  createSecretMask,
  type RecordedEvent,
  readSecrets,
  recallSecrets,
  rememberSecrets,
  type SecretMask,
  secretValues,
  type Verdict,
} from '../store/index.js'
import type { Flags } from './flags.js'

/** Fields by which a report finds a step, a file or a git object. */
const references = new Set([
  ...[
    'type',
    'at',
    'run',
    'root',
    'plan',
    'id',
    'step',
    'buildsOn',
    'after',
    'base',
    'tree',
    'head',
    'commit',
    'branch',
  ],
  ...[
    'ref',
    'key',
    'keys',
    'sealedKey',
    'settingsKey',
    'flags',
    'start',
    'copies',
    'sealed',
    'held',
    'owner',
    'questionId',
  ],
])

/** A step's `after` lists steps, and a comparison's is an outcome. */
const isReference = (key: string, value: unknown) =>
  references.has(key) && !(key === 'after' && typeof value === 'string')

/** The secrets that the agent, `setup` or a check can come by: in the environment, settings and copied files. */
export function collectSecrets({ root, plan, copies }: PlannedProject, flags: Flags): string[] {
  const { env, allow, examiner } = plan.chain.settings
  const files = [
    ...[...copies, ...localFiles].map((path) => join(root, path)),
    ...findReadableCredentials(allowedForSetup(allow)),
  ]
  const ofExaminer = examiner ? collectAgentSecrets({ agent: examiner.agent, agentCmd: examiner.command }) : []
  return [
    ...new Set([...secretValues(env), ...files.flatMap(readSecrets), ...collectAgentSecrets(flags), ...ofExaminer]),
  ]
}

export function createProjectMask(project: PlannedProject, flags: Flags): SecretMask {
  return createSecretMask(collectSecrets(project, flags))
}

/** Masks `secrets`, and those that an earlier process remembered in one of `folders`. */
export function maskWithRemembered(secrets: string[], folders: string[]): SecretMask {
  const [recall, mask] = [recallSecrets(folders), createSecretMask(secrets)]
  return (text) => {
    const recalled = recall(text)
    return recalled.length === 0 ? mask(text) : createSecretMask([...secrets, ...recalled])(text)
  }
}

/** Masks the secrets of the run in `folder`, and remembers for its reports any that this process adds. */
export function createRunMask(folder: string, secrets: string[]): SecretMask {
  rememberSecrets(folder, secrets)
  return maskWithRemembered(secrets, [folder])
}

/** An event or a verdict as it may be shown. The journal keeps the names of tests and files whole, because grading matches them. */
export function maskEvent<T extends RecordedEvent | Verdict>(event: T, mask: SecretMask): T {
  const masked = (value: unknown): unknown => {
    if (typeof value === 'string') return mask(value)
    if (Array.isArray(value)) return value.map(masked)
    if (value === null || typeof value !== 'object') return value
    const entries = Object.entries(value)
    return Object.fromEntries(entries.map(([key, inner]) => [key, isReference(key, inner) ? inner : masked(inner)]))
  }
  return masked(event) as T
}

/** Masks an agent's own secrets. */
export function createAgentMask(flags: Flags): SecretMask {
  return createSecretMask(collectAgentSecrets(flags))
}

export function collectAgentSecrets({ agentCmd = '', agent = '', agentArgs = [] }: Flags): string[] {
  const words = [agentCmd, agent, ...agentArgs].join(' ').matchAll(/(?:--([\w-]+)[= ]|(\w+)=)["']?([^\s"']+)/g)
  const given = [...words].map(([, flag, name, value]) => ({ [name ?? flag ?? '']: value }))
  return [...[process.env, ...given].flatMap(secretValues), ...listAgentSettingsFiles().flatMap(readSecrets)]
}
