/** Spells out the characters that would steer a terminal, reorder the text or hide in it. A reviewer should know of them. */
export function showControls(line: string): string {
  const spell = (character: string) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`
  return line.replace(/[^\P{Cc}\t]|[\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff]/gu, spell)
}
