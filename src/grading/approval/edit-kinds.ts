import { isDeepStrictEqual } from 'node:util'
import { installScriptsOf, isExpectedData } from '../../runners/index.js'
import type { EditKind } from '../../store/index.js'
import { afterClosing, languageOf, maskSource, type SourceUnit } from '../../support/index.js'
import { isSnapshot } from '../protection/test-edits.js'
import type { UnitEdit } from './compare-units.js'

const skipMark =
  /\. (skip\w*|Skip\w*|xfail|todo|fails|failing|only|importorskip|expectedFailure)\b|\b(skip|todo) :|^x(it|test|describe) |@ (skip\w*|Disabled|Ignore)\b|# \[ ignore\b|\bdo (skip|pending)\b|^def (\( \) )?skip\b|^(skip|pending) |^[fx](it|describe|context|specify) |\bmarkTest(Skipped|Incomplete)\b/g

/** Where a table of cases opens: in `parametrize(…)`, `each(…)`, a loop over a list, or a Go slice or map of structs. */
const tableStart =
  /\b(parametrize|each|for|expand)\s*\(|\b(in|of)\s*[[(]|(\]\s*struct\s*\{[^{}]*\}|\[\w*\]\w*(?:[Cc]ase|[Tt]est)\w*)\s*\{/g
const listDeclaration =
  /^((export )?(const|let|var) )?[\w$]+ (: [^=]+)?= (\[|map \[)|^(describe \. each|@ .*parametrize|for)\b/

export function kindOfUnitEdit({ old, now }: UnitEdit): EditKind {
  const countSkips = (unit?: SourceUnit) => unit?.key.match(skipMark)?.length ?? 0
  if (countSkips(now) > countSkips(old)) return 'skipped'
  if (!old?.isTest) return old && now && listDeclaration.test(old.key) ? 'parameters' : 'other'
  if (!now) return 'deleted'
  const [before, after] = [withoutTables(old), withoutTables(now)]
  return before !== undefined && before === after ? 'parameters' : 'expectation'
}

/** A test's text without its tables of cases, its name and its layout. Undefined if it has no table. */
function withoutTables({ path, text, name }: SourceUnit): string | undefined {
  const { masked } = maskSource(text, languageOf(path) ?? 'javascript')
  let [rest, done] = ['', 0]
  for (const { 0: start, index } of masked.matchAll(tableStart)) {
    if (index < done) continue
    const open = index + start.length - 1
    rest += text.slice(done, open)
    done = afterClosing(masked, open)
  }
  return done === 0 ? undefined : (rest + text.slice(done)).replace(name, '').replace(/[\s'";,]/g, '')
}

/** The kind of an edit to a file that is not compared test by test. */
export function kindOfFileEdit(path: string, old: string | undefined, now: string | undefined): EditKind {
  if (!isDeepStrictEqual(installScriptsOf(path, old), installScriptsOf(path, now))) return 'install'
  return isExpectedData(path) || isSnapshot(path) ? 'expectation' : 'other'
}
