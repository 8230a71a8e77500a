import type { MixedFile } from '../runner.js'

interface Section {
  name: string
  text: string
}

// pytest's reader splits lines as Python does, at more than `\n`.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they end a line
const afterLineEnd = /(?<=[\n\v\f\x1c-\x1e\x85\u2028\u2029]|\r(?!\n))/

function sectionsOf(text = ''): Section[] {
  const sections = [{ name: '', text: '' }]
  for (const line of text.split(afterLineEnd)) {
    const name = /^\uFEFF?\[([^#;]*)\]\s*([#;].*)?$/s.exec(line)?.[1]
    const last = sections.at(-1)
    if (name === undefined && last) last.text += line
    else sections.push({ name: name?.trim() ?? '', text: line })
  }
  return sections
}

function entryPattern(key: string): RegExp {
  return new RegExp(`^${key}[ \\t]*[=:](.*(?:\\r?\\n(?:[ \\t].*|[#;].*)?(?=\\r?\\n|$))*)`, 'm')
}

/** A value with its continuation lines, or undefined. */
export function iniValue(text: string | undefined, section: string, key: string): string | undefined {
  const found = sectionsOf(text).find(({ name }) => name === section)
  return entryPattern(key)
    .exec(found?.text ?? '')?.[1]
    ?.replace(/^\s*[#;].*/gm, '')
    .trim()
}

/** An INI file in which the sections that `isFrozen` accepts are the runner's. */
export function mixedIni(glob: string, isFrozen: (section: Section) => boolean): MixedFile {
  const join = (sections: Section[]) => sections.map(({ text }) => `${text.trim().replace(/\r\n/g, '\n')}\n`).join('\n')
  return {
    glob,
    freeze(frozen, current) {
      const wanted = sectionsOf(frozen).filter(isFrozen)
      const sections = sectionsOf(current)
      if (join(wanted) === join(sections.filter(isFrozen))) return current
      const others = sections.filter((each) => !isFrozen(each) && !wanted.some(({ name }) => name === each.name))
      return join([...others, ...wanted].filter(({ text }) => text.trim()))
    },
  }
}
