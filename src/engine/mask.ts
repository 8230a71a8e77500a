import { join } from 'node:path'
import { adapters } from '../agents/registry.js'
import { settingsFilesOf } from '../sandbox/agent-state.js'
import { type Mask, maskOf, secretsInFile, secretValues } from '../store/secrets.js'
import type { Flags } from './flags.js'
import type { Project } from './project.js'

/** Masks the secrets that an agent or a check could print: those in its environment, its settings and copied files. */
export function maskFor({ root, plan, copies }: Project, flags: Flags): Mask {
  const copied = copies.flatMap((path) => secretsInFile(join(root, path)))
  return agentMask(flags, [...secretValues(plan.chain.settings.env), ...copied])
}

/** Masks an agent's own secrets, and `more`. */
export function agentMask(flags: Flags, more: string[] = []): Mask {
  return maskOf([...more, ...agentSecrets(flags)])
}

export function agentSecrets({ agentCmd = '', agent = '', agentArgs = [] }: Flags): string[] {
  const words = [agentCmd, agent, ...agentArgs].join(' ').matchAll(/(?:--([\w-]+)[= ]|(\w+)=)["']?([^\s"']+)/g)
  const given = [...words].map(([, flag, name, value]) => ({ [name ?? flag?.replaceAll('-', '_') ?? '']: value }))
  const files = adapters.flatMap(({ state }) => state().flatMap(settingsFilesOf))
  return [...[process.env, ...given].flatMap(secretValues), ...files.flatMap(secretsInFile)]
}
