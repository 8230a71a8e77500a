import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { foldersUpToRepoRoot, parsePackageJson } from '../../runners/index.js'
import type { FileRun, RunBatch } from './file-run.js'

/** A test file that tieoff writes beside a real one, to play rounds of it, and under Vitest of its like. */
export interface DriverFile {
  path: string
  /** With their numbers in the batch. */
  runs: [number, FileRun][]
  /** Whether each round reloads the project's modules in one process. */
  isShared: boolean
}

export const runTitle = /^.*?tieoff-round-(\d+)( > )?/s

export function pathOfDriver(runnerName: string, file: string, number: number): string {
  const ending = { Mocha: '.mjs', 'node:test': '.cjs' }[runnerName] ?? ''
  return posix.join(posix.dirname(file), `tieoff-${number}-${posix.basename(file)}${ending}`)
}

export function writeDriver({ suite, site, folder, log, limitMs }: RunBatch, driver: DriverFile): void {
  const file = join(site.root, driver.runs[0]?.[1].file ?? '')
  const text = readFileSync(file, 'utf8')
  const job = JSON.stringify({
    log,
    limitMs,
    file,
    root: site.root,
    isModule: isModule(file, site.root),
    isShared: driver.isShared,
    rounds: driver.runs.map(([id, { mutant, traces, mostTurns, only }]) => ({
      id,
      mutant,
      traces,
      mostTurns,
      only: only?.definitions,
    })),
  })
  const [helpers, real] = [join(folder, 'drivers.cjs'), `./${posix.basename(file)}`].map((path) => JSON.stringify(path))
  const loads = driver.runs.map(([, run]) => `() => import(${JSON.stringify(`./${posix.basename(run.file)}`)})`)
  const loadHelpers = `import { createRequire } from 'node:module'\nconst helpers = createRequire(${helpers})(${helpers})`
  const importsItself = suite.name === 'Jest' && !driver.isShared && /^(import|export) /m.test(text)
  const start = join(folder, `${posix.basename(driver.path)}.cjs`)
  if (importsItself) writeFileSync(start, `require(${helpers}).jest(${job}, jest)`)
  const code = {
    Vitest: `import * as vitest from 'vitest'\n${loadHelpers}\nhelpers.vitest(${job}, vitest, [${loads}])`,
    Jest: importsItself
      ? `import ${JSON.stringify(start)}\nimport ${real}`
      : `require(${helpers}).jest(${job}, jest, () => require(${real}))`,
    // The reporter loads a file that seems to hold no test into every run, so this one calls `describe` by name.
    Mocha: `${loadHelpers}\nconst describe = globalThis.describe ?? suite\nawait helpers.mocha(${job}, (title, body) => describe(title, body))`,
    'node:test': `require(${helpers}).node(${job}, require('node:test'))`,
  }[suite.name]
  // Runners read these from the file that they are given.
  const pragmas = text.match(/@(vitest|jest)-environment(-options)? .*?(?= *(\*\/|$))/gm) ?? []
  writeFileSync(
    join(site.root, driver.path),
    `/**\n${pragmas.map((line) => ` * ${line}\n`).join('')} */\n// @ts-nocheck\n${code}\n`,
  )
  copySnapshots(file, join(site.root, driver.path), driver, suite.name === 'Jest' ? ' ' : ' > ')
}

function isModule(file: string, top: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file)
  const manifest = foldersUpToRepoRoot({ root: posix.dirname(file), repoRoot: top })
    .map((folder) => join(folder, 'package.json'))
    .find(existsSync)
  return manifest !== undefined && parsePackageJson(readFileSync(manifest, 'utf8'))?.type === 'module'
}

/** Snapshots are found by the driver's name, and under the title of each round. */
function copySnapshots(file: string, path: string, { runs }: DriverFile, separator: string): void {
  if (existsSync(`${file}.snapshot`)) writeFileSync(`${path}.snapshot`, readFileSync(`${file}.snapshot`))
  const placeOf = (test: string) => join(posix.dirname(test), '__snapshots__', `${posix.basename(test)}.snap`)
  if (!existsSync(placeOf(file))) return
  const titles = JSON.stringify(runs.map(([id]) => `tieoff-round-${id}${separator}`))
  const copies = `for (const key of Object.keys(exports)) for (const title of ${titles}) exports[title + key] = exports[key];`
  writeFileSync(placeOf(path), `${readFileSync(placeOf(file), 'utf8')}\n${copies}\n`)
}
