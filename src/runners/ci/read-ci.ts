import { posix } from 'node:path'
import { type ProgramLaunch, resolveLaunches } from '../commands/launches.js'
import { taskLines } from '../commands/program-files.js'
import { isOutside, joinPath } from '../files/paths.js'
import type { CiCommand, ProjectFiles } from '../runner.js'
import { readGithubJobs, readGitlabJobs, type WrittenJob } from './workflows.js'

export interface CiJob {
  /** The containers that run beside it, and the actions that it uses. */
  images: string[]
  commands: CiCommand[]
  /** Whether its file speaks of SQLite, as one does that tries several databases. */
  mentionsSqlite: boolean
}

/** Stands for a `${{ }}` expression, which no shell can parse. */
const expression = '$CI_EXPRESSION'
/** Lines that matter only on CI's machine, and that would keep their script from being taken apart. */
const ciOnlyLine = /^\s*((source|\.) \S*activate|echo .*)\s*$/gm
const rewritesFiles = /^(--(fix|write|in-place|auto-?correct|update)(-\w+)?|--fix=true)$/
const mostDepth = 4

/** The jobs of the project's workflows, each as the programs that it starts. */
export async function readCiJobs(project: ProjectFiles): Promise<CiJob[]> {
  const jobs: CiJob[] = []
  for (const file of project.files.filter((path) => /^(\.github\/workflows\/[^/]+|\.gitlab-ci)\.ya?ml$/.test(path))) {
    const text = await project.read(file)
    for (const job of file.startsWith('.github') ? readGithubJobs(text) : readGitlabJobs(text)) {
      const commands = await commandsOfJob(project, job)
      jobs.push({ images: job.images, commands, mentionsSqlite: /sqlite/i.test(text ?? '') })
    }
  }
  return jobs
}

/** What CI runs, and after that what the Makefile offers. */
export async function listCiCommands(project: ProjectFiles, jobs: CiJob[]): Promise<CiCommand[]> {
  const offered = await expandMake(project, { words: ['make'], dir: '', env: {}, isPlain: true, isInScript: false }, 0)
  return [...jobs.flatMap(({ commands }) => commands), ...offered]
}

async function commandsOfJob(project: ProjectFiles, { steps }: WrittenJob): Promise<CiCommand[]> {
  const commands: CiCommand[] = []
  for (const step of steps) {
    const script = step.script.replace(/\$\{\{.*?\}\}/gs, () => expression)
    const dir = joinPath(step.dir)
    if (script === '' || dir.includes('$') || isOutside(dir)) continue
    const from = { words: [], dir, env: step.env, isPlain: !step.isConditional, isInScript: false }
    commands.push(...(await expandScript(project, script, from, 0)))
  }
  return commands
}

async function expandScript(project: ProjectFiles, script: string, from: CiCommand, depth: number) {
  const commands: CiCommand[] = []
  const visit = async (launch: ProgramLaunch, isPlain: boolean): Promise<void> => {
    for (const inner of launch.inner ?? []) await visit(inner, false)
    if (launch.inner) return
    const { words, dir } = launch
    const isFit = launch.globs.length === 0 && !words.some((word) => word.includes('$') || rewritesFiles.test(word))
    const isInScript = launch.via.length > 0 || /^(npx|bunx|pnpm|yarn|npm|bun)$/.test(launch.written[0] ?? '')
    const command = { words, dir, env: { ...from.env, ...launch.env }, isPlain: isPlain && isFit, isInScript }
    commands.push(command, ...(depth < mostDepth ? await expandCall(project, { ...command, isPlain }, depth + 1) : []))
  }
  for (const launch of await resolveLaunches(script.replace(ciOnlyLine, ''), project, from.dir))
    await visit(launch, from.isPlain)
  return commands
}

/** What a call of one of the project's shell scripts or Makefile targets starts. */
async function expandCall(project: ProjectFiles, command: CiCommand, depth: number): Promise<CiCommand[]> {
  const [program = '', operand = ''] = command.words
  if (program === 'make') return operand ? expandMake(project, command, depth) : []
  const path = joinPath(command.dir, /^(ba)?sh$/.test(posix.basename(program)) ? operand : program)
  const text = project.files.includes(path) ? await project.read(path) : undefined
  const isShell = text !== undefined && (path.endsWith('.sh') || /^#!.*\b(ba)?sh\b/.test(text))
  return isShell ? expandScript(project, text, command, depth) : []
}

async function expandMake(project: ProjectFiles, command: CiCommand, depth: number): Promise<CiCommand[]> {
  const [, option, folder = ''] = command.words
  const dir = option === '-C' ? joinPath(command.dir, folder) : command.dir
  const path = joinPath(dir, 'Makefile')
  const text = project.files.includes(path) ? ((await project.read(path)) ?? '') : ''
  const recipes = taskLines(text.replace(/\\\r?\n/g, ' '), command.words.slice(1)).filter((line) => line[0] === '\t')
  const commands: CiCommand[] = []
  for (const line of recipes) {
    // A target that calls make is among the recipes already.
    commands.push(...(await expandScript(project, line.replace(/^[\s@+-]+/, ''), { ...command, dir }, depth + 3)))
  }
  return commands
}
