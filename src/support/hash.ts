import { createHash } from 'node:crypto'

/** A short, stable hash of JSON data. */
export function hashOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32)
}

/** Text as a safe part of a file or ref name. */
export function slugOf(text: string): string {
  const slug = text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-')
  return [...slug].slice(0, 40).join('').replace(/^-|-$/g, '')
}

/** A file or ref name that differs for different texts, and is the text itself where that is safe. */
export function safeName(text: string): string {
  const slug = slugOf(text)
  return slug === text ? slug : `${slug}_${hashOf(text).slice(0, 6)}`
}
