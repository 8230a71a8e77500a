const interpreter = /^((ba|z|da)?sh|source|\.|node(mon)?|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/
/** Words that come before a command without being it. */
const leading = /^(\w+=.*|if|then|else|elif|while|until|do|!|exec|env|cross-env|time|nohup|sudo|npx|uv|poetry|run)$/

/** The programs and scripts that shell text runs, as they are spelled there. */
export function programsRunBy(text: string): string[] {
  const plain = text
    .replace(/(^|\s)#.*/g, '')
    .replaceAll('\\\n', ' ')
    .replace(/\$\((dirname|cd|pwd|git rev-parse)[^()]*(\([^()]*\)[^()]*)*\)/g, '$$HERE')
    .replace(/["']/g, '')
  return plain.split(/[;&|\n()`]/).flatMap((command) => {
    const words = command
      .trim()
      .replace(/^[@+{]\s*/, '')
      .split(/\s+/)
    const [program = '', ...rest] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !leading.test(word)),
      ),
    )
    const isInterpreter = interpreter.test(program.slice(program.lastIndexOf('/') + 1))
    const script = isInterpreter ? rest.find((word) => !word.startsWith('-') && word !== 'run') : undefined
    return [program.includes('/') ? program : [], script ?? []].flat()
  })
}
