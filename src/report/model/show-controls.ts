/** Spells out the characters that would steer a terminal or reorder the text, since a reviewer should know of them. */
export function showControls(line: string): string {
  const spell = (character: string) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`
  return line.replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, spell)
}
