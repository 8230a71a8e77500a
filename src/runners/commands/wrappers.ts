import { posix } from 'node:path'

interface Wrapper {
  start: RegExp
  /** Its options whose value is the next word. */
  valued?: RegExp
  /** Its options that change what the wrapped program does. */
  needed?: RegExp
}

const wrappers: Wrapper[] = [
  { start: /^(exec|time|command|nice) /, valued: /^-n$/ },
  { start: /^(env|cross-env) /, valued: /^-[uC]$/, needed: /^-./ },
  { start: /^timeout( -\S+)* \d\S* / },
  {
    start: /^(npx|bunx|pnpx|(npm|pnpm|yarn) (exec|x|dlx)) /,
    valued: /^(-p|--package)$/,
    needed: /^(-c|--call|-w|--works)/,
  },
  {
    start: /^(c8|nyc) /,
    valued:
      /^(-[rxneoi]|--(reporter|exclude|include|extension|reports?-dir|temp-dir(ectory)?|src|config|require|nycrc-path|lines|branches|functions|statements))$/,
    needed: /^(-i|--require)/,
  },
  {
    start: /^(uv|poetry|pipenv|pdm) run /,
    valued: /^(-p|--(with|with-requirements|extra|group|python|env-file|directory|project|package))$/,
    needed: /^--(with|env-file|directory|project|package|script|module)|^-m$/,
  },
]

export interface UnwrappedCommand {
  env: Record<string, string>
  words: string[]
  /** False when a wrapper did something that `env` and `words` don't. */
  exact: boolean
}

/** Finds the program behind `VAR=x`, `npx`, `cross-env`, `c8`, `uv run` and the like. */
export function stripWrappers(words: string[], env: Record<string, string> = {}, exact = true): UnwrappedCommand {
  const [first = '', ...rest] = words
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(first) ?? []
  if (name) return stripWrappers(rest, { ...env, [name]: value }, exact)

  const line = `${[posix.basename(first), ...rest].join(' ')} `
  const wrapper = wrappers.find(({ start }) => start.test(line))
  if (!wrapper || /^command -[vV] /.test(line)) return { env, words, exact }
  let at = (wrapper.start.exec(line)?.[0] ?? '').trim().split(' ').length
  let needed = false
  for (let word = words[at]; word?.startsWith('-'); word = words[at]) {
    needed ||= wrapper.needed?.test(word) ?? false
    at += wrapper.valued?.test(word) ? 2 : 1
  }
  const inner = words.slice(at)
  if (inner.length === 0 || /^(c8|nyc) (report|check-coverage) /.test(line)) return { env, words, exact }
  return stripWrappers(inner, env, exact && !needed)
}
