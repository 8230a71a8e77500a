import { parse, type SyntaxNode } from 'unbash'
import { walk } from './syntax-tree.js'

type Finder = (node: SyntaxNode, script: string) => SyntaxNode[]

const nodesIn = (root: SyntaxNode) => walk(root).map(({ node }) => node)
const substitutionsIn = (root: SyntaxNode) =>
  nodesIn(root).filter((node) => node.type === 'CommandExpansion' && node.text.startsWith('$('))
/** A command that is continued over several lines is more likely a check with options, so it stays. */
const isOnOneLine = ({ pos, end }: SyntaxNode, script: string) => !script.slice(pos, end).includes('\n')

/** `test "$(node shop.js)" = 70`, and `total=$(node shop.js)`. */
const capturedOutput: Finder = (node) => {
  const isTest = node.type === 'TestCommand' || (node.type === 'Command' && /^(test|\[)$/.test(node.name?.value ?? ''))
  // Several conditions in one `[[ ]]` are more likely to guard a check than to compare the product's output.
  if (isTest) return nodesIn(node).some(({ type }) => type === 'TestLogical') ? [] : substitutionsIn(node)
  if (node.type === 'Case') return substitutionsIn(node.word)
  return node.type === 'Assignment' && /^\w+="?\$\(/.test(node.text) ? substitutionsIn(node).slice(0, 1) : []
}

/** `node shop.js | grep -q 70`. */
const pipedToComparison: Finder = (node, script) => {
  // `|&` takes in the errors too, as a script does to filter a check's noise.
  const [first, second] = node.type === 'Pipeline' && node.operators[0] === '|' ? node.commands : []
  if (!first || !second || !/^(grep|diff|cmp|jq -e)\b/.test(script.slice(second.pos, second.end))) return []
  const last = first.type === 'Subshell' ? first.body.commands.at(-1)?.command : first
  const writer = last?.type === 'AndOr' ? last.commands.at(-1) : last
  return writer?.type === 'Command' && isOnOneLine(writer, script) ? [writer] : []
}

const fileHandler = /^(cat|tail|head|echo|printf|rm|mv|cp)$/

/** A command that shows or moves a file decides nothing by its content, unless a pipe or a substitution reads on. */
const onlyHandlesFiles: Finder = (root) => {
  if (root.type !== 'Script' || root.pos > 0) return []
  const nodes = nodesIn(root)
  const readers = nodes.filter(({ type }) => /^(Pipeline|CommandExpansion|ProcessSubstitution)$/.test(type))
  const isRead = new Set(readers.flatMap(nodesIn))
  const handlers = nodes.filter((node) => node.type === 'Command' && fileHandler.test(node.name?.value ?? ''))
  return handlers.filter((node) => !isRead.has(node))
}

/** `node shop.js > out`, where the script then reads `out`. After `&>` or `2>&1` the file is a log, and the exit code counts. */
const writtenForLater: Finder = (node, script) => {
  const redirects = node.type === 'Command' && isOnOneLine(node, script) ? node.redirects : []
  const output = redirects.filter((each) => each.type === 'Redirect').find(({ operator }) => operator.includes('>'))
  const file = output && /^>>?$/.test(output.operator) ? output.target : undefined
  if (!file || file.value.startsWith('/dev/') || script.split(file.text).length <= 2) return []
  return replaceNodes(script, onlyHandlesFiles, 'true').split(file.text).length > 2 ? [node] : []
}

/** A script without the commands whose output it only compares. Those are what it judges, and the rest is the judge. */
export function withoutComparedCommands(script: string): string {
  const uncaptured = replaceNodes(script, capturedOutput, 'output')
  return replaceNodes(replaceNodes(uncaptured, pipedToComparison, 'true'), writtenForLater, 'true')
}

function replaceNodes(script: string, find: Finder, replacement: string): string {
  const nodes = nodesIn(parse(script))
  // Positions between nested backticks count from those, and not from the start of the script.
  const displaced = new Set(nodes.filter((node) => node.type === 'Script' && node.source).flatMap(nodesIn))
  const found = nodes.flatMap((node) => find(node, script)).filter((node) => !displaced.has(node))
  let [result, done] = ['', 0]
  for (const { pos, end } of found.sort((a, b) => a.pos - b.pos)) {
    if (pos < done) continue
    result += script.slice(done, pos) + replacement
    done = end
  }
  return result + script.slice(done)
}
