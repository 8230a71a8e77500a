export interface Targets {
  /** The file without the rules that cannot matter. */
  text: string
  /** The shell lines of the rules that can. */
  recipes: string[]
  includes: string[]
}

interface Block {
  /** Empty for what is not a rule, such as a variable. */
  names: string[]
  lines: string[]
}

/** The part of a Makefile or justfile that decides what these targets do. With none, the first rule is the target. */
export function targetsIn(text: string, wanted: string[], tool: 'make' | 'just'): Targets {
  const blocks = blocksOf(text, tool)
  const isGeneral = ({ names }: Block) => names.length === 0 || names.some((name) => /^\.|[%$]/.test(name))
  const kept = new Set(blocks.filter(isGeneral))
  const first = blocks.find((block) => !isGeneral(block))
  if (wanted.length === 0 && first) kept.add(first)
  for (let size = -1; size !== kept.size; ) {
    size = kept.size
    const lines = [...kept].flatMap((block) => block.lines)
    const mentioned = new Set([...wanted, ...lines.join(' ').split(/[\s:;()=|&]+/)])
    // A name made from a variable could be that of any rule.
    const anyRule = [...kept].some(
      ({ names, lines: [head = ''] }) => names.length > 0 && /:[^;]*\$[({].*[%:]/.test(head),
    )
    for (const block of blocks) if (anyRule || block.names.some((name) => mentioned.has(name))) kept.add(block)
  }
  const lines = blocks.filter((block) => kept.has(block)).flatMap((block) => block.lines)
  const variables = new Map([['MAKE', 'make']])
  for (const [, name = '', value = ''] of text.matchAll(/^(?:export )?(\w+)\s*[:?]*=\s*["']?(.*?)["']?$/gm))
    variables.set(name, value)
  const fill = (line: string) =>
    line.replace(/\$[({](\w+)[)}]|\{\{\s*(\w+)\s*\}\}/g, (all, a, b) => variables.get(a ?? b) ?? all)
  return {
    text: lines.join('\n'),
    recipes: lines.flatMap((line) => /^(?:\s+|[^=;]*:[^=;]*;\s*)[@+-]*(.*)/.exec(line)?.[1] ?? []).map(fill),
    includes: lines.flatMap((line) => /^(?:-?include|import\??)\s+(.*)/.exec(line)?.[1]?.match(/[^\s"']+/g) ?? []),
  }
}

function blocksOf(text: string, tool: 'make' | 'just'): Block[] {
  const blocks: Block[] = []
  for (const line of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    if (/^\s*$|^#|^\.PHONY\b/.test(line)) continue
    const rule = blocks.findLast(({ names }) => names.length > 0)
    const head = (tool === 'make' ? /^([^:=]+):(?!:?=)/ : /^@?([\w-]+)[^:]*:(?!=)/).exec(line)?.[1]
    const last = blocks.at(-1)
    if (/^\s/.test(line) && last)
      (last.names.length === 0 && rule && /^(if|else|endif)/.test(last.lines[0] ?? '') ? rule : last).lines.push(line)
    else blocks.push({ names: head?.trim().split(/\s+/) ?? [], lines: [line] })
  }
  return blocks
}
