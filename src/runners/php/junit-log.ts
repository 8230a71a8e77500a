import { posix } from 'node:path'
import { type Report, readCase, readXml, testId, type XmlElement } from '../../test-results/index.js'

/**
 * Reads PHPUnit's JUnit log. A test's id leaves out the suites, which differ when its file runs alone, and its file is
 * that of its class, even if a parent or a trait has the method.
 */
export function readPhpunitLog(xml: string, root: string): Report {
  return readXml(xml, (roots) => {
    const report: Report = { tests: [], problems: [] }
    const visit = (element: XmlElement, classFile?: string): void => {
      if (element.name !== 'testcase') {
        for (const child of element.children) visit(child, element.attributes.file ?? classFile)
        return
      }
      const { name = '', class: className = '', file: ownFile } = element.attributes
      const path = classFile ?? ownFile
      const file = path && posix.relative(root, posix.resolve(root, path))
      const { outcome, message } = readCase({ ...element, children: element.children.flatMap(asPhpunitJudges) }, [])
      // PHPUnit 9 makes up a test to carry what went wrong with a class or a data provider.
      if (/^(Error|Warning)$/.test(name)) {
        if (message && !message.includes('No tests found')) report.problems.push({ ...(file && { file }), message })
        return
      }
      const title = name.replace(/ with data set (?:"(.*)"|(#\d+))$/s, '[$1$2]')
      const id = testId(file, className.split('\\').at(-1), title)
      report.tests.push({ id, ...(file && { file }), outcome, ...(message && { message }) })
    }
    for (const element of roots) visit(element)
    return report
  })
}

/** PHPUnit 9 logs a risky test as an error though it passes, and a test that a warning cut short as no failure. */
function asPhpunitJudges(child: XmlElement): XmlElement[] {
  if (child.name === 'error' && /Risky\w*Error$|\\OutputError$/.test(child.attributes.type ?? '')) return []
  const text = child.text.replace(/^[\w\\]+::.*\n/, '')
  const isCutShort = child.name === 'warning' && !/\bdeprecated\b|^"@(covers|uses)/.test(text)
  return [{ ...child, text, name: isCutShort ? 'failure' : child.name }]
}
