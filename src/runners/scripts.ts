import { posix } from 'node:path'
import picomatch from 'picomatch'
import { flatten, follow, type Launch } from './commands/follow.js'
import { launchedBy, programFiles, shells } from './commands/programs.js'
import { targetsIn } from './commands/targets.js'
import { taskSourcesOf } from './commands/task-files.js'
import type { Project, Surface } from './runner.js'
import { isUnder, joinPath } from './tree.js'

/**
 * Each script, target or file of tasks that a shell command runs, with its text. Keys are paths, or `path#name` for a part of a file.
 * Two trees give equal maps when the command runs the same scripts in both.
 */
export async function scriptsRunBy(command: string, project: Project): Promise<Map<string, string>> {
  return (await trace(command, project)).scripts
}

/** The scripts that a shell command runs, and all that it and they start. */
export async function trace(command: string, project: Project) {
  const scripts = new Map<string, string>()
  const launches: Launch[] = []
  const seen = new Set<string>()
  const pending = [{ text: command, dir: '' }]
  for (const { text, dir } of pending) {
    // Folders that hold no file count as one, or a script that says `cd x && "$PWD/run.sh"` would lead ever deeper.
    const key = `${project.files.some((file) => isUnder(dir, file)) ? dir : '?'}\0${text}`
    if (seen.has(key)) continue
    seen.add(key)
    for (const launch of flatten(await follow(text, project, dir))) {
      launches.push(launch)
      for (const script of launch.via) {
        scripts.set(`${joinPath(script.dir, 'package.json')}#${script.name}`, script.text)
        const settings = joinPath(script.dir, '.npmrc')
        const lines = (await project.read(settings))?.match(/^\s*(script-shell|node-options|ignore-scripts)\b.*/gm)
        if (lines) scripts.set(`${settings}#scripts`, lines.join('\n'))
      }
      for (const file of await programFiles(launch, project)) {
        const source = (await project.read(file)) ?? ''
        scripts.set(file, source)
        if (!isShellScript(file, source, launch)) continue
        pending.push({ text: source, dir: launch.dir })
        // Scripts often move to their own folder, or its parent, before they call others.
        if (/\bcd\b.*(dirname|\$)/.test(source))
          pending.push(...['..', '../..'].map((up) => ({ text: source, dir: joinPath(file, up) })))
      }
      const launched = launchedBy(launch)
      if (launched) pending.push({ text: launched, dir: launch.dir })
      for (const { tool, glob, dir, part, commands } of taskSourcesOf(launch, project)) {
        const isMatch = picomatch(glob, { dot: true })
        for (const file of project.files.filter((path) => isMatch(path))) {
          const source = (await project.read(file)) ?? ''
          const tasks = part ? part(source) : source
          // An empty file can still take the place of another.
          if (tasks !== '' || !part) scripts.set(`${file}#${tool}`, tasks)
          pending.push(...(commands?.(source) ?? []).map((text) => ({ text, dir })))
        }
      }
      const build = buildFiles(launch, project)
      const files = new Set(build?.files)
      for (const file of files) {
        const source = await project.read(file)
        if (!build || source === undefined) continue
        const targets = targetsIn(source, build.targets, build.tool)
        const isIncluded = !build.files.includes(file)
        scripts.set(`${file}#${build.targets.join(' ')}`, isIncluded ? source : targets.text)
        pending.push(...targets.recipes.map((recipe) => ({ text: recipe, dir: build.dir })))
        for (const included of targets.includes) files.add(joinPath(build.dir, included))
      }
    }
  }
  return { scripts, launches }
}

/** The files that these launches run themselves, without what those run in turn. */
export async function filesRunBy(launches: Launch[], project: Project): Promise<string[]> {
  const files: string[] = []
  for (const launch of flatten(launches)) {
    files.push(...(await programFiles(launch, project)), ...(buildFiles(launch, project)?.candidates ?? []))
  }
  return files
}

/** The files that define the tasks which these launches run. */
export function taskSurfaceOf(launches: Launch[], project: Project): Surface {
  const sources = flatten(launches).flatMap((launch) => taskSourcesOf(launch, project))
  return {
    tests: [],
    settings: sources.flatMap(({ glob, part }) => (part ? [] : glob)),
    mixed: sources.flatMap(({ glob, part }) =>
      part
        ? { glob, freeze: (frozen, current) => (part(frozen ?? '') === part(current ?? '') ? current : frozen) }
        : [],
    ),
  }
}

function isShellScript(file: string, source: string, { words: [program = ''] }: Launch): boolean {
  if (shells.test(posix.basename(program)) || /\.(ba|z)?sh$/.test(file)) return true
  return source.startsWith('#!') ? /^#!.*\b(ba|da|z|k)?sh\b/.test(source) : !posix.basename(file).includes('.')
}

const defaultFiles = { make: ['GNUmakefile', 'makefile', 'Makefile'], just: ['justfile', 'Justfile', '.justfile'] }

function buildFiles({ dir: from, words: [program = '', ...args] }: Launch, project: Project) {
  const tool = posix.basename(program).replace(/^gmake$/, 'make')
  if (tool !== 'make' && tool !== 'just') return undefined
  const line = ` ${args.join(' ')}`
  const folder = / (?:-C ?|--directory[ =])(\S+)/
  const file = / (?:-f ?|--(?:make|just)?file[ =])(\S+)/
  const dir = joinPath(from, folder.exec(line)?.[1] ?? '')
  const named = file.exec(line)?.[1]
  const candidates = (named ? [named] : defaultFiles[tool]).map((name) => joinPath(dir, name))
  const targets = line
    .replace(folder, '')
    .replace(file, '')
    .split(' ')
    .filter((word) => /^[^-][^=]*$/.test(word) && !/^\d+$/.test(word))
  return { tool, dir, targets, candidates, files: candidates.filter((path) => project.files.includes(path)) } as const
}
