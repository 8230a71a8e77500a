import { groupBy } from '../../support/index.js'

/** One statement of a build script. */
export interface Statement {
  /** Equal for two versions of one statement. */
  key: string
  /** The white space and comments before it. */
  lead: string
  /** The statement, or the opening of its block. */
  code: string
  block?: { inner: Statement[]; end: string }
}

export interface ScriptRules {
  parse(text: string): Statement[]
  /**
   * The code to keep of a statement, which is absent on one side if it was added or removed. For a block, this decides
   * only its opening. `within` is the opening of the block around it.
   */
  choose(before: Statement | undefined, now: Statement | undefined, within: string): string | undefined
}

/**
 * A build script is a program, and any statement in it could turn a test off. So the frozen script is kept, with only
 * those of the current one's changes that the rules know to be about the product and its dependencies.
 */
export function freezeScript(rules: ScriptRules, frozen: string | undefined, current: string | undefined) {
  if (current === undefined || current === frozen) return frozen
  const now = rules.parse(current)
  const merged = merge(rules, rules.parse(frozen ?? ''), now, '')
  if (outline(merged) === outline(now)) return current
  return outline(merged) === outline(rules.parse(frozen ?? '')) ? frozen : `${print(merged)}\n`
}

function merge(rules: ScriptRules, frozen: Statement[], current: Statement[], within: string): Statement[] {
  const unpaired = groupBy(frozen, ({ key }) => key)
  const partners = new Map<Statement, Statement>()
  const following = new Map<Statement | undefined, Statement[]>()
  let last: Statement | undefined
  for (const now of current) {
    const before = unpaired.get(now.key)?.shift()
    if (before) partners.set(before, now)
    else following.set(last, [...(following.get(last) ?? []), now])
    last = before ?? last
  }
  const one = (before: Statement | undefined, now: Statement | undefined): Statement[] => {
    const model = (before ?? now) as Statement
    const code = rules.choose(before, now, within)
    if (!model.block || (code === undefined && !before)) return code === undefined ? [] : [{ ...model, code }]
    const inner = merge(rules, before?.block?.inner ?? [], now?.block?.inner ?? [], model.key)
    if (code === undefined && inner.length === 0) return []
    return [{ ...model, code: code ?? model.code, block: { ...model.block, inner } }]
  }
  const addedAfter = (before?: Statement) => (following.get(before) ?? []).flatMap((now) => one(undefined, now))
  return [...addedAfter(), ...frozen.flatMap((before) => [...one(before, partners.get(before)), ...addedAfter(before)])]
}

function outline(statements: Statement[]): string {
  return statements
    .map(({ code, block }) => code.replace(/\s*\n\s*/g, '\n') + (block ? `\0${outline(block.inner)}\0` : ''))
    .join('\n')
}

function print(statements: Statement[]): string {
  const printed = statements.map(({ lead, code, block }, at) => {
    const start = at === 0 || /\n|;/.test(lead) ? lead : `\n${lead}`
    return start + code + (block ? print(block.inner) + block.end : '')
  })
  return printed.join('')
}
