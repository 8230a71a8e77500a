import type { LineReporter } from '../problems.js'

const invisible = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g

export function plainSpaces(text: string): string {
  return text.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, ' ')
}

export function withoutInvisible(text: string): string {
  return plainSpaces(text).replace(invisible, '')
}

/** Undoes what editors and keyboards substitute. For text that is matched, never for text that is passed on. */
export function normaliseTyped(text: string): string {
  return withoutInvisible(text)
    .replace(/&nbsp;/gi, ' ')
    .replace(/&amp;/gi, '&')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\ufe0e|\ufe0f/g, '')
    .replace(/[‘’‚ʼ´]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/…/g, '...')
    .replace(/、/g, ',')
    .replace(/\s+/g, ' ')
    .trim()
}

/** Removes bold and italics around the whole text, but not the stars of a glob. */
export function withoutEmphasis(text: string): string {
  const inner = /^(\*{1,3}|_{1,3})(?![/*]|\.\w+\.\*$)(.+?)\1$/.exec(text) ?? /^<(b|i|em|strong)>(.+)<\/\1>$/i.exec(text)
  const [, mark = '', words] = inner ?? []
  // In `**a**, **b**` the first and last marks are not a pair.
  const closes = /^[*_]/.test(mark) ? [' ', ',', '，', ':', '<'].map((next) => mark + next) : [`</${mark}>`]
  return words && !closes.some((close) => words.includes(close)) ? withoutEmphasis(words.trim()) : text
}

/** The words of a header, an id or a short answer, without any markup. */
export function bareWords(text: string): string {
  const words = normaliseTyped(text)
    .replace(/<!--.*?-->|<\/?(b|i|u|em|strong|code|a)( [^>]*)?>/gi, '')
    .replace(/<\/?br\s*\/?>/gi, ' ')
    .replace(/\[([^\]]+)\]\([^)]*\)/g, '$1')
    .replace(/\\(?=\p{P})|[*`]/gu, '')
    .replace(/(?<![\p{L}\d_])_+|_+(?![\p{L}\d_])/gu, '')
  return normaliseTyped(words)
}

/** Whether a cell says that there is nothing. An empty cell says nothing at all. */
export function saysNone(text: string): boolean {
  return /^\(?(-+|none|nothing|no|nil|n\/?a|∅|&[mn]dash;)\.?\)?$/i.test(bareWords(text))
}

/** `yes` or `no` in any of their usual spellings, with or without a remark after it. */
export function readYesNo(text: string): boolean | undefined {
  const answer = bareWords(text)
    .toLowerCase()
    .replace(/(?<=\S)( ?\(.*\)| - .*|[,;] .*|: .*|[.!])$/, '')
    .replace(/\p{Emoji_Modifier}/gu, '')
  if (saysNone(answer) || /^\[ ?\]$/.test(answer)) return false
  const votes = (answer.match(/[\p{L}\d:_[\]]+|\S/gu) ?? []).map((word) => {
    if (/^(yes|y|yep|true|on|1|x|\[x\]|foundation|:(white|heavy)_check_mark:|[✓✔✅☑☒🗸🗹√👍🟢])$/u.test(word)) return true
    return /^(no|n|nope|false|off|0|leaf|:x:|[✗✘✕✖×❌❎☐⬜🚫⛔👎🔴])$/u.test(word) ? false : undefined
  })
  return votes.every((vote) => vote === votes[0]) ? votes[0] : undefined
}

/** A command is never changed, so characters that an editor may have put into it only get a warning. */
export function warnOfSubstitutes(command: string, report: LineReporter): void {
  const warnOf = (pattern: RegExp, advice: string) => {
    if (command.search(pattern) >= 0) report.warn(`The command \`${command}\` holds ${advice}.`)
  }
  warnOf(
    /[‘’“”]/,
    'curly quotes, which a shell does not read as quotes. If an editor put them there, retype them straight',
  )
  warnOf(/\s[–—]\w/, 'a long dash where an option starts. If an editor put it there, retype it as - or --')
  warnOf(invisible, 'an invisible character. Retype it')
}
