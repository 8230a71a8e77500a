import { languageOf, type MaskedSource, maskSource } from './lexer.js'
import { declaresTest, findTestBlocks, locateTest, type TestBlock, type TextRange } from './test-blocks.js'

/** A file of tests without its comments, layout, kinds of quote or the tests' names, so that two versions can be compared. */
export interface NormalisedTests {
  /** The body of each test, or of each function of a helper. */
  tests: string[]
  /** The words of all that lies outside them. */
  rest: string[]
  /** The body of the test with these titles, if it can be found. */
  bodyOf(titles: string[]): string | undefined
}

/** Undefined for a language that is not known. */
export function normaliseTests(path: string, text: string): NormalisedTests | undefined {
  const language = languageOf(path)
  if (!language) return undefined
  const code = maskSource(text, language)
  const blocks = findTestBlocks(code)
  const leaves = blocks.filter((block, at) => (blocks[at + 1]?.start ?? block.end) >= block.end)
  const gaps = [...leaves, { start: text.length }].map(({ start }, at) => ({
    start: leaves[at - 1]?.end ?? 0,
    end: start,
  }))
  const normalise = (block: TestBlock) => {
    const words = wordsIn(code, block)
    const name = words.findIndex((word) => word === block.name || word.replace(/\\(.)/g, '$1') === `"${block.name}`)
    // A function that moves into a class gains a first parameter.
    const self = words[name + 1] === 'self' ? (words[name + 2] === ',' ? 2 : 1) : 0
    return words
      .filter((_, at) => at < name || at > name + self)
      .map((word) => `${word === 'it' ? 'test' : word} `)
      .join('')
  }
  return {
    tests: leaves.map(normalise),
    // A Go file names the package of whichever folder it is in.
    rest: gaps.flatMap((gap) => wordsIn(code, gap)).slice(language === 'go' ? 2 : 0),
    bodyOf(titles) {
      const block = locateTest(blocks, titles)
      return block && normalise(block)
    },
  }
}

/** Formatters add and remove parentheses, semicolons and last commas, so those do not count. */
function wordsIn({ masked, strings }: MaskedSource, { start, end }: TextRange): string[] {
  const texts = new Map(strings.filter(({ at }) => at >= start && at < end).map(({ at, text }) => [at, text]))
  const words = masked.slice(start, end).matchAll(/"[^"]*"|[\w$]+|,(?!\s*[)\]}])|[^\s();,]/g)
  return [...words].map(({ 0: word, index }) => (word.startsWith('"') ? `"${texts.get(start + index)}` : word))
}

const imports =
  /^[ \t]*(import\b[^'"();]*\bfrom\s*['"].*|(const|let|var) [^=;]+= require\(['"][^'"]+['"]\)[.\w]*;?$|from \S+ import (\([^)]*\)|.*)|import (\([^)]*\)|[\w.].*|".*"$)|use [^;]*;|require(_relative)? ['"][^'"]+['"]$)/gm

/** Whether a file's new text is its old one with more tests and imports, and nothing else that could bear on the old tests. */
export function hasOnlyGainedTests(path: string, before: string, after: string): boolean {
  const language = languageOf(path)
  if (!language) return false
  const names = new Set(findTestBlocks(maskSource(before, language)).map(({ name }) => name))
  const code = maskSource(after, language)
  const isTest = (block: TestBlock) =>
    language === 'ruby' || language === 'php'
      ? declaresTest(code, block) || /^\s*(RSpec\.)?(describe|context)\b/.test(after.slice(block.start, block.end))
      : language === 'javascript' ||
        /^(test|Test(?!Main$))/.test(block.name) ||
        /^\s*(#\[(\w+::)?test|@\w*Test)/.test(after.slice(block.start, block.end))
  let [rest, done] = ['', 0]
  for (const block of findTestBlocks(code)) {
    if (block.start < done || names.has(block.name) || !isTest(block)) continue
    const above = after.slice(done, block.start)
    // PHPUnit reads a test's annotations from the comment above it.
    rest += language === 'php' ? above.replace(/\/\*\*(?:(?!\*\/)[\s\S])*\*\/\s*$/, '') : above
    done = block.end
  }
  const essentials = (text: string) => text.replace(imports, '').replace(/[\s;]+/g, '')
  return essentials(rest + after.slice(done)) === essentials(before)
}

/** The examples that run as tests from a file's documentation: Python's `>>>`, and Rust's fenced blocks. */
export function findDocExamples(text: string): string[] {
  const python = text.match(/^[ \t]*>>> .*(?:\r?\n(?![ \t]*(?:>>> |"""|'''|```|\r?$)).*)*/gm) ?? []
  const fenced = [...text.matchAll(/\/\/[/!] *```(.*)([\s\S]*?)\/\/[/!] *```/g)]
  const rust = fenced.flatMap(([, kind = '', body = '']) => (/^(rust|should_panic|,)*$/.test(kind.trim()) ? body : []))
  return [...python, ...rust].map((example) => example.replace(/\s+/g, ''))
}
