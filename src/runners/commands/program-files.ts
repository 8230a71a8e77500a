import { posix } from 'node:path'
import picomatch from 'picomatch'
import { unknownWords } from '../../support/index.js'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { isUnder, joinPath } from '../files/paths.js'
import { gradleLogic } from '../gradle/build-files.js'
import type { ProjectFiles } from '../runner.js'
import type { ProgramLaunch } from './launches.js'

export const shells = /^((ba|da|z|k)?sh|source|\.)$/
const interpreters =
  /^(node|nodejs|tsx|(ts|vite|babel)-node|jiti|zx|bun|deno|python[\d.]*|pypy3?|ruby|perl|php|lua|java|Rscript|julia|elixir|pwsh|uv|coverage)$/
const testRunners = /^(pytest|jest|vitest|mocha|ava|tap|tape|bats|rspec|prove)$/
const loadsAFile = /^(-r|--(require|import|loader|experimental-loader|env-file))$/
const pythons = /^(py|coverage)/
/** What is the value of the option before it, whichever that is: a number, a setting, or a file of settings. */
const setting = /^\d+$|^[\w.]+=[\w./:-]*$|\.(jsonc?|toml|ini|cfg|ya?ml)$/
const launchers =
  /^(xvfb-run|nohup|setsid|stdbuf|sudo|xargs|dotenvx?|env-cmd|bundle|conda|(micro)?mamba|hatch|rye|pixi|mise|direnv|uvx|pipx)$/
const tools = /^(npm|npx|pnpm|yarn|make|just|go|cargo)$/
const endings = ['', '.js', '.cjs', '.mjs', '.ts', '/index.js', '/index.ts', '/__main__.py']

/** The files of the project that a launch runs as its program, leaving out those that it only takes as data. */
export async function findProgramFiles(launch: ProgramLaunch, project: ProjectFiles): Promise<string[]> {
  const { dir } = launch
  const [first = '', ...args] = launch.words
  const program = posix.basename(first)
  const named = (word: string) => filesNamed(word, dir, project)
  const isPath = first.includes('/') || /\.\w+$/.test(first)
  const own = isPath ? named(first) : await findInstalledSource(first, dir, project)
  if (program === 'go' && args[0] === 'run') return goFiles(args.slice(1), dir, project)
  if (program === 'cargo' && /^r(un)?$/.test(args[0] ?? '')) return cargoFiles(args, dir, project)
  if (testRunners.test(program) || (interpreters.test(program) && runsTests(program, args))) {
    return [...own, ...args.flatMap((word) => named(word.replace(/::.*|^--[\w-]+=/, '')))]
  }
  if (program === 'awk' && args[0] === '-f') return named(args[1] ?? '')
  // A substitution such as `$(command -v python3)` may give an interpreter.
  if (!interpreters.test(program) && !shells.test(program) && first !== unknownWords) return own

  const files = [...own]
  for (let word = args.shift(); word !== undefined; word = args.shift()) {
    // A substitution may give options, so the script may still follow.
    if (word === unknownWords) continue
    const [option = '', value] = word.split(/=(.*)/s)
    const [isModule, joined] = (pythons.test(program) && /^-[BEIOPSbqsuv]*m(.*)$/.exec(word)) || []
    if (isModule) {
      const module = joined || (args.shift() ?? '')
      const operands = /^(pytest|unittest)$/.test(module) ? args.flatMap(named) : []
      const covered =
        module === 'coverage' ? await findProgramFiles({ ...launch, words: [module, ...args] }, project) : []
      return [...files, ...moduleFiles(module, dir, project), ...operands, ...covered]
    }
    if (!shells.test(program) && /^(-[cep]|--eval|--print)$/.test(option)) break
    if (loadsAFile.test(option)) files.push(...named(value ?? args.shift() ?? ''))
    else if (takesNext(program, word, args[0])) args.shift()
    else if (!word.startsWith('-') && !(word === 'run' && /^(deno|bun|uv|coverage)$/.test(program))) {
      const main = stringEntries(parsePackageJson(await project.read(joinPath(dir, word, 'package.json')))).get('main')
      return [...files, ...named(word), ...(main ? named(joinPath(word, main)) : [])]
    }
  }
  return files
}

function runsTests(program: string, args: string[]): boolean {
  return args.includes('--test') || (/^(bun|deno)$/.test(program) && args[0] === 'test')
}

/** The same letter differs between programs: `-I` names a folder to Ruby, and is a plain flag to Python. */
function takesNext(program: string, word: string, next = ''): boolean {
  if (!/^-[^=]+$/.test(word)) return false
  if (shells.test(program)) return /^-\w*[oO]$/.test(word)
  if (!next.startsWith('-') && setting.test(next)) return true
  if (pythons.test(program)) return /^(-[WX]|--(source|omit|include|rcfile))$/.test(word)
  return /^(-[CIo]|-cp|-classpath|--(conditions|tsconfig|project|class-path))$/.test(word)
}

function isInterpreter(program: string): boolean {
  return interpreters.test(program) || /^(ba|da|z|k)?sh$/.test(program)
}

/** Whether a later word of the program's command may be the real program, as in `uvx tox` and `sh gradlew`. */
function startsOthers(program: string): boolean {
  return [launchers, interpreters, shells].some((names) => names.test(program))
}

/** The command that a launcher such as `xvfb-run` or `bundle exec` starts. Its own options are not known. */
export function launchedBy({ words: [first = '', ...args] }: ProgramLaunch): string | undefined {
  if (!launchers.test(posix.basename(first))) return undefined
  const isProgram = (word: string) =>
    /\.sh$|^\.\/\w/.test(word) ||
    (word !== '.' && [shells, interpreters, testRunners, tools].some((names) => names.test(posix.basename(word))))
  const start = args.findIndex(isProgram)
  return start === -1 ? undefined : args.slice(start).join(' ')
}

function filesNamed(word: string, dir: string, { files }: ProjectFiles): string[] {
  // The folder in `$HERE/x.sh` is unknown, so any file with that ending may be meant.
  const tail = /\$\{[^}]*\}\/(?:\.\.?\/)*([^$]+)$/.exec(word)?.[1]
  if (tail) return files.filter((file) => `/${file}`.endsWith(`/${tail}`))
  if (word === '' || word.startsWith('/')) return []
  const path = joinPath(dir, word)
  if (/[*?]/.test(word)) return files.filter((file) => picomatch.isMatch(file, path))
  return endings
    .map((ending) => joinPath(`./${path}${ending}`))
    .filter((file) => files.includes(file))
    .slice(0, 1)
}

function moduleFiles(module: string, dir: string, { files }: ProjectFiles): string[] {
  const path = module.replaceAll('.', '/')
  const candidates = ['', 'src'].flatMap((base) =>
    ['.py', '/__main__.py', '/__init__.py'].map((end) => joinPath(dir, base, path + end)),
  )
  return candidates.filter((file) => files.includes(file))
}

/** The source of a command that the project itself installs. */
async function findInstalledSource(name: string, dir: string, project: ProjectFiles): Promise<string[]> {
  const manifest = parsePackageJson(await project.read(joinPath(dir, 'package.json')))
  const bin =
    manifest?.name === name && typeof manifest.bin === 'string' ? manifest.bin : stringEntries(manifest?.bin).get(name)
  if (bin) return filesNamed(bin, dir, project)
  const entries = (await project.read(joinPath(dir, 'pyproject.toml')))?.matchAll(
    /^"?([\w.-]+)"?\s*=\s*["']([\w.]+):[\w.]+["']/gm,
  )
  return [...(entries ?? [])].flatMap(([, key, module = '']) => (key === name ? moduleFiles(module, dir, project) : []))
}

function goFiles(args: string[], dir: string, project: ProjectFiles): string[] {
  const operands = args.filter(
    (word, at) => !word.startsWith('-') && !/^-(tags|ldflags|gcflags|mod)$/.test(args[at - 1] ?? ''),
  )
  const [target = '.'] = operands
  if (target.endsWith('.go'))
    return operands.filter((word) => word.endsWith('.go')).flatMap((word) => filesNamed(word, dir, project))
  const folder = joinPath(dir, target)
  return project.files.filter((file) => {
    const home = joinPath(file, '..')
    const byImportPath = !target.startsWith('.') && target.endsWith(`/${home}`)
    return /(?<!_test)\.go$/.test(file) && (home === folder || byImportPath)
  })
}

function cargoFiles(args: string[], dir: string, { files }: ProjectFiles): string[] {
  const own = args.join(' ').split(' -- ')[0] ?? ''
  const [, kind, name] = /--(bin|example)[ =](\S+)/.exec(own) ?? []
  const binaries = kind === 'example' ? 'examples' : 'src/bin'
  const matching = (glob: string) => files.filter((file) => isUnder(dir, file) && picomatch.isMatch(file, `**/${glob}`))
  const named = name ? matching(`${binaries}/${name}{.rs,/main.rs}`) : []
  const mains = named.length > 0 ? named : matching('src/main.rs')
  return mains.length > 0 ? mains : matching('src/bin/**')
}

/** The files in which each task runner looks for its tasks, by the word that starts it. */
const taskFiles: [RegExp, string][] = [
  [/^g?make$/, '**/{GNUmakefile,[Mm]akefile,*.mk}'],
  [/^just$/, '**/{[Jj]ustfile,.justfile,*.just}'],
  [/^task$/, '**/[Tt]askfile*.{yml,yaml}'],
  [/^(rake|rails)$/, '**/{[Rr]akefile,[Rr]akefile.rb,*.rake}'],
  [/^tox$/, '**/{tox.ini,tox.toml,toxfile.py}'],
  [/^nox$/, '**/noxfile.py'],
  [/^inv(oke)?$/, '{tasks.py,tasks/**/*.py,invoke.*}'],
  [/^gradlew?$/, gradleLogic],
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
