import { decodeText, messageOf, plainText } from '../support/index.js'
import { readCtrf } from './formats/ctrf.js'
import { formatsIn } from './formats/detect-format.js'
import { readGoJson } from './formats/go-json.js'
import { readJunit } from './formats/junit.js'
import { readTap } from './formats/tap.js'
import { readTrx } from './formats/trx.js'
import { readXml } from './formats/xml.js'
import { numberRepeats, type Report, unreadable } from './result.js'

/** Reads a report in any known format, told by its content. Never throws. */
export function readReport(bytes: Uint8Array): Report {
  try {
    const report = readText(decodeText(bytes, { mayHoldBinary: true }))
    report.tests = numberRepeats(report.tests)
    if (report.unreadable || report.tests.some(({ outcome }) => outcome !== 'skipped')) return report
    const message = report.tests.length > 0 ? 'no test cases ran: every one was skipped' : 'no test cases in the report'
    return { ...report, problems: [...report.problems, { message }] }
  } catch (error) {
    return unreadable(messageOf(error))
  }
}

function readText(text: string): Report {
  if (!text.trim()) return unreadable('it is empty')
  const [format, other] = formatsIn(text.split('\n').map(plainText).join('\n'))
  if (format === 'xml' || (!format && /^\s*</.test(text))) {
    const isTrx = /<(\w+:)?(testsuites?|TestRun)\b/.exec(text)?.[2] === 'TestRun'
    return readXml(text, isTrx ? readTrx : readJunit)
  }
  if (format === 'ctrf' || (!format && /^[ \t]*\{/m.test(text))) {
    return other ? unreadable('it mixes CTRF with another format') : readCtrf(text)
  }
  if (!format) return unreadable('it is not JUnit XML, TAP, go test -json, CTRF or TRX')
  const report = format === 'tap' ? readTap(text) : readGoJson(text)
  // Both formats skip foreign lines, so a few printed lines could otherwise stand in for the real report.
  if (other && !report.unreadable)
    report.problems.push({ message: 'a report in another format is mixed into this one' })
  return report
}
