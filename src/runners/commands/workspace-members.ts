import { posix } from 'node:path'
import picomatch from 'picomatch'
import { parsePackageJson, readPackageScripts } from '../files/package-json.js'
import { joinPath, relativeTo } from '../files/paths.js'
import { isTable, valueAt } from '../files/toml.js'
import type { ProjectFiles } from '../runner.js'
import { findNeededSiblings, findWorkspace } from '../workspaces.js'
import type { ScriptCall } from './package-scripts.js'

/** A package in which a workspace's command runs its script. */
export interface Member {
  dir: string
  /** Commands that build what the script depends on, to be given at the top. */
  prerequisites: string[][]
  /** What Nx runs in a project that has no script for the target. */
  inferred?: string[]
}

/** These choose packages by their dependencies, their tags or git's history. */
const computedFilter = /\.\.\.|[[^]|^tag:/

/** The packages that a command such as `pnpm -r test` or `turbo run test` runs in, if the files say exactly. */
export async function findMembers(call: ScriptCall, top: string, project: ProjectFiles): Promise<Member[] | undefined> {
  if (call.filters.some((filter) => computedFilter.test(filter))) return undefined
  const names = await findPackageNames(call.program, top, project)
  const members: Member[] = []
  for (const [dir, name] of names) {
    if (!isChosen(call.filters, name, relativeTo(top, dir))) continue
    const scripts = await readPackageScripts(project, dir)
    const isScripted = call.names.some((each) => scripts.has(each))
    const inferred = call.program === 'nx' && !isScripted ? await inferNxCommand(call, dir, project) : undefined
    if (isScripted || inferred)
      members.push({ dir, inferred, prerequisites: await findPrerequisites(call, { top, dir, names }, project) })
  }
  return members
}

/** By their folders. */
async function findPackageNames(program: string, top: string, project: ProjectFiles): Promise<Map<string, string>> {
  const names = new Map<string, string>()
  for (const file of project.files.filter((path) => /\/(package|project)\.json$/.test(path)).sort()) {
    const dir = posix.dirname(file)
    const isMember = file.endsWith('/project.json')
      ? program === 'nx'
      : (await findWorkspace(project, dir, ['package.json']))?.dir === top
    if (isMember) names.set(dir, String(parsePackageJson(await project.read(file))?.name ?? posix.basename(dir)))
  }
  return names
}

function isChosen(filters: string[], name: string, dir: string): boolean {
  const matches = (filter: string) => {
    const glob = joinPath(filter.replace(/^!/, '').replace(/^\{([^,]*)\}$/, '$1')) || '.'
    return [name, name.replace(/^@.*\//, ''), dir, posix.dirname(dir)].some((each) => picomatch.isMatch(each, glob))
  }
  const wanted = filters.filter((filter) => !filter.startsWith('!'))
  const excluded = filters.filter((filter) => filter.startsWith('!'))
  return (wanted.length === 0 || wanted.some(matches)) && !excluded.some(matches)
}

async function inferNxCommand({ names }: ScriptCall, dir: string, project: ProjectFiles) {
  const configOf = (tool: string) => project.files.find((file) => file.startsWith(joinPath(dir, `${tool}.config.`)))
  const vite = (await project.read(configOf('vite') ?? '')) ?? ''
  if (names.join() === 'test' && configOf('jest')) return ['jest']
  if (names.join() === 'test' && (configOf('vitest') || /\btest\s*:/.test(vite))) return ['vitest', 'run']
  const targets = parsePackageJson(await project.read(joinPath(dir, 'project.json')))?.targets
  // No runner is known by this command, so the workspace's command stays whole.
  return names.some((name) => valueAt(targets, [name])) ? ['nx', ...names] : undefined
}

/** Turborepo and Nx first run the tasks that a task depends on: `^build` in the packages that it needs, `build` in its own. */
async function findPrerequisites(
  { program, names: tasks }: ScriptCall,
  { top, dir, names }: { top: string; dir: string; names: Map<string, string> },
  project: ProjectFiles,
): Promise<string[][]> {
  if (program !== 'turbo' && program !== 'nx') return []
  const texts = await Promise.all([dir, top].map((folder) => project.read(joinPath(folder, `${program}.json`))))
  const dependsOn = (task: string) =>
    texts
      .map((text) => parsePackageJson(text?.replace(/^\s*\/\/.*/gm, '')))
      .map((config) => config?.tasks ?? config?.pipeline ?? config?.targetDefaults)
      .flatMap((table) => [`${names.get(dir)}#${task}`, task].map((key) => valueAt(table, [key, 'dependsOn'])))
      .find(Array.isArray) ?? []
  const commands: string[][] = []
  for (const needed of tasks
    .flatMap(dependsOn)
    .filter((each) => !isTable(each))
    .map(String)) {
    const task = needed.replace(/^\^/, '')
    if (tasks.includes(task)) continue
    if (task.includes('#')) commands.push([program, 'run', task])
    const chosen: string[] = []
    for (const folder of task === needed ? [dir] : await findNeededSiblings(project, dir, [...names.keys()])) {
      if (program === 'nx' || (await readPackageScripts(project, folder)).has(task))
        chosen.push(names.get(folder) ?? '')
    }
    if (chosen.length === 0) continue
    if (program === 'nx') commands.push(['nx', 'run-many', `--target=${task}`, `--projects=${chosen.join(',')}`])
    else commands.push(['turbo', 'run', task, ...chosen.map((name) => `--filter=${name}`)])
  }
  return commands
}
