// How people ask, in English, for a test that is written before its code.

import { imperative } from '../../backlogs/markdown/names.js'
import { bareWords } from '../../markdown/typed-text.js'
import type { RequestParts } from '../request-parts.js'

/**
 * `failing-test` says that its test fails for now. `new-test` writes tests and does not say. `old-test` tests what exists.
 * `sees-failure` runs a test to see it fail, and `chore` only runs or commits something.
 */
export type TaskKind = 'failing-test' | 'new-test' | 'old-test' | 'sees-failure' | 'chore' | 'code'

const pattern = (...alternatives: string[]) => new RegExp(alternatives.join('|'), 'im')

const label = String.raw`^\P{L}*(?:(?:step \d+|red|tdd|tests?)[:\])] ?|(?:first|then),? )*`
const adjectives = String.raw`(?:(?!(?:with|and|to|for|of|in|on|that|when) )\S+ ){0,5}`
// "Add a failing test count to the page" asks for no test.
const tests = String.raw`(?:tests?|specs?)(?: cases?| suite| file)?(?= ?(?:$|[^\p{L}\s])| (?:for|of|in|to|that|which|first|and|then|on|at|with|before|where|against|\S+ing)\b)`
// "Unit tests are failing on CI" asks for none either.
const bugReport = '(?:is|are|fails?|keeps?|still|hangs?|crash|break|time out|in|on)'
const testTask = new RegExp(
  [
    `${label}(?:write|add|create|draft|extend|start with) ${adjectives}${tests}`,
    `${label}(?:an? )?(?:(?:failing|red|unit|contract|integration|e2e|end-to-end|acceptance|regression|api|component) )+tests?\\b(?! ${bugReport}\\b)`,
    `${label}(?:tests? (?:for|that)|(?:reproduce|capture|demonstrate|pin) .* (?:with|in|as) ${adjectives}${tests})`,
  ].join('|'),
  'iu',
)
// What a test is about often fails too: "a wrong password should fail", "it fails with 402", "that fails if the key is missing".
const fails = `(?:fails?|(?:is|are|be|go|goes) (?:red|failing))`
const forNow = String.raw` (?:today|now|for now|until|first|at first|initially|before|because|since|as expected|for the \w+ reason|on main|(?:on|against|with) the current)\b`
const andNoMore = `(?: ?(?:$|[.,;:()-])|${forNow})`
const modal = '(?:should|must|will|(?:(?:is|are) )?expected to)'
const theTest = String.raw`(?:\btests?|(?:^|[(,;.:-] ?|\b(?:see|watch|verify|confirm|check|ensure|sure)(?: that)? )(?:it|they|them|these))`
const asksForTestsFirst = [
  String.raw`(?<!flaky |failing |broken |slow )\btests?[ -]first\b|\bTDD\b|\bbefore (?:the |any )?implement`,
  String.raw`\b(?:tests?|they)(?: all)? ${modal} ${fails}${andNoMore}|\b(?:write|start with) (?:\S+ )?failing tests?\b`,
]
const testsComeFirst = pattern(...asksForTestsFirst)
const failsForNow = pattern(
  ...asksForTestsFirst,
  String.raw`\bfailing (?:\S+ ){0,2}(?:tests?|specs?)\b|\bred (?:tests?|specs?) (?:for|of|that|in)\b|[([](?:red|failing)[)\]]|^\W*red:`,
  `(?:${theTest}(?: that| which| all)?(?: ${modal})?|(?:^|[(,;.-]) ?${modal}) ${fails}${andNoMore}`,
  String.raw`\b(?:currently|still|initially) ${fails}\b|\b(?:that|which|should|must|will|to) ${fails}${forNow}|^\W*expected:? fail`,
  String.raw`\b(?:does not|doesn't) exist yet\b`,
)
const writesCode = pattern(
  String.raw`(?:^\W*|[.,;:] |\b(?:and|then) )(?:implement|fix|(?:make|get) (?!sure)(?:\S+ ){1,3}(?:to )?(?:pass|green))\b(?!:)`,
  String.raw`\b(?:and|then) (?:(?:add|build|create|change|update|write) )?(?:the |a )?(?:minimal )?(?:code|implementation|fix|feature)\b`,
  String.raw`^\W*(?:step \d+: )?write (?:the )?(?:minimal )?(?:code|implementation)\b`,
  String.raw`\bthen (?:add|build|create|change|update|write) (?!.*\btests?\b)`,
)
const aboutOldCode = /\b(existing|current|legacy|untested|missing tests|coverage|characteri[sz]ation|additional)\b/i
const looksOn = new RegExp(`${label}(?:run|verify|confirm|check|watch|see|ensure|make sure)\\b`, 'iu')
const chore = new RegExp(`${label}(?:(?:re-?)?run (?:\\S+ ){0,3}(?:it|them|tests?|suite|pytest)\\b|commit\\b)`, 'iu')

export const saysMakeItPass = (title: string) =>
  /\b(make|get) (it|them|th\w+ (new |failing )?tests?) (to )?(pass|green)|\bminimal (code|implementation)|^\W*(implement|fix) it\b/i.test(
    title,
  )
export const namesTests = (heading: string) => /\btests\b|\btdd\b/i.test(heading)
const isTestFirstHeading = (heading: string) =>
  /\btests? for (user )?story\b/i.test(bareWords(heading)) || (namesTests(heading) && saysTestsFailFirst(heading))

/** Whether a text says that tests come before their code. */
export const saysTestsFailFirst = (text: string) => testsComeFirst.test(linesOf(text).join('\n'))

/** Whether a task's own text says that its test fails for now. */
export const saysTestFails = (text: string) => failsForNow.test(linesOf(text).join('\n'))

export function kindOfTask({ own, context, place }: RequestParts): TaskKind {
  const lines = linesOf(own)
  const [title = ''] = lines
  const text = lines.join('\n')
  if (writesCode.test(text)) return 'code'
  if (looksOn.test(title) && failsForNow.test(text)) return 'sees-failure'
  if (chore.test(title)) return 'chore'
  // Under "Add sorting", a line about its test is a detail.
  const asksForTest = testTask.test(title) || (!imperative.test(title) && testTask.test(lines[1] ?? ''))
  if (asksForTest && failsForNow.test(text)) return 'failing-test'
  if (asksForTest && aboutOldCode.test(title)) return 'old-test'
  if (isTestFirstHeading(place.at(-1) ?? '')) return 'failing-test'
  // A spec that nothing calls failing may be a document.
  const isDocument = /\bspecs?\b/i.test(title) && !/test|[._]spec|spec\//i.test(text)
  if ((asksForTest && !isDocument) || /^test /i.test(title))
    return saysTestsFailFirst(context) ? 'failing-test' : 'new-test'
  return 'code'
}

/** Without fenced code, and cut to a length at which the patterns stay quick. */
function linesOf(text: string): string[] {
  const lines = text.replace(/^ *(```|~~~).*?^ *\1/gms, '').split('\n')
  return lines.map((line) => bareWords(line.slice(0, 1000))).filter(Boolean)
}
