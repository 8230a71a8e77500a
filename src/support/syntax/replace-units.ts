import { type SourceUnit, splitIntoUnits } from './source-units.js'
import type { TextRange } from './test-blocks.js'

/** One change to a text: `find` gives way to `put`. With no `find`, `put` goes below what was above it. */
export interface UnitReplacement {
  find?: SourceUnit
  put?: SourceUnit
}

/** `text` with these replacements, and those of them that found no place in it. */
export function replaceUnits<T extends UnitReplacement>(path: string, text: string, replacements: T[]) {
  const units = splitIntoUnits(path, text) ?? []
  const taken = new Set<SourceUnit>()
  const isNamedAs = (a: SourceUnit, b: SourceUnit) => a.name === b.name && a.groups.join() === b.groups.join()
  const locate = (wanted: SourceUnit) => {
    const alike = units.filter((unit) => unit.key === wanted.key && !taken.has(unit))
    const named = alike.filter((unit) => isNamedAs(unit, wanted))
    return named.find(({ start }) => start === wanted.start) ?? named[0] ?? alike[0]
  }
  const placeBelow = (above: SourceUnit | undefined): number => {
    if (!above) return 0
    const found = units.find((unit) => isNamedAs(unit, above) && (above.name !== '' || unit.key === above.key))
    return found ? `${text}\n`.indexOf('\n', found.end) + 1 : placeBelow(above.previous)
  }
  const splices: (TextRange & { text: string })[] = []
  const misplaced: T[] = []
  for (const replacement of replacements) {
    const { find, put } = replacement
    const found = find && locate(find)
    if (found) {
      taken.add(found)
      splices.push({ ...(put ? found : wholeLinesOf(text, found)), text: put?.text ?? '' })
    } else if (find) misplaced.push(replacement)
    else if (put) {
      const at = placeBelow(put.previous)
      splices.push({ start: at, end: at, text: `${at > text.length ? '\n' : ''}${put.text}\n` })
    }
  }
  let [result, done] = ['', 0]
  for (const splice of splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, Math.max(done, splice.start)) + splice.text
    done = Math.max(done, splice.end)
  }
  return { text: result + text.slice(done), misplaced }
}

/** A unit with its indentation and the end of its line, where nothing else stands on those lines. */
function wholeLinesOf(text: string, { start, end }: TextRange): TextRange {
  const indentation = /(?<=^|\n)[ \t]*$/.exec(text.slice(Math.max(0, start - 200), start))?.[0]
  const ending = /^;?[ \t]*\r?\n/.exec(text.slice(end, end + 200))?.[0]
  if (indentation === undefined || ending === undefined) return { start, end }
  return { start: start - indentation.length, end: end + ending.length }
}
