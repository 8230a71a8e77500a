import { z } from 'zod'
import { parseDuration } from '../../support/index.js'
import { normaliseTyped, readYesNo } from '../markdown/typed-text.js'
import { didYouMean, nearestName } from '../nearest.js'

/** Curly quotes around a whole value are an editor's version of YAML's quotes. */
const unquote = (value: string) => value.trim().replace(/^“([^“”]*)”$|^‘([^‘’]*)’$/, '$1$2')

export function textSetting(what: string) {
  const error = ({ input }: { input?: unknown }) => {
    if (input === undefined) return `is missing. Give ${what}.`
    return `must be ${what}, not ${JSON.stringify(input)}. If that is meant as text, put it in quotes.`
  }
  return z
    .string({ error })
    .transform(unquote)
    .refine((value) => value !== '', `is empty. Give ${what}, or remove it.`)
}

/** A value that `read` makes from the text as typed. `fix` says what to write instead. */
export function parsedSetting<T>(read: (typed: string) => T | undefined, fix: (typed: string) => string) {
  return z.unknown().transform((input, context) => {
    const typed = typeof input === 'string' ? normaliseTyped(unquote(input)) : undefined
    const value = typed === undefined ? undefined : read(typed)
    if (value !== undefined) return value
    const shown = input === null ? 'empty' : JSON.stringify(input)
    context.addIssue({ code: 'custom', message: `cannot be ${shown}. ${fix(typed ?? '')}` })
    return z.NEVER
  })
}

export function listSetting<T extends z.ZodType>(item: T) {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item))
}

export function mapSetting<T extends z.ZodRawShape>(shape: T, other = '') {
  const names = Object.keys(shape)
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return `must be ${other}a map with the keys ${names.join(', ')}.`
      const faults = issue.keys.map((key) => `has the unknown key "${key}".${didYouMean(nearestName(key, names))}`)
      return `${faults.join(' It ')} Its keys are ${names.join(', ')}.`
    },
  })
}

const command = textSetting('a command')

/** Braces keep one command's `;` or `||` from hiding the failure of the one before. */
const script = listSetting(command).transform((commands) => {
  const grouped = commands.map((one) => (commands.length > 1 && /[;\n#]|\|\||&$/.test(one) ? `{ ${one}\n}` : one))
  return grouped.join(' && ') || undefined
})

const duration = parsedSetting(parseDuration, (typed) =>
  /^[1-9]\d*$/.test(typed)
    ? `Add a unit, such as ${typed}s or ${typed}m.`
    : 'Write a duration such as 90s, 30m or 1h30m.',
)

function readBudget(typed: string): number | undefined {
  const amount = Number(/^(?:(?:US)?\$|USD)? ?(\d+(?:\.\d+)?|\.\d+) ?(?:\$|USD)?$/i.exec(typed)?.[1])
  return amount > 0 && Number.isFinite(amount) ? amount : undefined
}

const price = parsedSetting(
  (typed) => (/^\$?0$/.test(typed) ? 0 : readBudget(typed)),
  () => 'Write US dollars for a million tokens, such as 3 or $0.25.',
)

/** A map, for which a bare command may stand. That is read as its `key`. */
function commandOrMap<T extends z.ZodRawShape>(key: keyof T, shape: T, other: string) {
  return z.preprocess((input) => (typeof input === 'string' ? { [key]: input } : input), mapSetting(shape, other))
}

const suiteFields = {
  dir: textSetting('a folder').default(''),
  command: command.optional(),
  report: textSetting('a path or glob').optional(),
}
const suiteEntry = commandOrMap('command', suiteFields, 'a command, none, or ')

const numberAsText = (input: unknown) => (typeof input === 'number' ? String(input) : input)
const serviceFields = {
  start: script.pipe(command),
  ready: z.preprocess(numberAsText, textSetting('a command or address')).optional(),
  reset: script.optional(),
}
const service = commandOrMap('start', serviceFields, 'a command, or ')

const variables = z.record(
  z.string().regex(/^[^\s=]+$/),
  z.preprocess((value) => value ?? '', z.string('must be one value. If it is text, put it in quotes.')),
  {
    error: ({ code }) =>
      code === 'invalid_key'
        ? "is not a variable's name. Write NAME: value."
        : 'must be a map, with a line NAME: value for each variable.',
  },
)

const budget = parsedSetting(readBudget, () => 'Write an amount of US dollars above zero, such as 5 or $2.50.')

const prices = mapSetting({
  input: price,
  output: price,
  'cache-read': price.optional(),
  'cache-write': price.optional(),
}).transform(({ input, output, 'cache-read': cacheRead = input, 'cache-write': cacheWrite = input }) => ({
  input,
  output,
  cacheRead,
  cacheWrite,
}))

const qa = mapSetting({
  /** The service that is the app, where its name does not tell. */
  service: textSetting("a service's name").optional(),
  /** Where to enter it. Default: `/`. */
  path: textSetting('a path such as /admin').optional(),
  models: listSetting(
    textSetting('provider/model').refine((name) => /^[^/]+\/./.test(name), 'must be written provider/model.'),
  ).optional(),
  /** In place of `models`: a coding agent or any command as the tester, and its model. */
  agent: textSetting("an agent's name").optional(),
  'agent-cmd': textSetting('a command').optional(),
  model: textSetting("a model's name").optional(),
  /** Who to log in as. The password comes from `TIEOFF_QA_PASSWORD`. */
  user: textSetting("a user's name").optional(),
  devices: listSetting(z.enum(['desktop', 'tablet', 'phone'], 'must be desktop, tablet or phone.'))
    .refine((names) => names.length > 0, 'is an empty list. Remove it.')
    .optional(),
  /** Other origins that pages may reach. */
  origins: listSetting(
    textSetting('an origin').refine((origin) => /^https?:\/\/./.test(origin), 'must start with http:// or https://.'),
  ).optional(),
  timeout: duration.optional(),
  budget: budget.optional(),
  prices: prices.optional(),
}).transform(({ timeout, 'agent-cmd': agentCmd, ...rest }) => ({ ...rest, agentCmd, timeoutMs: timeout }))
/** How `qa:` checks are run. The timeout and the budget are those of one grading. */
export type QaSettings = Partial<z.output<typeof qa>>

const examiner = z.preprocess(
  (input) => (typeof input === 'string' ? { [/[\s/]/.test(unquote(input)) ? 'command' : 'agent']: input } : input),
  mapSetting(
    {
      agent: textSetting("an agent's name").optional(),
      command: command.optional(),
      model: textSetting("a model's name").optional(),
    },
    "an agent's name, a command, or ",
  ).refine(
    (given) => (given.agent === undefined) !== (given.command === undefined),
    'needs either "agent" or "command". Give one of them.',
  ),
)

const instruction = z.string({
  error: ({ input }) =>
    `must be text, not ${JSON.stringify(input)}. Put it in quotes, or in a block under "instructions: |".`,
})
const instructions = listSetting(instruction).transform(
  (texts) =>
    texts
      .map((text) => text.trim())
      .filter(Boolean)
      .join('\n\n') || undefined,
)

/** Each message follows the setting's name. */
export const settingSchemas = {
  agent: textSetting("an agent's name"),
  model: textSetting("a model's name"),
  examiner,
  instructions,
  'keep-going': parsedSetting(readYesNo, () => 'Write true or false.'),
  repairs: parsedSetting(
    (typed) => (/^\d{1,9}$/.test(typed) ? Number(typed) : undefined),
    () => 'Write a whole number, 0 or more.',
  ),
  timeout: duration,
  budget,
  prices,
  silence: duration,
  'max-wait': duration,
  'on-finish': command,
  'check-timeout': duration,
  image: textSetting("an image's name or a Dockerfile's path"),
  setup: script,
  build: script,
  copy: listSetting(textSetting('a path or glob')),
  env: variables,
  suite: listSetting(suiteEntry).refine((entries) => entries.length > 0, 'is an empty list. Write none, or remove it.'),
  always: listSetting(command),
  services: z.record(z.string(), service, 'must be a map from a name to its start, ready and reset.'),
  network: parsedSetting(readYesNo, () => 'Write true or false.'),
  audit: parsedSetting(readYesNo, () => 'Write true or false.'),
  qa,
  allow: listSetting(textSetting('a name or path')),
  checks: textSetting('a folder'),
}

export type SettingName = keyof typeof settingSchemas
export const settingNames: string[] = Object.keys(settingSchemas)
