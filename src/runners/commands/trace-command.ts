import { posix } from 'node:path'
import { parentsOf, withoutComparedCommands } from '../../support/index.js'
import { isUnder, joinPath } from '../files/paths.js'
import type { ProjectFiles } from '../runner.js'
import { flattenLaunches, type ProgramLaunch, resolveLaunches } from './launches.js'
import { commandsIn, findProgramFiles, launchedBy, shells, taskFilesOf, taskLines } from './program-files.js'

export interface CommandTrace {
  /** The project's files that are run as programs, or that define the tasks which are run. */
  files: Set<string>
  /** Every program that is started, by the command or by those files. */
  launches: ProgramLaunch[]
  /** The command, and each piece of shell that it leads to. */
  texts: string[]
}

/**
 * Follows a shell command through package scripts, shell scripts and task files. `skipsCompared` leaves out the programs
 * whose output is only compared with something.
 */
export async function traceCommand(
  command: string,
  project: ProjectFiles,
  { skipsCompared = false } = {},
): Promise<CommandTrace> {
  const found: CommandTrace = { files: new Set(), launches: [], texts: [] }
  const seen = new Set<string>()
  const pending = [{ text: command, dir: '' }]
  for (const { text, dir } of pending) {
    // Folders that hold no file count as one, or a script that says `cd x && "$PWD/run.sh"` would lead ever deeper.
    const key = `${project.files.some((file) => isUnder(dir, file)) ? dir : '?'}\0${text}`
    if (seen.has(key)) continue
    seen.add(key)
    found.texts.push(text)
    for (const launch of flattenLaunches(await resolveLaunches(text, project, dir, { skipsCompared }))) {
      found.launches.push(launch)
      found.texts.push(...launch.via.map((script) => script.text))
      for (const file of await findProgramFiles(launch, project)) {
        const source = (await project.read(file)) ?? ''
        found.files.add(file)
        if (!isShellScript(file, source, launch)) continue
        pending.push({ text: source, dir: launch.dir })
        // Scripts often move to their own folder, or its parent, before they call others.
        if (/\bcd\b.*(dirname|\$)/.test(source))
          pending.push(...['..', '../..'].map((up) => ({ text: source, dir: joinPath(file, up) })))
      }
      const launched = launchedBy(launch)
      if (launched) pending.push({ text: launched, dir: launch.dir })
      for (const file of taskFilesOf(launch, project)) {
        const lines = taskLines((await project.read(file)) ?? '', launch.words)
        found.files.add(file)
        found.texts.push(...lines)
        // A Makefile doubles the dollar of a substitution.
        const kept = skipsCompared ? lines.map((line) => withoutComparedCommands(line.replaceAll('$$(', '$('))) : lines
        for (const folder of new Set([launch.dir, '', ...parentsOf(file)]))
          pending.push(...kept.flatMap(commandsIn).map((inner) => ({ text: inner, dir: folder })))
      }
    }
  }
  return found
}

function isShellScript(file: string, source: string, { words: [program = ''] }: ProgramLaunch): boolean {
  if (/\.(ba|z)?sh$/.test(file)) return true
  if (source.startsWith('#!')) return /^#!.*\b(ba|da|z|k)?sh\b/.test(source)
  return (
    !/\.(py|rb|[cm]?[jt]s)$/.test(file) && (shells.test(posix.basename(program)) || !posix.basename(file).includes('.'))
  )
}
