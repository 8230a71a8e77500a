// JSON.parse would round a long number, and two different ids would then be equal. So every value is read as text.
const scalar = /"(?:[^"\\]|\\.)*"(\s*:)?|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g
const uuid = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi

/** A JSON object or array as one line for each value, `$.items[0].price = 5`, in an order that ignores the keys'. */
export function jsonLines(text: string): string[] | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined
  try {
    JSON.parse(text)
    const lines: string[] = []
    const quoted = text.replace(scalar, (found, key) => (key ? found : JSON.stringify(canonical(found))))
    flatten(JSON.parse(quoted), '$', lines)
    return lines
  } catch {
    return undefined
  }
}

/** One spelling for `1.0` and `1`, and for `"\u00e9"` and `"é"`. */
function canonical(value: string): string {
  if (value.startsWith('"')) return JSON.stringify(JSON.parse(value))
  const isExact = value.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '').length <= 15 && Number.isFinite(Number(value))
  return isExact ? String(Number(value)) : value
}

function flatten(value: unknown, path: string, lines: string[]): void {
  if (typeof value !== 'object' || value === null) {
    lines.push(`${path} = ${value}`)
    return
  }
  const entries = Object.entries(value)
  const isList = Array.isArray(value)
  // Keys that are new on every run keep the order that they came in.
  const rank = (key: string) => key.replace(uuid, '')
  if (!isList) entries.sort(([a], [b]) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)))
  if (entries.length === 0) lines.push(`${path} = ${isList ? '[]' : '{}'}`)
  for (const [key, inner] of entries) {
    const step = isList ? `[${key}]` : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`
    flatten(inner, path + step, lines)
  }
}

/** The path and the value of one of those lines. */
export function splitJsonLine(line: string): [string, string] | undefined {
  const path = /^\$(?:\.[\w<>-]+|\[(?:\d+|"(?:[^"\\]|\\.)*")\])*(?= = )/.exec(line)?.[0]
  return path === undefined ? undefined : [path, line.slice(path.length + 3)]
}
