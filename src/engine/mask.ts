import { join } from 'node:path'
import { adapters } from '../agents/registry.js'
import { settingsFilesOf } from '../sandbox/agent-state.js'
import { type Mask, maskOf, secretsInFile, secretValues } from '../store/secrets.js'
import type { Flags } from './flags.js'
import type { Project } from './project.js'

/** Masks the secrets that an agent or a check could print: those in its environment, its settings and copied files. */
export function maskFor({ root, plan, copies }: Project, { agentCmd = '', agent = '', agentArgs = [] }: Flags): Mask {
  const words = [agentCmd, agent, ...agentArgs].join(' ').matchAll(/(?:--([\w-]+)[= ]|(\w+)=)["']?([^\s"']+)/g)
  const given = [...words].map(([, flag, name, value]) => ({ [name ?? flag?.replaceAll('-', '_') ?? '']: value }))
  const files = [
    ...copies.map((path) => join(root, path)),
    ...adapters.flatMap(({ state }) => state().flatMap(settingsFilesOf)),
  ]
  return maskOf([
    ...[process.env, plan.chain.settings.env, ...given].flatMap(secretValues),
    ...files.flatMap(secretsInFile),
  ])
}
