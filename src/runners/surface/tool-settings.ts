import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { formatPackageJson, parsePackageJson } from '../files/package-json.js'
import { isTable, mixedToml, type TomlTable } from '../files/toml.js'
import { gradleFiles } from '../gradle/build-files.js'
import type { MixedFile } from '../runner.js'

const lockFile = /[.-]lock(\.\w+|b)?$|^npm-shrinkwrap\.json$|^pnpm-workspace\.yaml$|^pylock/
const manifest = /^(package\.json|pyproject\.toml|Cargo\.toml|pom\.xml|go\.mod|setup\.py|Gemfile)$/

/** Whether a file's name says that a tool reads it, and never the product. */
export function isToolSetting(path: string): boolean {
  return /^\.(?!env\b|gitkeep$)|^[jt]sconfig.*\.json$|^\w+rc$/.test(posix.basename(path))
}

/** Whether a file is of a kind that tools and the product both keep settings in. `tops` are the packages' folders. */
export function mayBeSetting(path: string, tops: Set<string>): boolean {
  const name = posix.basename(path)
  if (lockFile.test(name) || manifest.test(name)) return false
  if (/\.(toml|ini|cfg|conf|neon)(\.dist)?$|\.config\.[cm]?js$/.test(name) || path.startsWith('.config/')) return true
  return tops.has(posix.dirname(path)) && /\.(json[c5]?|ya?ml|xml)(\.dist)?$|\.config\.\w+$/.test(name)
}

/** The top of the repository, and each folder that has a manifest. */
export function packageFolders(files: Iterable<string>): Set<string> {
  return new Set(['.', ...[...files].filter((path) => manifest.test(posix.basename(path))).map(posix.dirname)])
}

const packageKey =
  /[dD]ependencies|^(name|version|description|keywords|license|author|private|type|main|module|browser|types|typings|exports|imports|bin|files|sideEffects|workspaces|engines|packageManager|overrides|resolutions|pnpm|scripts|jest|mocha|vitest|ava|tap)$/
const packagingTool = /^(poetry|uv|hatch|pdm|flit|setuptools.*|maturin|pytest)$/

/** The tools' part of `pyproject.toml`. */
export const pythonTools: MixedFile = mixedToml('**/pyproject.toml', (...tables: TomlTable[]) =>
  tables
    .flatMap(({ tool }) => Object.keys(isTable(tool) ? tool : {}))
    .flatMap((name) => (packagingTool.test(name) ? [] : [['tool', name]])),
)

/**
 * Manifests hold tools' settings beside the dependencies, which stay the agent's. `scripts` are the package scripts
 * that a command runs.
 */
export function manifestSettings(scripts: string[]): MixedFile[] {
  return [
    { glob: '**/package.json', freeze: (frozen, current) => freezePackage(frozen, current, scripts) },
    pythonTools,
    mixedToml('**/Cargo.toml', () => [['lints'], ['workspace', 'lints']]),
    ...gradleFiles,
  ]
}

function freezePackage(frozenText: string | undefined, currentText: string | undefined, scripts: string[]) {
  const [frozen, current] = [parsePackageJson(frozenText) ?? {}, parsePackageJson(currentText)]
  if (!current) return currentText ?? frozenText
  const pick = (from: unknown, names: string[]) =>
    Object.fromEntries(names.map((name) => [name, isTable(from) ? from[name] : undefined]))
  const tools = Object.keys({ ...frozen, ...current }).filter((key) => !packageKey.test(key))
  const result = { ...current, ...pick(frozen, tools) }
  if (scripts.length > 0) result.scripts = { ...(current.scripts as TomlTable), ...pick(frozen.scripts, scripts) }
  const text = formatPackageJson(result, currentText)
  return isDeepStrictEqual(JSON.parse(text), current) ? currentText : text
}
