import { posix } from 'node:path'
import picomatch from 'picomatch'
import { parseTaskCall } from './task-calls.js'

export interface ScriptCall {
  program: string
  /** Names of scripts, or patterns as `npm-run-all` takes them. */
  names: string[]
  args: string[]
  dir: string
  /** Whether it runs in other packages of a workspace. */
  spreads: boolean
  /** The names or folders of those packages, as globs. One that starts with `!` excludes. */
  filters: string[]
  /** For `yarn jest`: what runs if no script has that name. */
  otherwise?: string[]
}

const folderOption = /^(--prefix|--cwd|--dir|-C)$/
const packageOption = /^(--workspace|--filter|-F|--include)$/
const spreadOption = /^(--workspaces|-ws|--recursive|-r)$/

/** Reads a command that runs package.json scripts. */
export function parseScriptCall([first = '', ...rest]: string[]): ScriptCall | undefined {
  const program = posix.basename(first)
  const call: ScriptCall = { program, names: [], args: [], dir: '', spreads: false, filters: [] }
  const operands = rest.filter((word) => !word.startsWith('-'))
  if (/^(run-[sp]|npm-run-all2?)$/.test(program)) return { ...call, names: operands }
  const tasks = /^(turbo|lerna|nx)$/.test(program) && parseTaskCall(program, rest)
  if (tasks) return { ...call, ...tasks, spreads: true }
  if (program === 'node' && rest[0] === '--run') return { ...call, names: rest.slice(1, 2), args: rest.slice(3) }
  if (!/^(npm|pnpm|yarn|bun)$/.test(program)) return undefined

  let explicit = false
  while (rest.length > 0) {
    // Only npm takes options of its own after the script's name.
    if (call.names.length > 0 && (program !== 'npm' || rest[0] === '--')) break
    const word = rest.shift() ?? ''
    const [option = '', value] = word.split(/=(.*)/s)
    if (folderOption.test(option)) call.dir = value ?? rest.shift() ?? ''
    else if (packageOption.test(option) || word === 'workspace' || (program === 'npm' && option === '-w')) {
      call.spreads = true
      call.filters.push(value ?? rest.shift() ?? '')
    } else if (option === '--exclude') call.filters.push(`!${value ?? rest.shift()}`)
    else if (spreadOption.test(option) || /^(workspaces|foreach)$/.test(word)) call.spreads = true
    else if (word.startsWith('-')) continue
    else if (call.names.length > 0) call.args.push(word)
    else if (!explicit && /^run(-script)?$/.test(word)) explicit = true
    else call.names.push(!explicit && /^(t|tst)$/.test(word) ? 'test' : word)
  }
  const [name] = call.names
  if (name === undefined) return undefined
  if (!explicit && program === 'npm' && !/^(test|start|stop|restart)$/.test(name)) return undefined
  if (!explicit && /^(install|add|build|test)$/.test(name) && program === 'bun' && !call.spreads) return undefined
  if (!explicit && /^(install|i|add|remove|audit)$/.test(name)) return undefined
  call.args.push(...(rest[0] === '--' ? rest.slice(1) : rest))
  if (program === 'npm') return call
  return { ...call, otherwise: [...(name.includes('.') ? [program] : []), name, ...call.args] }
}

/** The scripts that a call names, in order. */
export function scriptsNamed({ names }: ScriptCall, scripts: Map<string, string>): string[] {
  const asPath = (name: string) => name.replaceAll(':', '/')
  return names.flatMap((name) =>
    [...scripts.keys()].filter(
      (key) => key === name || (name.includes('*') && picomatch.isMatch(asPath(key), asPath(name))),
    ),
  )
}
