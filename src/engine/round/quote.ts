import { plainText } from '../../support/index.js'

/** Other people's text as a Markdown quotation, so that no line of it passes for a part of the prompt. */
export function quote(text: string): string {
  const lines = plainText(text)
    .trim()
    .split(/[\n\u2028\u2029]/)
  return lines.map((line) => `> ${line}`.trimEnd()).join('\n')
}
