import { jsonLines } from '../masks/index.js'

// JSON may follow a status code on its line, as `curl -w` puts it.
const opening = /(?<=^(?:\d{3} )?)[[{]/gm
const jsonToken = /"(?:[^"\\\n]|\\.)*"|[\s,:\d.eE+-]+|true|false|null|[[\]{}]/y

/** The lines of an outcome, with each JSON document in it as one line for each value, whatever its layout and key order. */
export function structuredLines(text: string): string[] {
  const pieces: string[][] = []
  let done = 0
  const addText = (end: number) => {
    const between = text.slice(done, end).replace(/^[ \n]|[ \n]$/g, '')
    if (between) pieces.push(between.split('\n'))
  }
  let scanned = 0
  for (const { index } of text.matchAll(opening)) {
    if (index < scanned) continue
    scanned = endOfJson(text, index)
    const values = jsonLines(text.slice(index, scanned))
    if (!values) continue
    addText(index)
    pieces.push(['(JSON)'], values)
    done = scanned
  }
  addText(text.length)
  return pieces.flat()
}

/** Where the bracket at `start` closes, or where the text stops being JSON. */
function endOfJson(text: string, start: number): number {
  let [depth, end] = [0, start]
  do {
    jsonToken.lastIndex = end
    const [token] = jsonToken.exec(text) ?? []
    if (!token) break
    depth += Number('[{'.includes(token)) - Number(']}'.includes(token))
    end += token.length
  } while (depth > 0)
  return end
}
