import { isManifest } from '../../environment/index.js'
import { git, type Store, type TreeId } from '../../store/index.js'

/** Two texts share a token where they share this many in a row around it. */
const runLength = 5
const fewestTokens = 30
const nearlyAll = 0.9

/** Tools write these, so two people who make the same change get the same text. */
const isGenerated = (path: string) => isManifest(path) || /\.(lock|snap|map|min\.js|svg)$/.test(path)

/** A change to a tree: its files as they were and as they became, and each paragraph that was added. */
export interface TextChange {
  before: string
  after: string
  added: string[]
}

/** A paragraph that the developers added, and the positions of the tokens in it that the agent was not given. */
export interface ReferenceBlock {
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
