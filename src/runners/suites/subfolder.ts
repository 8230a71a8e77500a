import { mkdtempSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Exit, outputOf } from '../../sandbox/index.js'
import { clipStart, plainText } from '../../support/index.js'
import { type Report, testId } from '../../test-results/index.js'
import { joinPath } from '../files/paths.js'
import { escapeGlob } from '../files/read.js'
import type { ExecContext, SuiteRun, Surface } from '../runner.js'

const outputLimit = 2000

/** A site for one run in a folder, with an empty scratch folder of its own. */
export function createSubfolderContext(site: ExecContext, dir: string): ExecContext {
  const root = join(site.root, dir)
  return {
    root,
    repoRoot: site.repoRoot ?? site.root,
    scratch: mkdtempSync(join(site.scratch, 'run-')),
    cache: site.cache,
    env: site.env,
    isAgentFile: site.isAgentFile,
    exec: (argv, options) => site.exec(argv, { ...options, cwd: options?.cwd ?? root }),
  }
}

/** The site's folder and those above it, up to the top of the repository. */
export function foldersUpToRepoRoot({ root, repoRoot: top = root }: Pick<ExecContext, 'root' | 'repoRoot'>): string[] {
  return root.length > top.length ? [root, ...foldersUpToRepoRoot({ root: join(root, '..'), repoRoot: top })] : [root]
}

/** `PATH` as a package.json script would have it. */
export function packageScriptPath(site: ExecContext, path = site.env.PATH): string {
  return [...foldersUpToRepoRoot(site).map((folder) => join(folder, 'node_modules/.bin')), path]
    .filter(Boolean)
    .join(delimiter)
}

export function surfaceInFolder(dir: string, { tests, settings, inherited = [], mixed }: Surface): Surface {
  const above = dir
    .split('/')
    .filter(Boolean)
    .map((_, depth, parts) => escapeGlob(parts.slice(0, depth).join('/')))
  const prefix = (glob: string) => (dir === '' ? glob : joinPath(escapeGlob(dir), glob))
  return {
    tests: tests.map(prefix),
    settings: [...settings.map(prefix), ...above.flatMap((folder) => inherited.map((name) => joinPath(folder, name)))],
    mixed: mixed.map((file) => ({
      glob: prefix(file.glob),
      freeze: (frozen, current) => file.freeze(frozen, current),
    })),
  }
}

export function joinSurfaces(surfaces: Surface[]): Surface {
  return {
    tests: [...new Set(surfaces.flatMap(({ tests }) => tests))],
    settings: [...new Set(surfaces.flatMap(({ settings }) => settings))],
    mixed: surfaces.flatMap(({ mixed }) => mixed),
  }
}

export function reportInFolder(dir: string, report: Report): Report {
  if (dir === '') return report
  return {
    tests: report.tests.map(({ id, file, ...rest }) => {
      if (file === undefined) return { ...rest, id: testId(dir, id) }
      const path = joinPath(dir, file)
      return { ...rest, file: path, id: id.startsWith(file) ? path + id.slice(file.length) : testId(dir, id) }
    }),
    problems: report.problems.map((problem) =>
      problem.file ? { ...problem, file: joinPath(dir, problem.file) } : problem,
    ),
  }
}

export function runWithProblems(...messages: string[]): SuiteRun {
  return { kind: 'ran', report: { tests: [], problems: messages.map((message) => ({ message })) } }
}

export function folderGone(dir: string): SuiteRun {
  return runWithProblems(`The folder ${dir}, which holds a test suite, is gone.`)
}

/** Removes what differs between two runs with the same result: temporary folders, process ids and timings. */
export function normaliseOutput(text: string, { root, repoRoot: top = root, scratch }: ExecContext): string {
  return plainText(text)
    .replaceAll(scratch, '<scratch>')
    .replaceAll(`file://${encodeURI(top)}/`, '')
    .replaceAll(`${top}/`, '')
    .replaceAll(top, '.')
    .replace(/\(node:\d+\) /g, '')
    .replace(/^npm (error|ERR!) A complete log.*/gm, '')
    .trim()
}

/** The end of a command's output, for a problem. */
export function endOfOutput(exit: Exit, site: ExecContext): string {
  const text = normaliseOutput(outputOf(exit), site).replace(
    /\b\d+(\.\d+)? ?(ms|s|seconds?)\b|(?<=duration_ms:? )[\d.]+/g,
    '…',
  )
  return clipStart(text, outputLimit)
}
