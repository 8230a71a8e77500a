import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { type Mask, maskOf, secretValues } from '../store/secrets.js'
import { decodeText } from '../support/text.js'
import type { Flags } from './flags.js'
import type { Project } from './project.js'

/** Masks the secrets that a run may meet: in the environment, the plan, the agent's command and copied `.env` files. */
export function maskFor({ root, plan, copies }: Project, { agentCmd = '', agentArgs = [] }: Flags): Mask {
  const files = copies
    .map((path) => join(root, path))
    .filter((path) => /env[^/]*$/i.test(path) && existsSync(path) && statSync(path).isFile())
  const words = [agentCmd, ...agentArgs].join(' ').matchAll(/(?:--([\w-]+)[= ]|(\w+)=)["']?([^\s"']+)/g)
  const given = [...words].map(([, flag, name, value]) => ({ [name ?? flag?.replaceAll('-', '_') ?? '']: value }))
  const dotted = files.map((path) => parseEnv(decodeText(readFileSync(path))) as Record<string, string>)
  return maskOf([process.env, plan.chain.settings.env, ...given, ...dotted].flatMap(secretValues))
}
