import { join } from 'node:path'
import { decodeText, readOrEmpty } from '../../support/index.js'
import { expandPattern } from '../files.js'
import type { LineReporter } from '../problems.js'

const url =
  /\b(postgres(?:ql)?|postgis|mysql2?|mariadb|mongodb|rediss?|valkey|mssql|sqlserver|oracle|cockroachdb|clickhouse|neo4j|libsql)(?:\+\w+)?:\/\/[^\s'"]+/i
// A URL with a port from a variable is that of one of the plan's own services.
const servicePort = /\$\{?\w*PORT\b/
const [mostFiles, mostBytes] = [500, 200_000]

/** The agent gets every copied file, and the network. Of a URL only the scheme is shown, since it may hold a password. */
export function warnOfDatabases(root: string, pattern: string, report: LineReporter): void {
  let files = 0
  for (const { path, isFolder } of expandPattern(root, pattern)) {
    if (isFolder) continue
    if (/(^|\/)(node_modules|\.?venv|site-packages|vendor)\//.test(path) || ++files > mostFiles) return
    const lines = decodeText(readOrEmpty(join(root, path), { mostBytes })).split('\n')
    const index = lines.findIndex((line) => url.test(line) && !servicePort.test(line))
    const line = lines[index]
    if (line === undefined) continue
    const name = /^[\s#]*(?:export\s+)?["']?(\w+)["']?\s*(?:=|:(?!\/\/))/.exec(line)?.[1]
    const place = `${path}:${index + 1}${name ? ` (${name})` : ''}`
    report.warn(
      `${place} holds the URL of a ${url.exec(line)?.[1]} database, which the agent could alter. Copy a file without it, and give the run a database of its own under "services".`,
    )
  }
}
