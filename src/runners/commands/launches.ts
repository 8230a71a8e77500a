import { posix } from 'node:path'
import { quote } from 'shell-quote'
import { isOutside, isUnder, joinPath } from '../files/paths.js'
import type { ProjectFiles } from '../runner.js'
import { parsePackageJson, parseScriptCall, type ScriptCall, scriptsNamed, stringEntries } from './package-scripts.js'
import { fillVariables, inlineScript, parseShell } from './shell.js'
import { stripWrappers } from './wrappers.js'

interface Place {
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
export interface ProgramLaunch extends Place {
  /** With its wrappers, such as `npx`. */
  written: string[]
  words: string[]
  globs: string[]
  /** Set where the command can only be run whole, because of a pipe for instance: what it starts in turn. */
  inner?: ProgramLaunch[]
}

/** What a shell command starts, in order, looking through package.json scripts. */
export function resolveLaunches(command: string, project: ProjectFiles, dir: string): Promise<ProgramLaunch[]> {
  return followScript(command, [], project, inShell('sh', command, { dir, env: {}, via: [] }))
}

/** The launches, with those inside them in their place. */
export function flattenLaunches(launches: ProgramLaunch[]): ProgramLaunch[] {
  return launches.flatMap((launch) => (launch.inner ? [launch, ...flattenLaunches(launch.inner)] : [launch]))
}

function inShell(shell: string, text: string, place: Place): ProgramLaunch {
  const words = [shell, '-c', text]
  return { ...place, written: words, words, globs: [] }
}

/** `whole` is the shell that runs the script, and is what is given back if the script cannot be taken apart. */
async function followScript(
  text: string,
  args: string[],
  project: ProjectFiles,
  whole: ProgramLaunch,
): Promise<ProgramLaunch[]> {
  const { commands, globs, plain } = parseShell(text)
  const launches: ProgramLaunch[] = []
  let place: Place = whole
  let exact = plain && inlineScript(whole.words)?.isPortable
  for (const command of commands) {
    const written = [...command, ...(command === commands.at(-1) ? args : [])].map((word) =>
      fillVariables(word, place.env),
    )
    const unwrapped = stripWrappers(written[0] === 'export' ? written.slice(1) : written)
    const [program, operand = ''] = unwrapped.words
    const env = { ...place.env, ...unwrapped.env }
    if (program === undefined || written[0] === 'export') place = { ...place, env }
    else if (program === 'cd') {
      const dir = joinPath(place.dir, operand)
      if (/^$|^[/~-]|\$/.test(operand) || isOutside(dir)) exact = false
      else place = { ...place, dir }
    } else if (program !== 'set') {
      const launch = { ...place, env, written, words: unwrapped.words, globs }
      const inner = await followLaunch(launch, project)
      launches.push(...(unwrapped.exact ? inner : [{ ...launch, inner }]))
    }
  }
  if (exact && launches.length > 0) return launches
  return [{ ...whole, inner: launches }]
}

async function followLaunch(launch: ProgramLaunch, project: ProjectFiles): Promise<ProgramLaunch[]> {
  const script = inlineScript(launch.words)
  if (script) return followScript(script.text, [], project, launch)
  const call = parseScriptCall(launch.words)
  if (!call) return [launch]
  const from = joinPath(launch.dir, call.dir)
  const packages = project.files
    .filter((file) => posix.basename(file) === 'package.json')
    .map((file) => joinPath(file, '..'))
  const nearest = packages.filter((dir) => isUnder(dir, `${from}/`)).sort((a, b) => b.length - a.length)
  const inner: ProgramLaunch[] = []
  for (const dir of call.spreads ? packages : nearest.slice(0, 1)) {
    inner.push(...(await followCall(call, project, { ...launch, dir })))
  }
  if (call.spreads) return [{ ...launch, inner }]
  if (inner.length > 0) return inner
  return [call.otherwise ? { ...launch, dir: from, words: stripWrappers(call.otherwise).words } : launch]
}

async function followCall(call: ScriptCall, project: ProjectFiles, { dir, env, via }: Place): Promise<ProgramLaunch[]> {
  const scripts = stringEntries(parsePackageJson(await project.read(joinPath(dir, 'package.json')))?.scripts)
  const shell = await scriptShell(dir, project)
  const launches: ProgramLaunch[] = []
  for (const called of scriptsNamed(call, scripts)) {
    if (via.some((script) => script.dir === dir && script.name === called)) continue
    for (const name of [`pre${called}`, called, `post${called}`]) {
      const text = scripts.get(name)
      if (text === undefined || via.some((script) => script.dir === dir && script.name === name)) continue
      const place = { dir, env, via: [...via, { dir, name, text }] }
      const args = name === called ? call.args : []
      const whole = inShell(shell, [text, quote(args)].join(' ').trim(), place)
      launches.push(...(await followScript(text, args, project, whole)))
    }
  }
  return launches
}

/** The shell that runs a package's scripts. In a workspace, the settings at the top apply. */
async function scriptShell(dir: string, project: ProjectFiles): Promise<string> {
  const settings = await Promise.all([dir, ''].map((folder) => project.read(joinPath(folder, '.npmrc'))))
  return /^\s*script-shell\s*=\s*"?((?:\/\S*\/)?(?:ba|z|k)sh)"?\s*$/m.exec(settings.join('\n'))?.[1] ?? 'sh'
}
