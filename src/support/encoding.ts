import { isUtf8 } from 'node:buffer'
import { decodeBuffer, getEncoding } from 'encoding-sniffer'

/**
 * Decodes a text file: UTF-8, UTF-16, Windows-1252, or what its XML declaration names. Lines end in `\n`.
 * Set `mayHoldBinary` for a test report, where one stray byte must not change how every name in it reads.
 */
export function decodeText(bytes: Uint8Array, { mayHoldBinary = false } = {}): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  const isMostlyUtf8 = mayHoldBinary && !isUtf8(bytes) && /[^\p{ASCII}\ufffd]/u.test(buffer.toString())
  const options = sniffingOptions(buffer, isMostlyUtf8 ? 'utf-8' : 'windows-1252')
  return decodeBuffer(buffer, options).replace(/\r\n?/g, '\n')
}

/** An encoding in which a file can be read, edited and written back with every other byte as it was. */
export function losslessEncodingOf(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | 'utf8' | 'latin1' {
  const name = getEncoding(bytes, sniffingOptions(Buffer.from(bytes), 'windows-1252')).toLowerCase()
  if (name === 'utf-16le' || name === 'utf-16be') return name
  return isUtf8(bytes) ? 'utf8' : 'latin1'
}

/** Bytes that are not UTF-8 disprove a declaration of Unicode or of a 7-bit encoding. */
const xmlDeclaration = /^\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf|ucs|unicode|hz-|replacement|\w*iso-?2022)([^"']+)/i

/**
 * The library goes by a mark, then by the first of these two labels that it knows. So it never gets to a `<meta charset>`,
 * which in a plan or a report is more likely to be quoted than meant.
 */
function sniffingOptions(bytes: Buffer, fallback: string) {
  const [first, second] = bytes
  const wide = first && second === 0 ? 'utf-16le' : first === 0 && second ? 'utf-16be' : undefined
  const narrow = isUtf8(bytes) ? 'utf-8' : xmlDeclaration.exec(bytes.toString('latin1', 0, 1024))?.[1]
  return { userEncoding: wide ?? narrow, transportLayerEncodingLabel: fallback }
}
