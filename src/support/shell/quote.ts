/** A command as a person would type it, for writing into a plan. Braces stay bare: `sh` gives them no meaning. */
export function typedCommand(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./{}-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ')
}
