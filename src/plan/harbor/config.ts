import { readFileSync } from 'node:fs'
import { parse } from 'smol-toml'
import { z } from 'zod'
import { decodeText, InputError, messageOf, tryOrUndefined } from '../../support/index.js'

const text = z.string().refine((value) => !value.includes('\0'), 'it may not hold a NUL')
// Harbor takes a number in quotes too.
const number = z.preprocess((value) => (typeof value === 'string' && value.trim() ? Number(value) : value), z.number())
const seconds = number.pipe(z.number().nonnegative())
const user = z.union([text, z.int().nonnegative()]).transform(String).optional()
const variables = z.record(text, text).default({})

const network = {
  network_mode: z.enum(['public', 'no-network', 'allowlist']).optional(),
  allowed_hosts: z
    .array(text.regex(/^\s*(\*\.)?[\w.:-]+(\/\d+)?\s*$/, 'give a host, an address or a range'))
    .optional(),
}
const hostsNeedAllowlist = [
  ({ network_mode: mode, allowed_hosts: hosts = [] }: { network_mode?: string; allowed_hosts?: string[] }) =>
    hosts.length === 0 || mode === 'allowlist',
  'allowed_hosts needs network_mode = "allowlist"',
] as const

const healthcheck = z.object({
  command: text,
  interval_sec: seconds.default(5),
  timeout_sec: seconds.default(30),
  start_period_sec: seconds.default(0),
  start_interval_sec: seconds.default(5),
  retries: number.default(3),
})
export type HarborHealthCheck = z.infer<typeof healthcheck>

const environment = z
  .object({
    ...network,
    allow_internet: z.boolean().optional(),
    build_timeout_sec: seconds.default(600),
    docker_image: text.optional(),
    os: text
      .toLowerCase()
      .pipe(z.enum(['linux', 'windows']))
      .default('linux'),
    gpus: number.default(0),
    tpu: z.unknown().optional(),
    mcp_servers: z.array(z.unknown()).default([]),
    skills_dir: text.optional(),
    env: variables,
    healthcheck: healthcheck.optional(),
    workdir: text.optional(),
  })
  .refine(...hostsNeedAllowlist)
export type EnvironmentTable = z.infer<typeof environment>

const collect = z.object({ command: text, service: text.default('main'), timeout_sec: seconds.default(60), user })
export type CollectCommand = z.infer<typeof collect>

const agent = z
  .object({ ...network, timeout_sec: seconds.optional(), user })
  .refine(...hostsNeedAllowlist)
  .prefault({})

const verifier = z
  .object({
    ...network,
    timeout_sec: seconds.optional(),
    user,
    env: variables,
    environment_mode: z.enum(['shared', 'separate']).optional(),
    environment: environment.optional(),
    collect: z.array(collect).default([]),
  })
  .refine(...hostsNeedAllowlist)
  .refine((each) => each.environment_mode !== 'shared' || !each.environment, 'a shared verifier has no environment')
  .prefault({})

const isPattern = (pattern: string) => tryOrUndefined(() => tarExclusion(pattern)) !== undefined
const withinFolder = text.refine((path) => !path.split('/').includes('..'), 'it may not hold ".."')
const artifact = z.preprocess(
  (value) => (typeof value === 'string' ? { source: value } : value),
  z.object({
    source: withinFolder,
    destination: withinFolder.regex(/^(?!\/|manifest\.json$)/, 'give a relative path').optional(),
    exclude: z.array(text.refine(isPattern, 'a range in it runs backwards')).default([]),
    service: text.default('main'),
  }),
)
export type HarborArtifact = z.infer<typeof artifact>

const step = z.object({
  name: text.regex(/^(?!\.\.?$)[^/\\\p{Cc}]+$/u, 'give the name of a folder under steps/'),
  agent,
  verifier,
  min_reward: z.union([number.transform((reward) => ({ reward })), z.record(text, number)]).optional(),
  healthcheck: healthcheck.optional(),
  artifacts: z.array(artifact).default([]),
})
export type StepTable = z.infer<typeof step>

/** What Harbor's format has no fields for. `tieoff export harbor` writes it. */
const tieoffMetadata = z.object({
  repository: text.optional(),
  cumulative: z.boolean().optional(),
  builds_on: z.record(text, z.array(text)).optional(),
  after: z.record(text, z.array(text)).optional(),
  foundations: z.array(text).optional(),
})

const config = z.object({
  task: z.object({ name: text }).optional(),
  metadata: z.object({ tieoff: tieoffMetadata.prefault({}) }).prefault({}),
  multi_step_reward_strategy: z.enum(['mean', 'final']).default('mean'),
  artifacts: z.array(artifact).default([]),
  agent,
  verifier,
  solution: z.object({ env: variables }).prefault({}),
  environment: environment.prefault({}),
  steps: z.array(step).default([]),
})
export type HarborConfig = z.infer<typeof config>

/** The one step of a task that declares none. */
export const onlyStep = (name: string): StepTable => step.parse({ name })

/** Reads a `task.toml`. Like Harbor, it passes over keys that it does not know. */
export function readHarborConfig(path: string): HarborConfig {
  let data: unknown
  try {
    data = parse(decodeText(readFileSync(path)))
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error).trim()}`)
  }
  const { data: read, error } = config.safeParse(data)
  if (read) return read
  const lines = error.issues.map((issue) => `${path}: ${z.core.toDotPath(issue.path)}: ${issue.message}`)
  throw new InputError(lines.join('\n'))
}

/** An artifact's `exclude`, as tar reads it: it may begin after any slash, and a star crosses slashes. */
export function tarExclusion(pattern: string): RegExp {
  const source = pattern.replace(/\/+$/, '').replace(/\[(!?)([^\]\\]+)\]|[^\w/]/g, (whole, not, set) => {
    if (set) return `[${not && '^'}${set}]`
    return whole === '*' ? '.*' : whole === '?' ? '.' : `\\${whole}`
  })
  return new RegExp(`(^|/)${source}$`, 's')
}
