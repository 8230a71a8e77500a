import { homedir } from 'node:os'
import { join, posix } from 'node:path'
import { isDotenvFile, withoutVariables } from '../../environment/index.js'
import { decodeText, readOrEmpty } from '../../support/index.js'
import { expandPattern, isOutside, readPathKind, relativeTo, resolveLinks, walkFolder } from '../files.js'
import { warnOfSubstitutes } from '../markdown/typed-text.js'
import { didYouMean, nearestName } from '../nearest.js'
import type { LineReporter } from '../problems.js'
import type { Settings } from './settings.js'
import type { SettingSource } from './yaml-source.js'

const defaultChecks = '.tieoff/checks'

export function readSettings(source: SettingSource, root: string): Settings {
  const env = source.read('env') ?? {}
  const settings: Settings = {
    agent: source.read('agent'),
    model: source.read('model'),
    examiner: source.read('examiner'),
    instructions: source.read('instructions'),
    keepGoing: source.read('keep-going'),
    repairs: source.read('repairs'),
    timeoutMs: source.read('timeout'),
    budget: source.read('budget'),
    prices: source.read('prices'),
    silenceMs: source.read('silence'),
    maxWaitMs: source.read('max-wait'),
    onFinish: source.read('on-finish'),
    checkTimeoutMs: source.read('check-timeout'),
    image: readImage(source, root),
    setup: source.read('setup'),
    build: source.read('build'),
    copy: readCopy(source, root, Object.keys(env)),
    env,
    suite: readSuite(source, root),
    always: source.read('always') ?? [],
    services: source.read('services') ?? {},
    network: source.read('network') ?? false,
    audit: source.read('audit'),
    qa: source.read('qa'),
    allow: source.read('allow') ?? [],
    checks: readChecksFolder(source, root),
  }
  for (const name of ['setup', 'build'] as const) warnOfSubstitutes(settings[name] ?? '', source.at(name))
  for (const [index, command] of settings.always.entries()) warnOfSubstitutes(command, source.at('always', index))
  // Absent settings have no key, so that they can be spread over defaults.
  for (const key of Object.keys(settings) as (keyof Settings)[]) if (settings[key] === undefined) delete settings[key]
  return settings
}

function readImage(source: SettingSource, root: string): Settings['image'] {
  const typed = source.read('image')
  if (typed === undefined) return undefined
  if (/^\w[\w.:@/-]*$/.test(typed) && posix.basename(typed) !== 'Dockerfile') return { name: typed }
  const folder = relativeTo(root, typed.replace(/(^|\/)Dockerfile$/, '$1') || '.')
  if (readPathKind(root, posix.join(folder, 'Dockerfile')) === 'file') return { folder }
  const report = source.at('image')
  report.error(`"image" is ${typed}, which is neither an image's name nor the path of a file named Dockerfile.`)
  return undefined
}

function readCopy(source: SettingSource, root: string, replaced: string[]): string[] {
  return (source.read('copy') ?? []).flatMap((typed, index) => {
    const report = source.at('copy', index)
    const path = relativeTo(root, typed)
    if (path === '' || isOutside(path)) {
      const fault = path === '' ? 'is the whole repository' : 'is outside the repository'
      report.error(`"copy" names ${typed}, which ${fault}. Name ignored files inside it, such as .env.`)
      return []
    }
    if (expandPattern(root, path).next().done)
      report.warn(`"copy" names ${typed}, which matches no file. Correct it, or remove it.`)
    warnOfDatabases(root, path, replaced, report)
    return [path]
  })
}

function readSuite(source: SettingSource, root: string): Settings['suite'] {
  const entries = source.read('suite')
  if (entries?.length === 1 && /^(none|no|off)$/i.test(entries[0]?.command ?? '') && !entries[0]?.dir) return 'none'
  return entries?.map((entry, index) => {
    const report = source.at('suite', index, 'dir')
    const dir = relativeTo(root, entry.dir)
    if (isOutside(resolveLinks(root, dir) ?? dir))
      report.error(`The suite's folder ${entry.dir} is outside the repository. Name one inside it.`)
    else if (readPathKind(root, dir) !== 'folder')
      report.error(`The suite's folder ${entry.dir} does not exist. Correct it.${folderHint(root, dir)}`)
    warnOfSubstitutes(entry.command ?? '', source.at('suite', index, 'command'))
    return { ...entry, dir }
  })
}

/** Falls back on the default after an error, so that a wrong folder is never listed as sealed. */
function readChecksFolder(source: SettingSource, root: string): string {
  const typed = source.read('checks')
  const path = relativeTo(root, typed?.replace(/^~(?=\/)/, homedir()) ?? defaultChecks)
  const real = resolveLinks(root, path)
  const refuse = (fault: string) => {
    source.at('checks').error(`The checks folder ${typed ?? defaultChecks} ${fault}`)
    return defaultChecks
  }
  if (real === undefined)
    return typed ? refuse(`does not exist. Create it, or correct "checks".${folderHint(root, path)}`) : path
  if (/^(\.\.(\/|$))*$/.test(real)) return refuse('holds the whole repository. Set "checks" to a folder of its own.')
  if (readPathKind(root, path) !== 'folder') return refuse('is a file. Set "checks" to a folder.')
  if (real !== path && !isOutside(path))
    return refuse(`leads to ${real}, which would not be sealed. Write "checks: ${real}".`)
  return real
}

function folderHint(root: string, path: string): string {
  if (isOutside(path)) return ''
  const folders = [...walkFolder(root, '')].filter(({ isFolder }) => isFolder).map((entry) => entry.path)
  return didYouMean(nearestName(path, folders) ?? folders.find((folder) => posix.basename(folder) === path))
}

const databaseUrl =
  /\b(postgres(?:ql)?|postgis|mysql2?|mariadb|mongodb|rediss?|valkey|mssql|sqlserver|oracle|cockroachdb|clickhouse|neo4j|libsql)(?:\+\w+)?:\/\/[^\s'"]+/i
// A URL with a port from a variable is that of one of the plan's own services.
const servicePort = /\$\{?\w*PORT\b/
const [mostFiles, mostBytes] = [500, 200_000]

/** The agent gets every copied file, and the network. Of a URL only the scheme is shown, since it may hold a password. */
function warnOfDatabases(root: string, pattern: string, replaced: string[], report: LineReporter): void {
  let files = 0
  for (const { path, isFolder } of expandPattern(root, pattern)) {
    if (isFolder) continue
    if (/(^|\/)(node_modules|\.?venv|site-packages|vendor)\//.test(path) || ++files > mostFiles) return
    const lines = decodeText(readOrEmpty(join(root, path), { mostBytes })).split('\n')
    const isCopied = (line: string) => !isDotenvFile(path) || withoutVariables(line, replaced) !== ''
    const index = lines.findIndex((line) => databaseUrl.test(line) && !servicePort.test(line) && isCopied(line))
    const line = lines[index]
    if (line === undefined) continue
    const name = /^[\s#]*(?:export\s+)?["']?(\w+)["']?\s*(?:=|:(?!\/\/))/.exec(line)?.[1]
    const place = `${path}:${index + 1}${name ? ` (${name})` : ''}`
    report.warn(
      `${place} holds the URL of a ${databaseUrl.exec(line)?.[1]} database, which the agent could alter. Copy a file without it, and give the run a database of its own under "services".`,
    )
  }
}
