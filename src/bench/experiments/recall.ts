import type { ProgressOptions } from '../../engine/index.js'
import { isManifest } from '../../environment/index.js'
import { keyOf, listGroups, type Recall, recallPath, type StepHistory, type StepRow } from '../../measures/index.js'
import { type BenchmarkChain, git, type Store, type TreeId } from '../../store/index.js'
import { InputError, Interrupted, writeJson } from '../../support/index.js'
import { withFinishedBenchmark } from './finished-benchmark.js'

/** A step's first round: later ones may have been told what the tests expect. */
interface FirstTry {
  row: StepRow
  request: string
  base: TreeId
  tree: TreeId
}

/** The memorisation probe: compares what the agents wrote with what the developers did, and writes `recall.json`. */
export function probeRecall(path: string, { onProgress, signal }: ProgressOptions): Promise<void> {
  return withFinishedBenchmark(path, firstTries, async ({ folder, benchmark, store, selected: tries }) => {
    const chains = new Map(benchmark.chains.map((chain) => [chain.id, chain]))
    const steps = listGroups(tries, ({ row }) => keyOf(row.chain, row.step))
    const recall: Recall = { format: 1, steps: [] }
    for (const [index, same] of steps.entries()) {
      if (signal?.aborted) throw new Interrupted()
      onProgress?.({ type: 'doing', activity: `comparing step ${index + 1} of ${steps.length}` })
      recall.steps.push(...(await probeStep(store, chains.get(same[0].row.chain), same)))
    }
    if (recall.steps.length === 0) {
      throw new InputError(
        `${folder} has no finished attempt at a chain with reference solutions. Benchmark a mined chain.`,
      )
    }
    writeJson(recallPath(folder), recall)
  })
}

function firstTries(row: StepRow, { request, gradings }: StepHistory): FirstTry[] {
  return gradings.slice(0, 1).map(({ base, tree }) => ({ row, request, base, tree }))
}

async function probeStep(store: Store, chain: BenchmarkChain | undefined, tries: [FirstTry, ...FirstTry[]]) {
  const [{ row, request }] = tries
  const earlier = chain?.steps?.[row.position - 2]
  const before = earlier === undefined ? chain?.start?.tree : chain?.references?.[earlier]
  const after = chain?.references?.[row.step]
  if (!before || !after) return []
  const blocks = referenceBlocks(await readChange(store, before, after), request)
  const steps: Recall['steps'] = []
  for (const same of listGroups(tries, ({ base, tree }) => keyOf(base, tree))) {
    const [{ base, tree }] = same
    const written = blocks.length > 0 ? (await readChange(store, base, tree)).after : ''
    const counts = { referenceBlocks: blocks.length, recalledBlocks: countRecalled(blocks, written) }
    steps.push(...same.map(({ row: { attemptId, step } }) => ({ attemptId, step, ...counts })))
  }
  return steps
}

/** Two texts share a token where they share this many in a row around it. */
const runLength = 5
const fewestTokens = 30
const nearlyAll = 0.9

/** Tools write these, so two people who make the same change get the same text. */
const isGenerated = (path: string) => isManifest(path) || /\.(lock|snap|map|min\.js|svg)$/.test(path)

/** A change to a tree: its files as they were and as they became, and each paragraph that was added. */
interface TextChange {
  before: string
  after: string
  added: string[]
}

/** A paragraph that the developers added, and the positions of the tokens in it that the agent was not given. */
interface ReferenceBlock {
  tokens: string[]
  novel: number[]
}

export async function readChange(store: Store, from: TreeId, to: TreeId): Promise<TextChange> {
  const args = ['diff-tree', '-r', '--no-renames', '--no-ext-diff', '--no-prefix', '--unified=1000000', from, to]
  const lines = (await git(args, store.options()))
    .split(/^diff --git /m)
    .filter((file) => !isGenerated(/^.*? "?(\S+?)"?\n/.exec(file)?.[1] ?? ''))
    .flatMap((file) => ['', ...(file.split(/^@@ .*\n/m)[1] ?? '').split('\n')])
  const textOf = (marks: string) => lines.map((line) => (marks.includes(line[0] ?? '') ? line.slice(1) : '')).join('\n')
  return { before: textOf(' -'), after: textOf(' +'), added: textOf('+').split(/\n\s*\n/) }
}

/** The blocks that say enough, beyond the request and the files as they were, for a match to be remarkable. */
export function referenceBlocks({ before, added }: TextChange, request: string): ReferenceBlock[] {
  const given = runsIn(`${before}\n${request}`)
  return added.map(tokenise).flatMap((tokens) => {
    const shared = sharedWith(tokens, given)
    const novel = [...tokens.keys()].filter((index) => !shared.has(index))
    return novel.length >= fewestTokens ? { tokens, novel } : []
  })
}

/** How many of the blocks stand nearly verbatim in a text. Layout and the kind of quotes make no difference. */
export function countRecalled(blocks: ReferenceBlock[], text: string): number {
  const written = runsIn(text)
  return blocks.filter(({ tokens, novel }) => {
    const shared = sharedWith(tokens, written)
    return novel.filter((index) => shared.has(index)).length >= nearlyAll * novel.length
  }).length
}

function tokenise(text: string): string[] {
  return text.replaceAll("'", '"').match(/[\p{L}\p{N}_]+|\S/gu) ?? []
}

const runsOf = (tokens: string[]) =>
  tokens.slice(runLength - 1).map((_, start) => tokens.slice(start, start + runLength).join(' '))
const runsIn = (text: string) => new Set(runsOf(tokenise(text)))

function sharedWith(tokens: string[], runs: Set<string>): Set<number> {
  const starts = runsOf(tokens).flatMap((each, start) => (runs.has(each) ? start : []))
  return new Set(starts.flatMap((start) => Array.from({ length: runLength }, (_, offset) => start + offset)))
}
