import { homedir } from 'node:os'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { listSetting, mapSetting, parsedSetting, readYesNo, settingSchemas, textSetting } from '../../plan/index.js'
import type { AgentDesign, Design } from './design.js'
import { parseConfig } from './parse-yaml.js'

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
