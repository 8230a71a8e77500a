import { isUtf8 } from 'node:buffer'
import { decodeBuffer, getEncoding } from 'encoding-sniffer'

/**
 * Decodes a text file: UTF-8, UTF-16, Windows-1252, or what its XML declaration names. Lines end in `\n`.
 * Set `mayHoldBinary` for a test report, where one stray byte must not change how every name in it reads.
 */
export function decodeText(bytes: Uint8Array, { mayHoldBinary = false } = {}): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  const isMostlyUtf8 = mayHoldBinary && !isUtf8(bytes) && /[^\p{ASCII}\ufffd]/u.test(buffer.toString())
  const defaultEncoding = isMostlyUtf8 ? 'utf-8' : 'windows-1252'
  return decodeBuffer(buffer, { ...sniffingOptions(bytes), defaultEncoding }).replace(/\r\n?/g, '\n')
}

/** An encoding in which a file can be read, edited and written back with every other byte as it was. */
export function losslessEncodingOf(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | 'utf8' | 'latin1' {
  const name = getEncoding(bytes, sniffingOptions(bytes)).toLowerCase()
  if (name === 'utf-16le' || name === 'utf-16be') return name
  return isUtf8(bytes) ? 'utf8' : 'latin1'
}

/** The library goes by marks and declarations alone, so it is told of UTF-16 and UTF-8 that have neither. */
function sniffingOptions(bytes: Uint8Array) {
  const [first, second] = bytes
  const wide = first && second === 0 ? 'utf-16le' : first === 0 && second ? 'utf-16be' : undefined
  // Enough for an XML declaration. Further on, a `<meta charset>` is more likely to be quoted than meant.
  return { maxBytes: 128, userEncoding: wide ?? (isUtf8(bytes) ? 'utf-8' : undefined) }
}
