import { escapeRegExp, InputError, messageOf } from '../../support/index.js'
import { splitJsonLine } from './json-lines.js'

/** A mask that a person gave. It replaces what it hides in a line, and tells `onHide` what that was. */
export type UserMask = (line: string, onHide: (text: string) => void) => string

export const maskPlaceholder = '<masked>'

/** Reads a JSON path such as `$.items[*].id` or `$..id`, or else a regular expression. */
export function compileUserMask(typed: string): UserMask {
  return /^\$[.[]/.test(typed) ? pathMask(typed) : patternMask(typed)
}

function pathMask(typed: string): UserMask {
  const wild: Record<string, string> = { '..': '.*\\.', '[*]': '\\[\\d+\\]', '.*': '\\.[\\w-]+' }
  const steps = typed.split(/(\.\.|\[\*\]|\.\*)/).map((step, index) => (index % 2 ? wild[step] : escapeRegExp(step)))
  const named = new RegExp(`^${steps.join('')}($|[.[])`)
  return (line, onHide) => {
    const [path, value = ''] = splitJsonLine(line) ?? []
    if (!path || !named.test(path) || /^(null|\[\]|\{\})$/.test(value)) return line
    onHide(value)
    return `${path} = ${maskPlaceholder} ${value.startsWith('"') ? 'string' : /^[tf]/.test(value) ? 'boolean' : 'number'}`
  }
}

/** Where the expression has a group, only that is hidden. */
function patternMask(typed: string): UserMask {
  const pattern = compile(typed)
  return (line, onHide) => {
    let [masked, end] = ['', 0]
    for (const { indices = [] } of line.matchAll(pattern)) {
      const [from, to] = indices[1] ?? indices[0] ?? [0, 0]
      if (from === to || from < end) continue
      onHide(line.slice(from, to))
      masked += line.slice(end, from) + maskPlaceholder
      end = to
    }
    return masked + line.slice(end)
  }
}

function compile(typed: string): RegExp {
  try {
    return new RegExp(typed, 'gd')
  } catch (error) {
    throw new InputError(
      `--mask ${typed}: ${messageOf(error)}. Give a regular expression, or a JSON path such as $.id.`,
    )
  }
}
