// Grading reads source through this lexer, and not through `parseSource`. The verifier of an exported task must reach
// the same verdicts with nothing but Node, so it cannot load a native parser.

/** Kotlin counts as Java, since their comments and strings are written alike. */
export type SourceLanguage = 'python' | 'javascript' | 'go' | 'rust' | 'java' | 'ruby' | 'php'

/** Source code in which a pattern can search for code without matching inside a comment or a string. */
export interface MaskedSource {
  language: SourceLanguage
  text: string
  /** As long as `text`, with comments and the insides of strings blanked. */
  masked: string
  /** Strings as they are written, without their quotes. Python's docstrings are comments. */
  strings: { at: number; text: string }[]
}

const endings: [RegExp, SourceLanguage][] = [
  [/\.py$/, 'python'],
  [/\.[cm]?[jt]sx?$/, 'javascript'],
  [/\.go$/, 'go'],
  [/\.rs$/, 'rust'],
  [/\.(java|kt)$/, 'java'],
  [/\.rb$/, 'ruby'],
  [/\.php$/, 'php'],
]

const slashComment = String.raw`(?<comment>//.*|/\*[^]*?\*/)`
const double = String.raw`"(?:[^"\\\n]|\\[^])*"`
const single = String.raw`'(?:[^'\\\n]|\\[^])*'`
const triple = String.raw`"""(?:[^\\]|\\[^])*?"""|'''(?:[^\\]|\\[^])*?'''`
const docstring = String.raw`(?=["'])(?<=(?:^|:)\s*\n[ \t]*r?|^r?)(?:${triple})`
const regularExpression = String.raw`/(?<=(?:[(,=:[!&|?;{]\s{0,40}|return )/)(?![*/])(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/`
const longSingle = String.raw`'(?:[^'\\]|\\[^])*'`
const interpolation = String.raw`\{[^{}\n]*\}`
/** The lines of a here document, which begin below the line that opens it. */
const hereDocument = (opener: string) =>
  String.raw`(?<=${opener}["']?(?<tag>[A-Z][A-Z_\d]*)\b.*\r?\n)(?:[^]*?\n)??[ \t]*\k<tag>\b`
const percentLiteral = (open: string, close: string) => {
  const plain = `[^\\\\\\${open}\\${close}]|\\\\[^]`
  return `%(?<![\\w)\\]]%)[qQwWiIr]?\\${open}(?:${plain}|\\${open}(?:${plain})*\\${close})*\\${close}`
}
const tokens: Record<SourceLanguage, string[]> = {
  python: ['(?<comment>#.*)', `(?<docstring>${docstring})`, triple, double, single],
  javascript: [slashComment, double, single, '`(?:[^`\\\\]|\\\\[^])*`', regularExpression],
  go: [slashComment, double, single, '`[^`]*`'],
  rust: [
    slashComment,
    String.raw`\br(?<marks>#*)"[^]*?"\k<marks>`,
    String.raw`"(?:[^"\\]|\\[^])*"`,
    String.raw`'(?:[^'\\\n]|\\[^'\n]*|\\')'`,
  ],
  java: [slashComment, triple, double, single],
  ruby: [
    hereDocument('<<[~-]?'),
    String.raw`(?<comment>#.*|(?<=^|\n)=begin\b[^]*?\n=end)`,
    String.raw`"(?:#${interpolation}|#(?!${interpolation})|[^"\\#]|\\[^])*"`,
    longSingle,
    ...[percentLiteral('(', ')'), percentLiteral('[', ']'), percentLiteral('{', '}')],
    regularExpression,
    String.raw`/(?<=[\w~] /)(?![ =])(?:[^/\\\n]|\\.)+/`,
  ],
  php: [
    hereDocument('<<< ?'),
    String.raw`(?<comment>(?://|#(?!\[)).*|/\*[^]*?\*/)`,
    String.raw`"(?:[^"\\]|\\[^])*"`,
    longSingle,
  ],
}

export function languageOf(path: string): SourceLanguage | undefined {
  return endings.find(([ending]) => ending.test(path))?.[1]
}

/** Whether one name that is missing keeps a whole file or package of tests from running. */
export const isCompiledLanguage = (language: SourceLanguage) => ['go', 'rust', 'java'].includes(language)

export function maskSource(text: string, language: SourceLanguage): MaskedSource {
  const strings: MaskedSource['strings'] = []
  const blank = (part: string) => part.replace(/[^\n]/g, ' ')
  let [masked, done, depth] = ['', 0, 0]
  for (const { 0: token, index: at, groups } of text.matchAll(new RegExp(tokens[language].join('|'), 'g'))) {
    const code = text.slice(done, at)
    depth += bracketsOpenedBy(code)
    // Inside brackets, a string after a colon is a value, such as a dictionary's.
    const isComment = groups?.comment !== undefined || (groups?.docstring !== undefined && depth === 0)
    masked += code + (isComment ? blank(token) : `"${blank(token.slice(1, -1))}"`)
    done = at + token.length
    if (!isComment) strings.push({ at, text: /^("""|'''|r#*"|.)(.*?)(?:\1|"#*)$/s.exec(token)?.[2] ?? token })
  }
  return { language, text, masked: masked + text.slice(done), strings }
}

function bracketsOpenedBy(code: string): number {
  return (code.match(/[([{]/g)?.length ?? 0) - (code.match(/[)\]}]/g)?.length ?? 0)
}

export function identifiersIn(text: string): Set<string> {
  return new Set(text.match(/[A-Za-z_$][\w$]*/g))
}

/** The position of the first character from `start` on that lies outside all brackets, and at which `ends` holds. */
export function findOutside(masked: string, start: number, ends: (at: number) => boolean): number {
  for (let at = start, depth = 0; at < masked.length; at++) {
    const character = masked[at] ?? ''
    if (depth === 0 && ends(at)) return at
    if ('([{'.includes(character)) depth++
    else if (')]}'.includes(character) && --depth < 0) return at
  }
  return masked.length
}

/** The position after the bracket that closes the one at `open`. */
export function afterClosing(masked: string, open: number): number {
  return findOutside(masked, open + 1, () => false) + 1
}
