const code = /^ *(`{3,}|~{3,})[\s\S]*?^ *\1|`[^`\n]+`/
// A comment that starts a line hides all up to its end. One within a line must end in its paragraph.
const blockComment = /^ {0,3}<!--[\s\S]*?(?:-->(?:\r?\n)?|$(?![\s\S]))/
const inlineComment = /<!--(?:(?!\n\s*\n)[\s\S]){0,5000}?-->/
const codeOrComment = new RegExp([code, blockComment, inlineComment].map(({ source }) => source).join('|'), 'gm')

/** Removes the comments that a reader of rendered Markdown does not see. Those in code are seen. */
export function withoutComments(text: string): string {
  return text.replace(codeOrComment, (found) => (found.trimStart().startsWith('<!--') ? '' : found))
}
