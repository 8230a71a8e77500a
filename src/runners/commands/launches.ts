import { posix } from 'node:path'
import { quote } from 'shell-quote'
import { fillVariables, parseInlineScript, parseShell, withoutComparedCommands } from '../../support/index.js'
import { readPackageScripts } from '../files/package-json.js'
import { isOutside, isUnder, joinPath } from '../files/paths.js'
import { parseComposerCall, scriptAsShell } from '../php/composer.js'
import type { ProjectFiles } from '../runner.js'
import { parseScriptCall, type ScriptCall, scriptsNamed } from './package-scripts.js'
import { findMembers } from './workspace-members.js'
import { stripWrappers } from './wrappers.js'

interface ShellState {
  dir: string
  env: Record<string, string>
  /** The package scripts that led here, outermost first. */
  via: PackageScript[]
}

interface PackageScript {
  dir: string
  name: string
  text: string
}

/** One program that a shell command starts. */
export interface ProgramLaunch extends ShellState {
  /** With its wrappers, such as `npx`. */
  written: string[]
  words: string[]
  globs: string[]
  /** Set where the command can only be run whole, because of a pipe for instance: what it starts in turn. */
  inner?: ProgramLaunch[]
  /** Set for a command that runs a script in the packages of a workspace: all that it does for each. */
  members?: ProgramLaunch[][]
}

interface Resolving {
  project: ProjectFiles
  skipsCompared: boolean
}

/** What a shell command starts, in order, looking through package.json scripts. See `withoutComparedCommands` for the option. */
export function resolveLaunches(
  command: string,
  project: ProjectFiles,
  dir: string,
  { skipsCompared = false } = {},
): Promise<ProgramLaunch[]> {
  return resolveScript(command, [], shellLaunch('sh', command, { dir, env: {}, via: [] }), { project, skipsCompared })
}

/** The launches, each followed by those inside it. */
export function flattenLaunches(launches: ProgramLaunch[]): ProgramLaunch[] {
  return launches.flatMap((launch) => (launch.inner ? [launch, ...flattenLaunches(launch.inner)] : [launch]))
}

/** The names of the package scripts that lead to these launches. */
export function scriptNames(launches: ProgramLaunch[]): string[] {
  return flattenLaunches(launches).flatMap(({ via }) => via.map(({ name }) => name))
}

function shellLaunch(shell: string, text: string, state: ShellState): ProgramLaunch {
  const words = [shell, '-c', text]
  return { ...state, written: words, words, globs: [] }
}

/** `shell` runs the script, and is what is given back if the script cannot be taken apart. */
async function resolveScript(
  text: string,
  args: string[],
  shell: ProgramLaunch,
  resolving: Resolving,
): Promise<ProgramLaunch[]> {
  const commands = parseShell(resolving.skipsCompared ? withoutComparedCommands(text) : text)
  const launches: ProgramLaunch[] = []
  const states = new Map<object, ShellState>()
  let isSeparable = parseInlineScript(shell.words)?.isSeparable
  for (const command of commands) {
    const shells = [shell, ...command.subshells]
    const state = shells.map((each) => states.get(each)).findLast(Boolean) ?? shell
    const change = (changes: Partial<ShellState>) => states.set(shells.at(-1) ?? shell, { ...state, ...changes })
    const typed = command === commands.at(-1) ? [...command.words, ...args] : command.words
    const written = typed.map((word) => fillVariables(word, state.env))
    const unwrapped = stripWrappers(written[0] === 'export' ? written.slice(1) : written)
    const [program, operand = ''] = unwrapped.words
    const env = { ...state.env, ...unwrapped.env }
    if (program === undefined || written[0] === 'export') change({ env })
    else if (program === 'cd') {
      const dir = joinPath(state.dir, operand)
      if (/^$|^[/~-]|\$/.test(operand) || isOutside(dir)) isSeparable = false
      else change({ dir })
    } else if (program !== 'set') {
      const launch = { ...state, env, written, words: unwrapped.words, globs: command.globs }
      const inner = await resolveLaunch(launch, resolving)
      launches.push(...(unwrapped.exact ? inner : [{ ...launch, inner }]))
    }
  }
  return isSeparable && launches.length > 0 ? launches : [{ ...shell, inner: launches }]
}

async function resolveLaunch(launch: ProgramLaunch, resolving: Resolving): Promise<ProgramLaunch[]> {
  const script = parseInlineScript(launch.words)
  if (script) return resolveScript(script.text, [], launch, resolving)
  const call = parseScriptCall(launch.words)
  if (!call) return resolveComposerCall(launch, resolving)
  const from = joinPath(launch.dir, call.dir)
  const packages = resolving.project.files
    .filter((file) => posix.basename(file) === 'package.json')
    .map((file) => joinPath(file, '..'))
  const nearest = packages.filter((dir) => isUnder(dir, `${from}/`)).sort((a, b) => b.length - a.length)
  const inner: ProgramLaunch[] = []
  for (const dir of call.spreads ? packages : nearest.slice(0, 1)) {
    inner.push(...(await resolveCall(call, { ...launch, dir }, resolving)))
  }
  if (call.spreads) return [{ ...launch, inner, members: await resolveMembers(call, launch, resolving) }]
  if (inner.length > 0) return inner
  if (!call.otherwise) return [launch]
  const program = { ...launch, dir: from, words: stripWrappers(call.otherwise).words }
  // As in `pnpm turbo run test`.
  return parseScriptCall(program.words)?.spreads ? resolveLaunch(program, resolving) : [program]
}

async function resolveMembers(call: ScriptCall, launch: ProgramLaunch, resolving: Resolving) {
  const members = await findMembers(call, joinPath(launch.dir, call.dir), resolving.project)
  const plain = (words: string[], dir: string): ProgramLaunch => ({ ...launch, dir, written: words, words, globs: [] })
  const launches: ProgramLaunch[][] = []
  for (const { dir, prerequisites, inferred } of members ?? []) {
    const own = inferred ? [plain(inferred, dir)] : await resolveCall(call, { ...launch, dir }, resolving)
    launches.push([...prerequisites.map((words) => plain(words, launch.dir)), ...own])
  }
  return members && launches
}

async function resolveComposerCall(launch: ProgramLaunch, resolving: Resolving): Promise<ProgramLaunch[]> {
  const { dir, env, via, words } = launch
  const call = parseComposerCall(words)
  if (!call || via.some((script) => script.dir === dir && script.name === `composer ${call.name}`)) return [launch]
  const text = scriptAsShell(await resolving.project.read(joinPath(dir, 'composer.json')), call.name)
  if (text === undefined) return [launch]
  // Composer puts the project's own programs first.
  const PATH = `\${PWD}/vendor/bin:${env.PATH ?? `\${PATH}`}`
  const inScript = { dir, env: { ...env, PATH }, via: [...via, { dir, name: `composer ${call.name}`, text }] }
  const whole = shellLaunch('sh', [text, quote(call.args)].join(' ').trim(), inScript)
  return resolveScript(text, call.args, whole, resolving)
}

async function resolveCall(call: ScriptCall, state: ShellState, resolving: Resolving): Promise<ProgramLaunch[]> {
  const { dir, env, via } = state
  const scripts = await readPackageScripts(resolving.project, dir)
  const shell = await findScriptShell(dir, resolving.project)
  const isRunning = (name: string) => via.some((script) => script.dir === dir && script.name === name)
  const launches: ProgramLaunch[] = []
  for (const called of scriptsNamed(call, scripts).filter((name) => !isRunning(name))) {
    for (const name of [`pre${called}`, called, `post${called}`]) {
      const text = scripts.get(name)
      if (text === undefined || isRunning(name)) continue
      const inScript = { dir, env, via: [...via, { dir, name, text }] }
      const args = name === called ? call.args : []
      const whole = shellLaunch(shell, [text, quote(args)].join(' ').trim(), inScript)
      launches.push(...(await resolveScript(text, args, whole, resolving)))
    }
  }
  return launches
}

/** The shell that runs a package's scripts. In a workspace, the settings at the top apply. */
async function findScriptShell(dir: string, project: ProjectFiles): Promise<string> {
  const settings = await Promise.all([dir, ''].map((folder) => project.read(joinPath(folder, '.npmrc'))))
  return /^\s*script-shell\s*=\s*"?((?:\/\S*\/)?(?:ba|z|k)sh)"?\s*$/m.exec(settings.join('\n'))?.[1] ?? 'sh'
}
