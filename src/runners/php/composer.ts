import { isDeepStrictEqual } from 'node:util'
import { formatPackageJson, parsePackageJson } from '../files/package-json.js'
import { joinPath } from '../files/paths.js'
import { isTable } from '../files/toml.js'
import type { CommandDetector, MixedFile } from '../runner.js'

export const composer: CommandDetector = {
  manifests: ['composer.json'],
  standsAlone: ({ files }) => files.includes('composer.lock'),
  // A library in another language may have a composer.json only to be listed on Packagist.
  commands: async ({ files }) => ({
    setup:
      files.some((file) => file.endsWith('.php')) && !files.includes('vendor/autoload.php')
        ? 'composer install --no-interaction --no-progress'
        : undefined,
    always: [],
  }),
}

const tableOf = (value: unknown): Record<string, unknown> => (isTable(value) ? value : {})
const textsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : []

/** The files and folders that only the tests' autoloader knows. */
export function developmentPaths(manifest: string | undefined): string[] {
  const pathsOf = (key: string) => {
    const { 'exclude-from-classmap': _, ...rules } = tableOf(parsePackageJson(manifest)?.[key])
    return textsIn(rules).map((path) => joinPath(path))
  }
  const product = pathsOf('autoload')
  const holdsProduct = (path: string) => path === '' || product.some((other) => `${other}/`.startsWith(`${path}/`))
  return pathsOf('autoload-dev').filter((path) => !holdsProduct(path))
}

/** The script that a command runs, and the arguments for it. */
export function parseComposerCall(words: string[]): { name: string; args: string[] } | undefined {
  const [program = '', ...rest] = words[0] === 'php' ? words.slice(1) : words
  if (!/(^|\/)composer(\.phar)?$/.test(program)) return undefined
  const [name, ...args] = /^run(-script)?$/.test(rest[0] ?? '') ? rest.slice(1) : rest
  return name === undefined ? undefined : { name, args: args[0] === '--' ? args.slice(1) : args }
}

/** A script as a line of shell. Undefined if there is none, or if it calls PHP code, as only Composer can. */
export function scriptAsShell(manifest: string | undefined, name: string, callers: string[] = []): string | undefined {
  const lines = textsIn(tableOf(parsePackageJson(manifest)?.scripts)[name])
  const commands = lines
    .filter((line) => !line.endsWith('::disableProcessTimeout'))
    .map((line) => {
      const [, called, rest = ''] = /^@(\S+)(.*)/s.exec(line.replace(/ @(no_)?additional_args/g, '')) ?? []
      if (called === undefined) return /^[\w\\]+::\w+$/.test(line) ? undefined : line
      if (called === 'putenv') return `export${rest}`
      if (called === 'php' || called === 'composer') return called + rest
      const inner = callers.includes(called) ? undefined : scriptAsShell(manifest, called, [...callers, name])
      return inner && inner + rest
    })
  return commands.length > 0 && commands.every(Boolean) ? commands.join(' && ') : undefined
}

const fixedScript = /^(tests?|phpunit)([:-]|$)|^(pre|post)-(install-cmd|update-cmd|autoload-dump)$/

/** Freezes `autoload-dev`, the scripts that test or that `setup` runs, and all that those call. */
export const frozenComposerJson: MixedFile = {
  glob: 'composer.json',
  freeze(frozenText, currentText) {
    const [frozen, current] = [parsePackageJson(frozenText), parsePackageJson(currentText ?? '{}')]
    // Nothing can read a broken file, and a first one has nothing to be held to.
    if (!frozen || !current) return currentText
    const [before, now] = [tableOf(frozen.scripts), tableOf(current.scripts)]
    const startsTests = (name: string) => /phpunit|artisan test/.test(scriptAsShell(frozenText, name) ?? '')
    const names = new Set(
      Object.keys({ ...before, ...now }).filter((name) => fixedScript.test(name) || startsTests(name)),
    )
    for (const name of names) {
      for (const line of textsIn(before[name])) names.add(/^@(?:composer (?:run\S* )?)?(\S+)/.exec(line)?.[1] ?? name)
    }
    const changed = [...names].filter((name) => !isDeepStrictEqual(before[name], now[name]))
    if (changed.length === 0 && isDeepStrictEqual(frozen['autoload-dev'], current['autoload-dev'])) return currentText
    if (changed.length > 0)
      current.scripts = { ...now, ...Object.fromEntries(changed.map((name) => [name, before[name]])) }
    return formatPackageJson({ ...current, 'autoload-dev': frozen['autoload-dev'] }, currentText)
  },
}
