import { posix } from 'node:path'
import { isOutside, joinPath } from '../files/paths.js'
import { projectSubfolder } from '../files/read.js'
import type { CiCommand, ProjectFiles } from '../runner.js'
import { lineOf, writeCommand } from './commands.js'

/** Commands that generate code, each with the files that it writes. Where those are committed, it would rewrite them. */
const generators: { command: RegExp; writes: RegExp; needs?: string }[] = [
  { command: /^prisma generate\b/, writes: /generated\/(prisma|client)\// },
  { command: /^(svelte-kit sync|nux[it] prepare|astro sync)$/, writes: /(^|\/)\.(svelte-kit|nuxt|astro)\// },
  { command: /^(next|react-router) typegen$/, writes: /(^|\/)(\.react-router\/|next-env\.d\.ts)/ },
  { command: /^graphql-codegen\b/, writes: /generated|\/gql\// },
  { command: /manage\.py compilemessages\b/, writes: /\.mo$/, needs: 'msgfmt' },
  { command: /manage\.py collectstatic .*--no-?input/, writes: /(^|\/)staticfiles\// },
  { command: /^php artisan key:generate\b/, writes: /^\.env$/ },
  { command: /^templ generate\b/, writes: /_templ\.go$/, needs: 'templ' },
  { command: /^sqlc generate\b/, writes: /\.sql\.go$/, needs: 'sqlc' },
  { command: /^buf generate\b/, writes: /(\.pb\.go|_pb2\.py|_pb\.[jt]s)$/, needs: 'buf' },
]

/** Linters that count where the project depends on them. The machine's own may be newer, and find new faults in old code. */
const linters: { command: RegExp; manifest: string; name: string }[] = [
  { command: /^(bundle exec |bin\/)rubocop(?!.* -[aAx]\b)/, manifest: 'Gemfile', name: 'rubocop' },
  { command: /^bundle exec standardrb\b/, manifest: 'Gemfile', name: 'standard' },
  { command: /^(\.\/)?vendor\/bin\/phpstan\b/, manifest: 'composer.json', name: 'phpstan' },
  { command: /^(\.\/)?vendor\/bin\/pint .*--test/, manifest: 'composer.json', name: 'laravel/pint' },
]
const javaScriptLinter = /^(eslint\b|(vue-)?tsc .*--noEmit|biome (ci|check|lint)\b|prettier .*(--check|-c)\b)/

/** Copies of a settings file from its example. A file that the checkout has is never replaced. */
export function findSettingsCopies(commands: CiCommand[], tracked: readonly string[], present: string[]) {
  const copies = commands.flatMap(({ words, dir, isPlain }) => {
    const paths = words.slice(1).filter((word) => !word.startsWith('-'))
    const [from = '', to = ''] = paths.map((path) => joinPath(dir, path))
    const isCopy = isPlain && /^(cp|mv)$/.test(words[0] ?? '') && paths.length === 2 && !paths.some(posix.isAbsolute)
    const isSettings = /(^|[./_-])(env|example|sample|dist|template|ci|github|test(ing)?)([._-]|$)/.test(from)
    const isNew = !isOutside(to) && posix.basename(to).includes('.') && ![...tracked, ...present].includes(to)
    return isCopy && isSettings && isNew && tracked.includes(from) ? [[to, from] as const] : []
  })
  return [...new Map(copies)].map(([to, from]) => ({ from, to }))
}

export function findGenerators(commands: CiCommand[], project: ProjectFiles, isInstalled: (name: string) => boolean) {
  return commands.flatMap((each) => {
    const generator = each.isPlain && generators.find(({ command }) => command.test(lineOf(each)))
    if (!generator || (generator.needs && !isInstalled(generator.needs))) return []
    return projectSubfolder(project, each.dir).files.some((file) => generator.writes.test(file))
      ? []
      : writeCommand(each)
  })
}

/** The linters that CI runs in a folder, beyond those that its language's detector knows. */
export async function findLinters(commands: CiCommand[], folder: ProjectFiles, manifests: string[], known: string[]) {
  const found = new Map<string, string>()
  for (const each of commands.filter((command) => command.isPlain && command.dir === '')) {
    const [line, [program = '']] = [lineOf(each), each.words]
    const name = { tsc: 'typescript', biome: '@biomejs/biome' }[program] ?? program
    const linter =
      known.length === 0 && javaScriptLinter.test(line)
        ? { manifest: 'package.json', name: `"${name}"` }
        : linters.find(({ command }) => command.test(line))
    if (!linter || !manifests.includes(linter.manifest) || found.has(linter.name)) continue
    const isKnown = known.some((command) => command.includes(linter.name))
    if (!isKnown && (await folder.read(linter.manifest))?.includes(linter.name))
      found.set(linter.name, writeCommand(each))
  }
  return [...found.values()]
}
