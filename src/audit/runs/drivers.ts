import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { foldersUpToRepoRoot, parsePackageJson, pytest, type Suite } from '../../runners/index.js'
import type { FileRun, RunBatch } from './file-run.js'

/** A test file that tieoff writes beside a real one. It loads the real one once for each run, with that run's mutant on. */
export interface DriverFile {
  path: string
  /** With their numbers in the batch. */
  runs: [number, FileRun][]
  /** Whether its runs share one process, in which each reloads the project's modules. */
  isShared: boolean
}

/** Pieces of JavaScript for a driver. */
interface DriverParts {
  /** The path of assets/audit/drivers.cjs, and the statements that import it as `helpers`. */
  helpers: string
  importHelpers: string
  job: string
  /** The path of each run's test file. */
  files: string[]
  /** Set where the test file is an ES module and has the process to itself. Writes a script, and gives its path. */
  writePreload?: (code: string) => string
}

/** How to drive one JavaScript runner. */
interface DriverStyle {
  /** Added to the driver's name, to fix its kind of module. */
  extension?: string
  /** Which runs can share a process: those of one file, or also those of files that leave nothing behind. */
  sharing?: 'file' | 'files'
  /** What stands between a group's title and a test's in the name of a snapshot. */
  titleSeparator?: string
  code(parts: DriverParts): string
}

const driverStyles: Record<string, DriverStyle | undefined> = {
  Vitest: {
    sharing: 'files',
    code({ importHelpers, job, files }) {
      const loads = files.map((file) => `() => import(${file})`)
      return `import * as vitest from 'vitest'\n${importHelpers}\nhelpers.vitest(${job}, vitest, [${loads}])`
    },
  },
  Jest: {
    sharing: 'file',
    titleSeparator: ' ',
    code: ({ helpers, job, files: [file], writePreload }) =>
      writePreload
        ? `import ${writePreload(`require(${helpers}).jest(${job}, jest)`)}\nimport ${file}`
        : `require(${helpers}).jest(${job}, jest, () => require(${file}))`,
  },
  Mocha: {
    extension: '.mjs',
    sharing: 'file',
    // The reporter loads a file that seems to hold no test into every run, so this one calls `describe` by name.
    code: ({ importHelpers, job }) =>
      `${importHelpers}\nconst describe = globalThis.describe ?? suite\nawait helpers.mocha(${job}, (title, body) => describe(title, body))`,
  },
  'node:test': {
    extension: '.cjs',
    code: ({ helpers, job }) => `require(${helpers}).node(${job}, require('node:test'))`,
  },
}

export const driverStyleOf = ({ runner }: Suite) => driverStyles[runner?.name ?? '']

/** pytest is driven by a plugin, and the others by driver files. */
export const isAuditable = (suite: Suite) => suite.runner === pytest || driverStyleOf(suite) !== undefined

export const runTitle = /^.*?tieoff-round-(\d+)( > )?/s

export function driverPath(suite: Suite, file: string, number: number): string {
  const { extension = '' } = driverStyleOf(suite) ?? {}
  return posix.join(posix.dirname(file), `tieoff-${number}-${posix.basename(file)}${extension}`)
}

export function writeDriver({ suite, execContext, folder, log, limitMs }: RunBatch, driver: DriverFile): void {
  const { root } = execContext
  const { path, runs, isShared } = driver
  const style = driverStyleOf(suite) as DriverStyle
  const file = join(root, runs[0]?.[1].file ?? '')
  const text = readFileSync(file, 'utf8')
  const rounds = runs.map(([id, { mutant, traces, mostTurns, only }]) => {
    return { id, mutant, traces, mostTurns, only: only?.definitions }
  })
  const helpers = JSON.stringify(join(folder, 'drivers.cjs'))
  const writePreload = (code: string) => {
    const preload = join(folder, `${posix.basename(path)}.cjs`)
    writeFileSync(preload, code)
    return JSON.stringify(preload)
  }
  const code = style.code({
    helpers,
    importHelpers: `import { createRequire } from 'node:module'\nconst helpers = createRequire(${helpers})(${helpers})`,
    job: JSON.stringify({ log, limitMs, file, root, isModule: isModule(file, root), isShared, rounds }),
    files: runs.map(([, run]) => JSON.stringify(`./${posix.basename(run.file)}`)),
    writePreload: !isShared && /^(import|export) /m.test(text) ? writePreload : undefined,
  })
  // Runners read these from the file that they are given.
  const pragmas = text.match(/@(vitest|jest)-environment(-options)? .*?(?= *(\*\/|$))/gm) ?? []
  const docblock = `/**\n${pragmas.map((line) => ` * ${line}\n`).join('')} */`
  writeFileSync(join(root, path), `${docblock}\n// @ts-nocheck\n${code}\n`)
  copySnapshots(file, join(root, path), driver, style.titleSeparator ?? ' > ')
}

function isModule(file: string, top: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file)
  const manifest = foldersUpToRepoRoot({ root: posix.dirname(file), repoRoot: top })
    .map((folder) => join(folder, 'package.json'))
    .find(existsSync)
  return manifest !== undefined && parsePackageJson(readFileSync(manifest, 'utf8'))?.type === 'module'
}

/** Snapshots are found by the driver's name, and under the title of each run. */
function copySnapshots(file: string, path: string, { runs }: DriverFile, separator: string): void {
  if (existsSync(`${file}.snapshot`)) writeFileSync(`${path}.snapshot`, readFileSync(`${file}.snapshot`))
  const placeOf = (test: string) => join(posix.dirname(test), '__snapshots__', `${posix.basename(test)}.snap`)
  if (!existsSync(placeOf(file))) return
  const titles = JSON.stringify(runs.map(([id]) => `tieoff-round-${id}${separator}`))
  const copies = `for (const key of Object.keys(exports)) for (const title of ${titles}) exports[title + key] = exports[key];`
  writeFileSync(placeOf(path), `${readFileSync(placeOf(file), 'utf8')}\n${copies}\n`)
}
