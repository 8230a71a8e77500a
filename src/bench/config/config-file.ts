import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, resolve } from 'node:path'
import { type Document, isNode, LineCounter, parseDocument } from 'yaml'
import { z } from 'zod'
import { listSetting, mapSetting, parsedSetting, readYesNo, settingSchemas, textSetting } from '../../plan/index.js'
import { codeOf, decodeText, InputError, messageOf } from '../../support/index.js'
import type { AgentDesign, Design } from './design.js'

const { timeout, silence, 'max-wait': maxWait, prices, budget } = settingSchemas
const positive = parsedSetting(
  (typed) => (/^[1-9]\d{0,5}$/.test(typed) ? Number(typed) : undefined),
  () => 'Write a whole number, 1 or more.',
)
const yesOrNo = parsedSetting(readYesNo, () => 'Write true or false.')
const paths = listSetting(textSetting('a path'))
const orName = <T extends z.ZodType>(key: string, schema: T) =>
  z.preprocess((input) => (typeof input === 'string' ? { [key]: input } : input), schema)

/** An agent's own settings, which the top of the file may give for all. */
const shared = {
  timeout: timeout.optional(),
  silence: silence.optional(),
  'max-wait': maxWait.optional(),
  prices: prices.optional(),
  'round-cost': budget.optional(),
  hosts: listSetting(textSetting('a host')).optional(),
}

const agent = mapSetting(
  {
    agent: textSetting("an agent's name").optional(),
    command: textSetting('a command').optional(),
    name: textSetting('a name').optional(),
    model: listSetting(textSetting("a model's name")).optional(),
    models: listSetting(textSetting("a model's name")).optional(),
    args: listSetting(z.string('must be text.')).optional(),
    scripted: yesOrNo.optional(),
    ...shared,
  },
  "an agent's name, or ",
).refine(
  ({ agent, command }) => (agent === undefined) !== (command === undefined),
  'needs "agent" or "command", and not both.',
)

const arm = mapSetting(
  {
    arm: textSetting('an arm').default('alone'),
    name: textSetting('a name').optional(),
    instruction: textSetting('an instruction').optional(),
    attempts: positive.optional(),
  },
  'an arm, or ',
)

const config = mapSetting({
  chains: paths.optional(),
  agents: listSetting(orName('agent', agent)).optional(),
  arms: listSetting(orName('arm', arm)).optional(),
  out: textSetting('a folder').optional(),
  attempts: positive.optional(),
  jobs: positive.optional(),
  budget: budget.optional(),
  hide: paths.optional(),
  lend: paths.optional(),
  'host-tools': yesOrNo.optional(),
  ...shared,
})

export interface ConfigFile extends Partial<Design> {
  /** For every agent that does not set its own. */
  agentDefaults: AgentDesign
}

/** Reads a benchmark's config file, in YAML or JSON. Its paths count from its own folder. */
export function readConfig(path: string): ConfigFile {
  const given = parseConfig(path, config)
  const folder = dirname(path)
  const resolvePath = (typed: string) => resolve(folder, typed.replace(/^~(?=\/|$)/, homedir()))
  return {
    paths: given.chains?.map(resolvePath),
    agents: given.agents?.map((each) => {
      const { agent, command, name, model = [], models = [], args, scripted } = each
      return { agent, command, folder, name, models: [...model, ...models], args, scripted, ...sharedSettings(each) }
    }),
    arms: given.arms,
    out: given.out && resolvePath(given.out),
    attempts: given.attempts,
    jobs: given.jobs,
    budget: given.budget,
    hide: given.hide?.map(resolvePath),
    lend: given.lend?.map(resolvePath),
    hostTools: given['host-tools'],
    agentDefaults: sharedSettings(given),
  }
}

function sharedSettings(given: z.infer<z.ZodObject<typeof shared>>): AgentDesign {
  const { timeout: timeoutMs, silence: silenceMs, prices, hosts } = given
  return { timeoutMs, silenceMs, maxWaitMs: given['max-wait'], prices, roundCost: given['round-cost'], hosts }
}

/** Reads YAML or JSON by a schema, which gets every scalar as text. Each fault is given with its line. */
function parseConfig<T>(path: string, schema: z.ZodType<T>): T {
  const lineCounter = new LineCounter()
  // Every value stays text until its setting reads it, so that a model named 4.10 keeps its zero.
  const document = parseDocument(readConfigText(path), {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  })
  const fault = (offset: number, message: string) => `${path}:${lineCounter.linePos(offset).line}: ${message}`
  const [broken] = document.errors
  if (broken) throw new InputError(fault(broken.pos[0], `This is not valid YAML. ${broken.message}.`))
  const result = schema.safeParse(toPlainValues(document, path))
  if (result.success) return result.data
  const faults = result.error.issues.map((issue) => {
    const key = issue.path.findLast((part) => typeof part === 'string')
    const at = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0] ?? ''] : issue.path
    return fault(offsetOf(document, at), `${key ? `"${key}"` : 'The config'} ${issue.message}`)
  })
  throw new InputError(faults.join('\n'))
}

function toPlainValues(document: Document, path: string): unknown {
  try {
    // An alias may lead to a value that holds it.
    return JSON.parse(JSON.stringify(document.toJS() || {}))
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}. Put a value that starts with * in quotes.`)
  }
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = document.getIn(path, true)
  if (isNode(node) && node.range) return node.range[0]
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0
}

function readConfigText(path: string): string {
  try {
    return decodeText(readFileSync(path))
  } catch (error) {
    throw new InputError(
      codeOf(error) === 'ENOENT' ? `There is no config at ${path}.` : `Cannot read ${path}: ${messageOf(error)}`,
    )
  }
}
