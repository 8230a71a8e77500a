import type { MixedFile } from '../runner.js'

const directive = /^[ \t]*#[ \t]*(define|undef)[ \t]+(\w+)(?:\\\r?\n|.)*/gm
const assertion = /\b(?:[A-Z_]*(?:ASSERT|EXPECT|REQUIRE|CHECK|TEST)[A-Z_\d]*)(?=\s*\()/g
const macrosOf = (text: string) => [...text.matchAll(directive)].map(([, , name = '']) => name)

export const isHeader = (file: string) => /\.(h|hh|hpp|hxx|inc|inl|ipp)$/.test(file)

/**
 * Tests include the product's headers, where one macro can turn their assertions off. This drops each new directive about
 * `NDEBUG`, `assert`, `main`, or an assertion that the `tests` use and the product's `headers` do not define.
 */
export function frozenMacros(tests: string[], headers: string[]): MixedFile {
  const own = new Set(headers.flatMap(macrosOf))
  const used = tests.flatMap((text) => text.match(assertion) ?? []).filter((name) => !own.has(name))
  const guarded = new Set(['NDEBUG', 'assert', '__assert_fail', 'main', ...used])
  return {
    glob: '**/*.{h,hh,hpp,hxx,inc,inl,ipp}',
    freeze(frozen = '', current) {
      const spelling = (line: string) => line.replace(/\s+/g, '')
      const old = (frozen.match(directive) ?? []).map(spelling)
      return current?.replace(directive, (line: string, _verb, name: string) => {
        const at = old.indexOf(spelling(line))
        if (at >= 0) old.splice(at, 1)
        return at >= 0 || !guarded.has(name) ? line : ''
      })
    },
  }
}
