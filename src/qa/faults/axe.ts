import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { z } from 'zod'
import { clip, count, oneLine } from '../../support/index.js'
import { evaluateInPage } from '../browser/view.js'
import type { BrowserVisit } from '../browser/visit.js'
import { doubtOfRefused } from './event-faults.js'
import type { PageFault } from './fault.js'

const violation = z.object({
  id: z.string(),
  help: z.string(),
  impact: z.string().nullish(),
  nodes: z.array(z.object({ html: z.string(), shape: z.string() })),
})

/** Hiding `define` and `module` keeps axe from registering itself with the page's own loader. */
function readAxeScript(): string {
  const require = createRequire(import.meta.url)
  const source = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8')
  return `(function (define, module) { ${source} }).call(window); __tieoff.axe = window.axe; 0`
}

/** Violations of WCAG A and AA, or of one rule. Only those that shut someone out altogether can be confirmed. */
export async function findAxeFaults(visit: BrowserVisit, rule?: string): Promise<PageFault[]> {
  const runOnly = rule ? { type: 'rule', values: [rule] } : ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']
  const options = { runOnly, iframes: false, preload: false, elementRef: true, resultTypes: ['violations'] }
  if (!(await evaluateInPage(visit.page, 'Boolean(__tieoff.axe)', z.boolean())))
    await evaluateInPage(visit.page, readAxeScript(), z.unknown())
  const found = await evaluateInPage(
    visit.page,
    `(__tieoff.isInspecting = true, __tieoff.axe.run(${JSON.stringify(options)})).finally(() => { __tieoff.isInspecting = false }).then((result) =>
      result.violations.map(({ id, help, impact, nodes }) =>
        ({ id, help, impact, nodes: nodes.map(({ html, element }) => ({ html, shape: __tieoff.shapeOf(element) })) })))`,
    z.array(violation),
  )
  return found.flatMap(({ id, help, impact, nodes }) => {
    const isBarrier = impact === 'critical' || id === 'link-name'
    const doubt = isBarrier ? doubtOfRefused(visit, /stylesheet/) : `axe rates it ${impact}, not critical.`
    const shapes = isBarrier ? [...new Set(nodes.map(({ shape }) => shape))] : ['']
    return shapes.map((shape) => {
      const alike = nodes.filter((node) => shape === '' || node.shape === shape)
      const markup = oneLine(alike[0]?.html ?? '').replaceAll(' data-tieoff=""', '')
      const actual = `axe rule ${id} fails for ${count(alike.length, 'element')}: ${clip(markup, 200)}`
      return { kind: 'axe' as const, key: `${id} ${shape}`.trim(), title: `Accessibility: ${help}`, actual, doubt }
    })
  })
}
