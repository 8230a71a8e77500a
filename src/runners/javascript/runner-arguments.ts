import { posix } from 'node:path'

interface RunnerOption {
  /** In its long form with hyphens, however it was spelt. */
  name: string
  values: string[]
  words: string[]
}

export interface OptionGrammar {
  /** Options whose value may be the next word. */
  valued: RegExp
  /** Options that take every following word. */
  lists?: RegExp
}

export const nodeGrammar: OptionGrammar = {
  valued:
    /^(-r|-C|--(require|import|loader|experimental-loader|conditions|env-file(-if-exists)?|disable-warning|experimental-(config-file|default-type|test-isolation)|unhandled-rejections|allow-fs-\w+|tsconfig|watch-path|test-(reporter(-destination)?|(name|skip)-pattern|concurrency|timeout|shard|isolation|global-setup|rerun-failures|coverage-\w+)))$/,
}

const nodePrefix = '--node-option='

/** Splits a runner's arguments into options and operands, and sets apart those meant for Node itself. */
export function parseArguments(all: string[], { valued, lists }: OptionGrammar) {
  const node = all.filter((word) => word.startsWith(nodePrefix)).map((word) => word.slice(nodePrefix.length))
  const rest = all.filter((word) => !word.startsWith(nodePrefix) && word !== '--')
  const options: RunnerOption[] = []
  const operands: string[] = []
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (!word.startsWith('-')) {
      operands.push(word)
      continue
    }
    const [spelt = '', value] = word.split(/=(.*)/s)
    const name = spelt.replace(/(?<=[a-z])[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)
    const takes = (next = '-', taken: number) =>
      !next.startsWith('-') &&
      (lists?.test(name) || (taken === 0 && value === undefined && (valued.test(name) || /^(true|false)$/.test(next))))
    const following: string[] = []
    while (takes(rest[0], following.length)) following.push(rest.shift() ?? '')
    options.push({ name, values: value === undefined ? following : [value, ...following], words: [word, ...following] })
  }
  const named = (pattern: RegExp) => options.filter(({ name }) => pattern.test(name))
  return {
    operands,
    node,
    hasOption: (pattern: RegExp) => named(pattern).length > 0,
    optionValues: (pattern: RegExp) => named(pattern).flatMap(({ values }) => values),
    optionsLike: (pattern: RegExp) => named(pattern).flatMap(({ words }) => words),
    optionsUnlike: (...patterns: RegExp[]) =>
      options.filter(({ name }) => !patterns.some((pattern) => pattern.test(name))).flatMap(({ words }) => words),
  }
}

/** What Node's own options are given, such as the file of `--require`. */
export function nodeOptionValues(node: string[]): string[] {
  return parseArguments(node, nodeGrammar).optionValues(/^-/)
}

/** The arguments, if the words start this package's program: by name, by path, or through `node` with options. */
export function argumentsFor(name: string, words: string[]): string[] | undefined {
  const isProgram = (word: string) =>
    new RegExp(`^(${name}(@.*)?|(.*/)?node_modules/(\\.bin|${name}(-cli)?(/bin)?)/${name}(\\.m?js)?)$`).test(
      word.replace(/_mocha$/, 'mocha'),
    )
  const at = words.findIndex(isProgram)
  const [first = '', ...options] = words.slice(0, at)
  if (at === 0) return words.slice(1)
  if (at < 0 || !/^(node|npx)$/.test(posix.basename(first)) || parseArguments(options, nodeGrammar).operands.length > 0)
    return undefined
  return [...(first === 'npx' ? [] : options.map((option) => nodePrefix + option)), ...words.slice(at + 1)]
}
