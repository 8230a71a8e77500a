/** What the first line of a heading or an item says besides its words. */
export interface Marks {
  /** What stands in its box. */
  tick?: string
  id?: string
  /** What the id counts, in lower case: "task" in "Task 3", and "us" in "US-003". */
  series?: string
  /** Without the box and a leading mark of being done. */
  words: string
  /** Without the id too. */
  title: string
  /** Struck out, or marked as done in words. */
  saysDone: boolean
  isOptional: boolean
  isParallel: boolean
}

const taskWords = 'task|step|(?:user )?story|ticket|issue|bug|item|fix|change|pr|commit'
export const stageWords = 'phase|stage|session|part|chunk|slice|wave|batch|iteration|round|feature'
const periodWords = 'sprint|milestone|week|day|epic'
export const isPhaseSeries = (series = '') => new RegExp(`^(${stageWords}|${periodWords})$`).test(series)

const checkbox = /^\[([ xX✓✔~/-]?)\](?![([:])(\\?\*(?=\s))?\s*/
const beforeTitle = String.raw`(?=[:\]*]| [-–—] )`
const leadingId = new RegExp(
  String.raw`^(?:\p{Extended_Pictographic}\ufe0f?\s*)*(?<opens>\*\*|\[)?` +
    String.raw`(?:(?<word>${taskWords}|${stageWords}|${periodWords}) #?(?<counted>(?:[a-z]{1,3}-?)?\d+(?:\.\d+)*[a-z]?|[a-z]${beforeTitle})` +
    String.raw`|(?<bare>T-?\d+[a-z]?|(?:[a-z]+-|[a-lnor-uw-z])\d+${beforeTitle}|\d+(?:\.\d+)+|#\d+|\d+(?=[.):])))` +
    String.raw`(?<star>\\?\*(?=\s))?(?:[.):]?(?<closes>\*\*|\])[.):]?|[.):])?(?:\s+(?:[-–—]\s+)?|(?<=\p{L} \d+:?)$)`,
  'iu',
)
const tags = /^((\[(P|US\d+)\]|\(P\))\s*)+/
const done = '(done|completed?|finished|shipped|dropped|cancell?ed)'
const doneMark = new RegExp(
  String.raw`^~~.*~~|^[✅✔✓]|[✅✔✓]\ufe0f?( ?\(?${done}\b.*)?$|[[(](✅ ?)?${done}[\])]$|^\[${done}\]|^done:| [-–—] ${done}$`,
  'iu',
)

export function readMarks(head: string): Marks {
  const [box = '', tick, starredBox] = checkbox.exec(head) ?? []
  const unboxed = head.slice(box.length).trim()
  // An open box outweighs a tick in the text.
  const saysDone = (tick === undefined ? doneMark : /^~~.*~~$/).test(unboxed.replaceAll('**', ''))
  const isCorrected = tick === ' ' && !saysDone && unboxed.startsWith('~~')
  const words = isCorrected ? unboxed : unboxed.replace(/^(~~|[✅✔✓]\ufe0f?\s*)/u, '')
  const found = leadingId.exec(words)
  const { opens, word, counted, bare, star, closes } = found?.groups ?? {}
  const title = words.slice(found?.[0].length)
  return {
    tick,
    id: counted ?? bare,
    series: (word ?? /^[a-z]+/i.exec(bare ?? '')?.[0])?.toLowerCase(),
    words: words.replace(tags, ''),
    title: (opens && !closes ? opens : '') + title.replace(tags, ''),
    saysDone,
    isOptional: Boolean(starredBox ?? star),
    isParallel: /[[(]P/.test(tags.exec(title)?.[0] ?? ''),
  }
}
