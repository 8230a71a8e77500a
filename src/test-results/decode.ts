import { isUtf8 } from 'node:buffer'
import { decodeText } from '../support/index.js'

/** Decodes a report. Unlike a file that someone typed, it may declare its encoding or hold a test's binary output. */
export function decodeReport(bytes: Uint8Array): string {
  const isWide = bytes[0] === 0xff || bytes[0] === 0xfe || bytes[0] === 0 || bytes[1] === 0
  if (isWide || isUtf8(bytes)) return decodeText(bytes)
  const lossy = new TextDecoder().decode(bytes)
  const declared = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/.exec(lossy)?.[1]
  // One stray byte must not change how every other name in a UTF-8 report reads.
  const text = decodeAs(declared, bytes) ?? (/[^\p{ASCII}\ufffd]/u.test(lossy) || bytes[0] === 0xef ? lossy : undefined)
  return decodeText(text === undefined ? bytes : Buffer.from(text))
}

function decodeAs(encoding: string | undefined, bytes: Uint8Array): string | undefined {
  // A declaration that could be read as single bytes is wrong about UTF-16.
  if (!encoding || /^(utf|ucs|unicode)/i.test(encoding)) return undefined
  try {
    return new TextDecoder(encoding).decode(bytes, { stream: true })
  } catch {
    return undefined
  }
}
