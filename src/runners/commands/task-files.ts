import { posix } from 'node:path'
import picomatch from 'picomatch'
import { joinPath } from '../files/paths.js'
import type { ProjectFiles } from '../runner.js'
import type { ProgramLaunch } from './launches.js'
import { isInterpreter, startsOthers } from './program-files.js'

/** The files in which each task runner looks for its tasks, by the word that starts it. */
const taskFiles: [RegExp, string][] = [
  [/^g?make$/, '**/{GNUmakefile,[Mm]akefile,*.mk}'],
  [/^just$/, '**/{[Jj]ustfile,.justfile,*.just}'],
  [/^task$/, '**/[Tt]askfile*.{yml,yaml}'],
  [/^(rake|rails)$/, '**/{[Rr]akefile,[Rr]akefile.rb,*.rake}'],
  [/^tox$/, '**/{tox.ini,tox.toml,toxfile.py}'],
  [/^nox$/, '**/noxfile.py'],
  [/^inv(oke)?$/, '{tasks.py,tasks/**/*.py,invoke.*}'],
  [/^gradlew?$/, '**/{gradlew,gradle/wrapper/*,buildSrc/src/**,build-logic/**/src/**}'],
]

/** Globs for the task files of the tool that a launch starts, which may stand behind `bundle exec` or `python -m`. */
export function taskGlobsOf({ words }: ProgramLaunch): string[] {
  const names = words.map((word) => posix.basename(word).replace(/(@|==).*/, ''))
  const programs = startsOthers(names[0] ?? '') ? names : names.slice(0, 1)
  return taskFiles.flatMap(([tool, glob]) => (programs.some((name) => tool.test(name)) ? glob : []))
}

/** The task files that a launch may read. One named by `-f` counts, whatever it is called. */
export function taskFilesOf(launch: ProgramLaunch, { files }: ProjectFiles): string[] {
  const globs = taskGlobsOf(launch)
  if (globs.length === 0) return []
  const { words, dir } = launch
  const named = words.flatMap((word, at) => (/^-(f|-\w*file)$/.test(words[at - 1] ?? '') ? joinPath(dir, word) : []))
  const isMatch = picomatch(globs, { dot: true })
  return files.filter((file) => isMatch(file) || named.includes(file))
}

const wordsIn = (text: string) => text.split(/[\s"',:;()[\]]+/).filter(Boolean)

/**
 * The lines of the tasks that some words name, and of the tasks that those name in turn. A task is taken to be an
 * unindented line with the indented ones below it, which holds for every tool above. With none named, all count.
 */
export function taskLines(text: string, words: string[]): string[] {
  const tasks = text.split(/\r?\n(?=\S)/).filter((task) => !/^(\.PHONY|#)/.test(task))
  const nameOf = (task: string) => /^(?:task[\s(:]+|def )?@?([\w./-]+)/.exec(task)?.[1] ?? ''
  const chosen = new Set(tasks.filter((task) => words.includes(nameOf(task))))
  for (const task of chosen) {
    const mentioned = wordsIn(task)
    for (const other of tasks) if (mentioned.includes(nameOf(other))) chosen.add(other)
  }
  return (chosen.size > 0 ? [...chosen] : tasks).flatMap((task) => task.split('\n'))
}

/** The shell commands in a line of any task file, such as `$(PY) check.py` or `session.run("python", "check.py")`. */
export function commandsIn(line: string): string[] {
  const plain = line
    .replace(/\{(toxinidir|tox_root)\}/g, '.')
    .replace(/\$[({]\w+[)}](?!\/)|\{+\s*\w+\s*\}+(?!\/)/g, 'sh')
  const words = wordsIn(plain.replace(/^\s*[@+-]+/, ''))
  const isProgram = (word: string, at: number) =>
    isInterpreter(word) ||
    (at === 0 ? word.includes('/') : word.startsWith('./') && /^(&&|\|\|?)$/.test(words[at - 1] ?? ''))
  return words.flatMap((word, at) => (isProgram(word, at) || word === 'npm' ? words.slice(at).join(' ') : []))
}
