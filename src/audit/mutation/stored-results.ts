import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { projectFolder, readStamp } from '../../store/index.js'
import { assetPath, DiskCache, hashOf, listFolder } from '../../support/index.js'
import type { AuditContext } from '../context.js'
import { outcomes } from '../runs/file-run.js'
import type { MutationMatrix } from './matrix.js'
import type { TracedTest } from './trace.js'

const result = z.object({ outcome: z.enum(outcomes), message: z.string().optional() })
/** One test file's results: by test, then by mutant. */
const storedResults = z.array(z.tuple([z.string(), z.array(z.tuple([z.string(), result]))]))
const mostKept = 300
const installRecords = ['', '.package-lock.json', '.modules.yaml', '.yarn-integrity']

/** The results of earlier audits. They hold while nothing has changed but prose and other test files. */
export function openStoredResults({ environment, change }: AuditContext, matrix: MutationMatrix) {
  const { setupConfig } = environment.runtime
  const cache = new DiskCache(join(projectFolder(setupConfig.root), 'audits'))
  const helpers = readdirSync(assetPath('audit'))
    .filter((name) => name.includes('.'))
    .map((name) => readFileSync(assetPath(`audit/${name}`), 'utf8'))
  const virtualenvs = [setupConfig.python?.lent, process.env.VIRTUAL_ENV].flatMap((path) =>
    path ? listFolder(join(path, 'lib')).map((name) => join(path, 'lib', name, 'site-packages')) : [],
  )
  const installed = [
    ...setupConfig.copies.flatMap((path) => installRecords.map((name) => join(setupConfig.root, path, name))),
    ...virtualenvs,
  ].map((path) => existsSync(path) && readStamp(path))
  const shared = [...change.files]
    .filter(([file]) => !change.isTest(file) && !/^(docs\/.*|[^/]*)\.md$/.test(file))
    .sort()
  const common = hashOf([helpers, shared, environment.settings, installed, process.version, process.env.PATH])
  const keys = new Map<string, unknown>()
  const byKey = new Map(matrix.mutants.map((mutant) => [mutant.key, mutant]))
  const testsOf = (file: string) => matrix.tests.filter((test) => test.file === file && !test.unusable)
  return {
    /** Puts the stored results of these tests into the matrix, and returns how many there were. */
    async restore(tests: TracedTest[]): Promise<number> {
      let reused = 0
      for (const file of new Set(tests.map((test) => test.file))) {
        const loaded = (await change.imports.findLoadedFiles([file])).map((other) => change.files.get(other))
        const key = [common, file, loaded]
        keys.set(file, key)
        const known = new Map(cache.get(key, storedResults))
        for (const test of testsOf(file)) {
          for (const [mutantKey, each] of known.get(test.name) ?? []) {
            const mutant = byKey.get(mutantKey)
            if (mutant) matrix.resultsOf(test).set(mutant, each)
          }
          reused += matrix.resultsOf(test).size
        }
      }
      return reused
    },
    save() {
      for (const [file, key] of keys) {
        const settled = (test: TracedTest) =>
          [...matrix.resultsOf(test)].filter(([, { outcome }]) => outcome !== 'unclear')
        const tests = testsOf(file).map(
          (test) => [test.name, settled(test).map(([{ key }, each]) => [key, each])] as const,
        )
        if (tests.some(([, results]) => results.length > 0)) cache.set(key, tests)
      }
      cache.keepNewest(mostKept + keys.size)
    },
  }
}
