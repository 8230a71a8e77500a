/** Joiners and the selectors of text or emoji are part of ordinary writing, but only after a visible character beyond ASCII. */
const ordinary = /(?<=[^\p{ASCII}\p{DI}])(?:[\ufe0e\ufe0f]\u200d?|[\u200c\u200d])|\ufe0f(?=\u20e3)/u
const unseen = new RegExp(`${ordinary.source}|([^\\P{Cc}\\t]|[\\p{DI}\\u2028\\u2029])`, 'gu')

/** Spells out the characters that would steer a terminal, reorder the text or hide in it. A reviewer should know of them. */
export function showControls(line: string): string {
  if (!/[^\t -~]/.test(line)) return line
  return line.replace(unseen, (found, character?: string) =>
    character ? `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>` : found,
  )
}
