import type { Files } from '../../store/index.js'
import { clip, oneLine, plainText } from '../../support/index.js'
import { readStoredText } from '../../test-environment/index.js'
import { withoutStackTrace } from '../../test-results/index.js'
import type { GradingContext } from '../context.js'

const code = /\.([cm]?[jt]sx?|py|go|rs|java|kts?|rb|php|cs|c|cc|cpp|h|swift|exs?|(ba|z)?sh|bats)$/
// Lines of plain data are left alone, since they are the expected values that feedback is meant to show.
const statement = /^(\/\/|\/\*|#|(import|from|def|assert|return|if|for|with|test|\[) )|^[^'"`]*([\w\])]\(|\s:?=\s)/
const shortest = 12
const fullMessages = 50

/** Takes the source of sealed files out of a failure's message. Only the first failures keep theirs in full. */
export async function createScrubber({ runtime }: Pick<GradingContext, 'runtime'>, sealed: Files) {
  const sources = [...sealed].filter(([path, entry]) => code.test(path) || entry.startsWith('100755'))
  const texts: string[] = []
  for (const [, entry] of sources) texts.push(await readStoredText(runtime.store, entry))
  let lines: string[] | undefined
  return (message: string, index = 0): string => {
    if (index >= fullMessages && message.length < 40) return message
    lines ??= [...new Set(texts.flatMap((text) => text.split('\n').map((line) => line.trim().replace(/[;,]$/, ''))))]
      .filter((line) => line.length >= shortest && statement.test(line))
      .sort((a, b) => b.length - a.length)
    if (index >= 20 * fullMessages) return 'failed'
    const scrubbed = lines.reduce(
      (text, line) => (text.includes(line) ? text.replaceAll(line, '[…]') : text),
      plainText(message),
    )
    const bare = scrubbed.replace(/^[\s>|\d]*\[…\][;,]?\n?([\s|]*[~^]+\s*\n)?/gm, '')
    return index < fullMessages
      ? clip(texts.length > 0 ? withoutStackTrace(bare) || bare : bare, 2200)
      : clip(oneLine(bare), 160)
  }
}
