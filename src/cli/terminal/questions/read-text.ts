import { createInterface } from 'node:readline'
import { PassThrough } from 'node:stream'
import { isEnter, type Keyboard } from './keyboard.js'

/**
 * Reads text with readline's editing keys. Enter ends it, unless it was pasted or follows a backslash. Gives undefined
 * after Escape or a stop.
 */
export async function readText(keyboard: Keyboard): Promise<string | undefined> {
  // The keyboard keeps the terminal, and hands each key on.
  const editor = createInterface({
    input: new PassThrough(),
    output: process.stdout,
    terminal: true,
    historySize: 0,
    prompt: '> ',
  })
  const lines: string[] = []
  let previous: string | undefined
  try {
    editor.prompt()
    for (let key = await keyboard.next(); key && key.name !== 'escape'; key = await keyboard.next()) {
      const isSecondHalf = previous === 'return' && key.name === 'enter'
      previous = key.name
      if (isSecondHalf || (key.ctrl && key.name === 'z')) continue
      if (!isEnter(key)) {
        editor.write(key.sequence, key)
        continue
      }
      const isPasted = key.isPasted || (await keyboard.isMoreComing())
      const goesOn = !isPasted && editor.line.endsWith('\\')
      lines.push(goesOn ? editor.line.slice(0, -1) : editor.line)
      editor.write(null, { name: 'return' })
      if (!isPasted && !goesOn) return lines.join('\n')
      editor.prompt()
    }
    process.stdout.write('\n')
    return undefined
  } finally {
    editor.close()
  }
}
