import { afterClosing, maskSource } from '../../support/index.js'
import type { Surface } from '../runner.js'

const testItem =
  /#\[(?:cfg\(test\)|(?:\w+::)?(?:rs)?test\b[^\]]*)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))? )?(?:async )?((?:mod|fn) \w+)[^{;]*\{/g

/** The outermost test modules and test functions of a file, by name. */
function testItemsOf(text: string): { name: string; start: number; end: number }[] {
  const { masked: bare } = maskSource(text, 'rust')
  const items: ReturnType<typeof testItemsOf> = []
  for (const { 0: head, 1: name = '', index: start } of bare.matchAll(testItem)) {
    if (start >= (items.at(-1)?.end ?? 0)) items.push({ name, start, end: afterClosing(bare, start + head.length - 1) })
  }
  return items
}

/** Puts back the old text of each test module that is still there. One that has gone shows as missing tests. */
function freeze(frozen: string | undefined, current: string | undefined): string | undefined {
  if (frozen === undefined || current === undefined) return current
  const old = testItemsOf(frozen)
  let [text, done] = ['', 0]
  for (const { name, start, end } of testItemsOf(current)) {
    const at = old.findIndex((item) => item.name === name)
    const [item] = at === -1 ? [] : old.splice(at, 1)
    if (!item) continue
    text += current.slice(done, start) + frozen.slice(item.start, item.end)
    done = end
  }
  return text + current.slice(done)
}

/** A file's test modules alone, without their imports. */
export function inlineRustTestText(text: string): string {
  return testItemsOf(text)
    .map(({ start, end }) => text.slice(start, end).replace(/\buse [^;]*;/g, ''))
    .join('\n')
}

/** Rust keeps unit tests in the source files, or in a module of their own beside them. */
export const inlineRustTests: Surface = {
  tests: ['**/src/**/{test,tests,*_test,*_tests}.rs', '**/src/**/tests/**'],
  settings: [],
  mixed: [{ glob: '**/*.rs', freeze }],
}
