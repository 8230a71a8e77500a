import { quote } from 'shell-quote'
import { isTable, readToml, valueAt } from '../common/toml.js'
import { sectionsOf } from '../python/ini.js'

export interface TaskFiles {
  glob: string
  /** What can decide a task, in a file that also holds what requests often change. It is empty if nothing can. */
  part?(text: string): string
  /** The shell commands that the file spells out. */
  commands?(text: string): string[]
}

/** A tool whose tasks, unlike a Makefile's rules, cannot be told apart by reading: any line may redefine any of them. */
interface TaskRunner {
  name: string
  programs: RegExp
  /** The files that mark the top of a project. */
  tops: string[]
  /** The first is the kind that `fileOptions` usually name. */
  files: TaskFiles[]
  /** Options that name more files of tasks, or a folder with some. */
  fileOptions: string[]
  /** Options that name the folder to work in. */
  folderOptions?: string[]
}

const rakefiles = ['Rakefile', 'rakefile', 'Rakefile.rb', 'rakefile.rb']

export const taskRunners: TaskRunner[] = [
  {
    name: 'rake',
    programs: /^(rake|rails)$/,
    tops: rakefiles,
    files: [...rakefiles, '*.rake', '{rakelib,tasks,lib/tasks}/**/*.rake'].map((glob) => ({ glob, commands: calls })),
    fileOptions: ['-f', '--rakefile', '-R', '--rakelib', '--rakelibdir'],
    folderOptions: ['-C', '--directory'],
  },
  {
    name: 'tox',
    programs: /^tox$/,
    tops: ['tox.ini', 'tox.toml'],
    files: [
      { glob: 'tox.ini', commands: toxIniCommands },
      { glob: 'setup.cfg', part: toxSections, commands: toxIniCommands },
      { glob: 'tox.toml', commands: (text) => toxTomlCommands(readToml(text)) },
      { glob: 'pyproject.toml', part: toxKeys, commands: (text) => toxTomlCommands(toxTable(text)) },
      { glob: 'toxfile.py' },
    ],
    fileOptions: ['-c', '--conf'],
  },
  {
    name: 'nox',
    programs: /^nox(file\.py)?$/,
    tops: ['noxfile.py'],
    files: [{ glob: 'noxfile.py', commands: calls }],
    fileOptions: ['-f', '--noxfile'],
  },
  {
    name: 'invoke',
    programs: /^inv(oke)?$/,
    tops: ['tasks.py', 'tasks/__init__.py'],
    files: [{ glob: '{tasks.py,tasks/**/*.py}', commands: calls }, { glob: 'invoke.{yaml,yml,json,py}' }],
    fileOptions: ['-f', '--config'],
    folderOptions: ['-r', '--search-root'],
  },
  {
    name: 'gradle',
    programs: /^gradlew?$/,
    tops: ['settings.gradle', 'settings.gradle.kts'],
    files: [
      { glob: '**/*.{gradle,gradle.kts}', part: withoutDependencies, commands: calls },
      { glob: '**/gradle.properties', part: withoutDependencies },
      { glob: '{gradlew,gradle/wrapper/*,buildSrc/src/**,build-logic/**/src/**}' },
    ],
    fileOptions: ['-b', '--build-file', '-c', '--settings-file', '-I', '--init-script'],
    folderOptions: ['-p', '--project-dir'],
  },
]

const literal = /"[^"\n]*"|'[^'\n]*'/g
const call = new RegExp(
  String.raw`\b(run\w*|sh|system|ruby|commandLine)[\s(=[]+(?:listOf\()?((?:(?:${literal.source})[\s,]*)+)`,
  'g',
)

/** Commands in calls such as `sh "ruby check.rb"` and `session.run("python", "check.py")`. */
function calls(text: string): string[] {
  return [...text.matchAll(call)].map(([, name, args = '']) => {
    const words = (args.match(literal) ?? []).map((word) => word.slice(1, -1))
    return `${name === 'ruby' ? 'ruby ' : ''}${words.length === 1 ? words[0] : quote(words)}`
  })
}

const libraryLine =
  /^\s*\w*(?:[iI]mplementation|[aA]pi|Only)[ (](?:(?:platform|project)\()?(?:["'][\w.:@+-]+["']|libs\.[\w.]+)\){0,2}\s*$/

/** A Gradle file without the project's version and its plain list of libraries, so that a request may add one. */
function withoutDependencies(text: string): string {
  const kept: string[] = []
  let isInList = false
  for (const line of text.split(/\r?\n/)) {
    if (/^\S/.test(line)) isInList = /^dependencies\s*\{\s*$/.test(line)
    const isVersion = /^version\s*=?\s*["']?\d[\w.+-]*["']?\s*$/.test(line)
    if (line.trim() !== '' && !isVersion && !(isInList && libraryLine.test(line))) kept.push(line)
  }
  return kept
    .join('\n')
    .replace(/^dependencies\s*\{\s*\n\}$\n?/gm, '')
    .trimEnd()
}

/** tox's sections of a setup.cfg, and those that they refer to. */
function toxSections(text: string): string {
  const isToxs = (name: string) => /^(tox:|testenv|pkgenv)/.test(name) || text.includes(`{[${name}]`)
  return sectionsOf(text)
    .flatMap((section) => (isToxs(section.name) ? section.text.trim() : []))
    .join('\n')
}

function toxTable(text: string): unknown {
  return valueAt(readToml(text), ['tool', 'tox'])
}

function toxKeys(text: string): string {
  // tox may be able to read a file that this parser cannot.
  if (!readToml(text)) return text
  return JSON.stringify(toxTable(text), (_, value) => (typeof value === 'bigint' ? String(value) : value)) ?? ''
}

function toxIniCommands(text: string): string[] {
  const lists = text.replace(/\\\r?\n/g, ' ').matchAll(/^commands\w*[ \t]*[=:](.*(?:\r?\n(?:[ \t#;].*)?$)*)/gm)
  // A line may start with the environments that it is for, or with a mark for what its failure means.
  return [...lists].flatMap(([, list = '']) =>
    list.split('\n').map((line) => fillToxNames(line.replace(/^\s*([\w.,!{}-]+:\s+)?([-!]\s*)?/, ''))),
  )
}

function toxTomlCommands(table: unknown): string[] {
  return Object.entries(isTable(table) ? table : {}).flatMap(([key, value]) => {
    if (typeof value === 'string')
      return key === 'legacy_tox_ini' ? toxIniCommands(value.replace(/^ +(?=\w+ *=)/gm, '')) : []
    if (!key.startsWith('commands') || !Array.isArray(value)) return toxTomlCommands(value)
    const wordsOf = (command: unknown[]) =>
      command.flatMap((word) => (typeof word === 'string' ? fillToxNames(word) : []))
    return value.filter(Array.isArray).map((command) => quote(wordsOf(command)))
  })
}

function fillToxNames(text: string): string {
  return text
    .replace(/\{(toxinidir|tox_root)\}/g, '.')
    .replace(/\{env_?python\}/g, 'python')
    .replaceAll('{/}', '/')
    .replace(/\{posargs:?([^{}]*)\}/g, '$1')
}
