import { escapeRegExp } from '../../support/index.js'
import { emulations } from '../browser/browser-pool.js'
import { anyOrigin } from '../marks.js'
import { textPattern } from '../replay/assertion.js'
import type { ElementTarget, NoFaultAssertion, QaReplay, ReplayAssertion, ReplayStep } from '../replay/format.js'

const literal = (value: unknown) => JSON.stringify(value)
const text = (value: string) => (/\{\{(id|password)\}\}/.test(value) ? `fill(${literal(value)})` : literal(value))
const pattern = (value: string) =>
  `new RegExp(${text(textPattern(value).source.replace(/\\\{\\\{(\w+)\\\}\\\}/g, '{{$1}}'))}, 'giu')`
/** A fault's key has `#` wherever a number or an id was, and no origins. */
const keyPattern = (key: string) => `new RegExp(${literal(escapeRegExp(key).replace(/#|…/g, '.*'))})`

/** A replay as a test for @playwright/test, which fails while the bug is there. It needs nothing of tieoff's. */
export function playwrightTest(replay: QaReplay, url: string): string {
  const body = [...replay.steps.flatMap(stepCode), ...assertionCode(replay.assertion)]
  const needsAxe = replay.assertion.that === 'no-fault' && replay.assertion.kind === 'axe'
  return `import { expect, test } from '@playwright/test'
${needsAxe ? "import axe from 'axe-core'\n" : ''}
const app = process.env.APP_URL ?? ${literal(url)}
const id = \`zq\${Math.random().toString(36).replace(/[^a-z]/g, '').padEnd(4, 'x').slice(0, 4)}\`
const fill = (text) => text.replaceAll('{{id}}', id).replaceAll('{{password}}', process.env.TIEOFF_QA_PASSWORD ?? '')

test.use(${literal(emulations[replay.device])})
${replay.login ? "// It was recorded behind a login: set `storageState` in Playwright's configuration.\n" : ''}
test(${literal(replay.title)}, async ({ page }) => {
  const [errors, responses, open] = [[], [], new Set()]
  let dismiss = false
  page.on('pageerror', (error) => errors.push([error.name, error.message].filter(Boolean).join(': ').replace(/\\s+/g, ' ')))
  page.on('response', (response) => responses.push(response))
  page.on('dialog', (dialog) => (dismiss ? dialog.dismiss() : dialog.accept(\`\${id}bb\`)))
  page.on('request', (request) => /fetch|xhr/.test(request.resourceType()) && open.add(request))
  for (const end of ['requestfinished', 'requestfailed']) page.on(end, (request) => open.delete(request))
  const settle = async () => {
    // Timed in the page, so that its own shorter timers have run however busy the machine is.
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 3000))).catch(() => page.waitForLoadState())
    for (let waits = 0; open.size > 0 && waits < 100; waits++) await page.waitForTimeout(100)
  }

${body.map((line) => `  ${line}`).join('\n')}
})
`
}

function locator({ role, name, css, text: part, within, nth, frames = [] }: ElementTarget): string {
  const byCss = (selector: string, has?: string) =>
    `.locator(${literal(`css=${selector}`)}${has ? `, { hasText: ${text(has)} }` : ''})`
  const scope = `page${frames.map((frame) => `.frameLocator(${literal(frame)})`).join('')}${within ? byCss(within.css, within.text) : ''}`
  const byRole = role && `${scope}.getByRole(${literal(role)}${name ? `, { name: ${text(name)}, exact: true }` : ''})`
  const plain = css ? scope + byCss(css, part) : `${scope}.getByText(${text(part ?? '')})`
  const found = byRole ? (css ? `${byRole}.and(${plain})` : byRole) : plain
  return `${found}.filter({ visible: true })${nth === undefined ? '' : `.nth(${nth})`}`
}

function stepCode(step: ReplayStep): string[] {
  if (step.do === 'see') return assertionCode(step.assertion)
  if (step.do === 'open') return [`await page.goto(${step.path ? `new URL(${text(step.path)}, app).href` : 'app'})`]
  if (!('target' in step))
    return ['await settle()', step.do === 'reload' ? 'await page.reload()' : 'await page.goBack()']
  const value = 'text' in step ? text(step.text) : ''
  const call = {
    click: 'click()',
    'double-click': 'dblclick({ delay: 40 })',
    hover: 'hover()',
    fill: `fill(${value})`,
    type: `pressSequentially(${value})`,
    select: `selectOption({ label: ${value} })`,
    press: `press(${value})`,
  }[step.do]
  const onWrites = (action: string) =>
    `await page.route('**', (route) => route.request().method() === 'GET' ? route.fallback() : ${action})`
  return [
    ...(step.dry ? [onWrites('undefined')] : []),
    ...(step.do === 'double-click'
      ? [onWrites('setTimeout(() => route.fallback(), route.request().isNavigationRequest() ? 0 : 500)')]
      : []),
    ...(step.dismiss ? ['dismiss = true'] : []),
    `await ${locator(step.target)}.${call}`,
    ...(step.dismiss ? ['dismiss = false'] : []),
  ]
}

function assertionCode(assertion: ReplayAssertion): string[] {
  if (assertion.that === 'no-fault') return ['await settle()', faultCode(assertion)]
  if (assertion.that === 'address') return [`await expect.poll(() => page.url()).toContain(${text(assertion.text)})`]
  const subject = assertion.target ? locator(assertion.target) : "page.locator('body')"
  const times = (wanted: string) =>
    `await expect.poll(async () => (await ${subject}.innerText()).match(${pattern(wanted)})?.length ?? 0)`
  switch (assertion.that) {
    case 'shows':
      return [`${times(assertion.text)}.toBeGreaterThan(0)`]
    case 'hides':
    case 'count':
      return ['await settle()', `${times(assertion.text)}.toBe(${assertion.that === 'count' ? assertion.times : 0})`]
    case 'value':
      return [
        `await expect.poll(() => ${subject}.evaluate((field) => field.selectedOptions?.[0]?.label ?? field.value ?? field.innerText)).toBe(${text(assertion.text)})`,
      ]
    case 'style':
      return [`await expect(${subject}).toHaveCSS(${literal(assertion.property)}, ${text(assertion.text)})`]
    case 'state': {
      const matchers = {
        checked: 'toBeChecked()',
        unchecked: 'not.toBeChecked()',
        enabled: 'toBeEnabled()',
        disabled: 'toBeDisabled()',
        visible: 'not.toHaveCount(0)',
        absent: 'toHaveCount(0)',
      }
      const check = `await expect(${subject}).${matchers[assertion.is]}`
      return assertion.is === 'absent' ? ['await settle()', check] : [check]
    }
  }
}

function faultCode({ kind, key, except = [] }: NoFaultAssertion): string {
  const [word = '', shape = ''] = key.split(' in ')
  switch (kind) {
    case 'crash':
      return "await expect(page.locator('body')).toBeAttached()"
    case 'error':
      return `expect(errors.filter((error) => ${keyPattern(key)}.test(error.replace(${anyOrigin}, '')))).toEqual([])`
    case 'blank':
      return "await expect(page.locator('body')).toHaveText(/\\S/, { useInnerText: true })"
    case 'junk':
      return `expect(await page.locator(${literal(`css=${shape}`)}).evaluateAll((all) => all.map((one) => one.value ?? one.innerText).join(' ').replace(/\\s+/g, ' '))${except.map((line) => `.then((all) => all.replaceAll(${text(line)}, ''))`).join('')}).not.toContain(${literal(word)})`
    case 'overflow':
      return "expect(await page.locator('html').evaluate((root) => root.scrollWidth - root.clientWidth)).toBeLessThan(20)"
    case 'axe':
      return `expect(await page.evaluate(axe.source + ${literal(`; axe.run({ runOnly: [${literal(key.split(' ')[0])}] }).then(({ violations }) => violations.map(({ id }) => id))`)})).toEqual([])`
    default: {
      if (key.startsWith('page '))
        return "await expect(page.getByRole('heading', { name: /not found|^404$|not exist|no such page/i })).toHaveCount(0)"
      const isPage = kind === 'dead-asset' ? " || /html/.test(one.headers()['content-type'])" : ''
      const isBad = kind === 'server-error' ? 'one.status() >= 500' : `[404, 410].includes(one.status())${isPage}`
      return `expect(responses.filter((one) => (${isBad}) && ${keyPattern(key.replace(/^\w+ \.?/, ''))}.test(one.url())).map((one) => one.url())).toEqual([])`
    }
  }
}
