import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { decodeText } from '../../support/index.js'
import { expandPattern } from '../files.js'
import type { LineReporter } from '../problems.js'

const url =
  /\b(postgres(?:ql)?|postgis|mysql2?|mariadb|mongodb|rediss?|valkey|mssql|sqlserver|oracle|cockroachdb|clickhouse|neo4j|libsql)(?:\+\w+)?:\/\/[^\s'"]+/i
// The address of a service is given by variables.
const ofService = /\$\{?\w*PORT\b/
const [mostFiles, mostBytes] = [500, 200_000]

/** The agent gets every copied file, and the network. Of a URL only the scheme is shown, since it may hold a password. */
export function warnOfDatabases(root: string, pattern: string, report: LineReporter): void {
  let files = 0
  for (const { path, isFolder } of expandPattern(root, pattern)) {
    if (isFolder) continue
    if (/(^|\/)(node_modules|\.?venv|site-packages|vendor)\//.test(path) || ++files > mostFiles) return
    const lines = readLines(join(root, path))
    const index = lines.findIndex((line) => url.test(line) && !ofService.test(line))
    const line = lines[index]
    if (line === undefined) continue
    const name = /^[\s#]*(?:export\s+)?["']?(\w+)["']?\s*(?:=|:(?!\/\/))/.exec(line)?.[1]
    const place = `${path}:${index + 1}${name ? ` (${name})` : ''}`
    report.warn(
      `${place} holds the URL of a ${url.exec(line)?.[1]} database, which the agent could alter. Copy a file without it, and give the run a database of its own under "services".`,
    )
  }
}

function readLines(path: string): string[] {
  try {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= mostBytes ? decodeText(readFileSync(path)).split(/\r\n?|\n/) : []
  } catch {
    // A run says so if it cannot copy the file.
    return []
  }
}
