import { isPythonFile } from '../../runners/index.js'
import { type Files, modeOf, overlayFiles, type Store } from '../../store/index.js'
import { parseSource } from '../../support/index.js'
import { instrument } from '../instrument.js'
import type { Mutant } from '../mutants/mutant.js'
import { type MutatedSource, readSource } from '../mutants/source-file.js'
import { readJavaScriptTests } from '../tests/javascript-tests.js'
import { readPythonTests } from '../tests/python-tests.js'
import type { TestAssertion, TestDefinition, TestFileInput } from '../tests/test-file.js'
import type { AuditedChange } from './change.js'

export interface TestFile {
  definitions: TestDefinition[]
  assertions: TestAssertion[]
  instrumented: string
}

/** The code under audit, parsed: its mutants, its tests and their assertions. */
export interface ParsedProject {
  sources: MutatedSource[]
  /** Each at the index of its id. */
  mutants: Mutant[]
  /** The names of the functions in test files and helpers. */
  helpers: ReadonlySet<string>
  /** Test files and their helpers. */
  testFiles: Map<string, TestFile>
  /** The unchanged test files that may run the same code, those that load it most directly first. */
  neighbours: string[]
  /** The test files that, with their helpers, show no sign of leaving anything behind for another file to meet. */
  selfContained: ReadonlySet<string>
  /** Source files that are not mutated, since the tests load too much code. */
  unmutated: string[]
}

const mostCharacters = 1_500_000
const helperName = /(?<=\b(def|function) )\w+|\w+(?= = (async )?(\([^()]*\)[^=\n]*|\w+ )=>)/g
const leavesTraces =
  /\bvi(test)?\s*\.(?!fn\b)|expect\.(extend|add)|[sS]napshot|@(vitest|jest)-|\b(process|window|document|prototype)\s*[.[]|\bglobal|^import ['"]/m

export function readTestFile(input: TestFileInput): TestFile {
  const { file, text } = input
  const root = parseSource(file, text)
  const { wraps, ...found } = (isPythonFile(file) ? readPythonTests : readJavaScriptTests)(root, input)
  return { ...found, instrumented: instrument(file, root, text, wraps) }
}

export async function parseProject(change: AuditedChange): Promise<ParsedProject> {
  const { now, before, changed, touched, imports, isSource } = change
  const loaded = await imports.findLoadedFiles(touched)
  const [sources, unmutated]: [MutatedSource[], string[]] = [[], []]
  let [size, firstId] = [0, 0]
  for (const file of new Set([...changed, ...loaded].filter(isSource))) {
    const text = (await now.read(file)) ?? ''
    if (size + text.length > mostCharacters) unmutated.push(file)
    else {
      const source = readSource(file, text, changed.includes(file) ? ((await before.read(file)) ?? '') : text, firstId)
      sources.push(source)
      size += text.length
      firstId += source.mutants.length
    }
  }
  const neighbours = await findNeighbours(change, sources)
  const written = [...new Set([...loaded.filter(change.isSurface), ...neighbours])]
  const texts = await Promise.all(written.map(async (file) => ({ file, text: (await now.read(file)) ?? '' })))
  const helpers = new Set(texts.flatMap(({ text }) => text.match(helperName) ?? []))
  let lastId = 0
  const testFiles = new Map(
    texts.map((each) => [each.file, readTestFile({ ...each, helpers, nextId: () => lastId++ })]),
  )
  const selfContained = new Set<string>()
  for (const file of [...touched, ...neighbours]) {
    const testSide = (await imports.findLoadedFiles([file])).filter(change.isSurface)
    const own = await Promise.all(testSide.map((each) => now.read(each)))
    if (!own.some((text) => leavesTraces.test(text ?? ''))) selfContained.add(file)
  }
  const mutants = sources.flatMap((source) => source.mutants)
  return { sources, mutants, helpers, testFiles, neighbours, selfContained, unmutated }
}

/** `sources` begins with the changed files, so a test file that loads an early one directly comes first. */
async function findNeighbours(
  { now, touched, imports, isTest, suiteOf }: AuditedChange,
  sources: MutatedSource[],
): Promise<string[]> {
  const ranks = new Map(sources.map(({ file }, rank) => [file, rank]))
  const near: [string, number][] = []
  for (const file of now.files.filter((each) => isTest(each) && suiteOf(each) && !touched.includes(each))) {
    const distances = (await imports.findLoadedFiles([file])).flatMap((other, place) =>
      ranks.has(other) ? place + (ranks.get(other) ?? 0) : [],
    )
    if (distances.length > 0) near.push([file, Math.min(...distances)])
  }
  return near.sort(([, a], [, b]) => a - b).map(([file]) => file)
}

/** The tree with every mutant built in, but for those left out. */
export async function writeInstrumentedTree(
  store: Store,
  files: Files,
  { sources, testFiles }: ParsedProject,
  leftOut: ReadonlySet<Mutant>,
): Promise<Files> {
  const texts = [
    ...sources
      .filter(({ mutants }) => mutants.length > 0)
      .map((source) => [source.file, source.instrumented(leftOut)] as const),
    ...[...testFiles].map(([file, { instrumented }]) => [file, instrumented] as const),
  ]
  const added = texts.map(async ([file, text]) => {
    const mode = modeOf(files.get(file) ?? '') === '100755' ? '100755' : '100644'
    return [file, await store.add(text, mode)] as const
  })
  return overlayFiles(files, new Map(await Promise.all(added)))
}
