import { Diverged } from '../replay/format.js'
import { describeControl, locate } from './target.js'
import type { Control, PageView } from './view.js'
import type { BrowserVisit } from './visit.js'

const loginWords = /\b(log|sign)[ _-]?(in|on)\b|\bunlock\b|anmelden|connexion|iniciar sesi/i
const logoutWords = /(log|sign)[ _-]?(out|off)|abmelden|d[ée]connexion|cerrar sesi|end session|switch (user|account)/i

export const isLogout = ({ label, href, hints }: Control) => logoutWords.test(`${label} ${href} ${hints}`)

/** The controls of the page's login form, if it has one. */
function loginFormOf({ controls, headings, url }: PageView): Control[] | undefined {
  if (controls.some(isLogout)) return undefined
  const forms = [...new Set(controls.map(({ form }) => form))].filter((form) => form >= 0)
  return forms
    .map((form) => controls.filter((control) => control.form === form))
    .find((form) => {
      const fields = form.filter(({ kind }) => kind === 'field')
      const passwords = fields.filter(({ type }) => type === 'password')
      const buttons = form.filter(({ kind }) => kind === 'button').map(({ label }) => label)
      if (fields.length === 0 || fields.length > 3 || passwords.length > 1) return false
      if (buttons.some((label) => loginWords.test(label))) return true
      const isSignUp = /sign.?up|register|create|change|save|check/i.test(buttons[0] ?? '')
      const pageSaysLogin = loginWords.test(`${headings.join(' ')} ${url}`)
      if (isSignUp) return false
      if (passwords.length === 1) return pageSaysLogin || fields.length <= 2
      return pageSaysLogin && forms.length === 1 && /next|continue/i.test(buttons.join(' '))
    })
}

/** Whether the page is a login form and little else. */
export function isLoginWall(view: PageView): boolean {
  const form = loginFormOf(view)
  if (!form) return false
  const others = view.controls.filter((control) => !form.includes(control))
  const isAboutAccounts = ({ label, type, hints }: Control) =>
    /sign|log|regist|account|password|e-?mail|user|name|cookie|accept|language/i.test(`${label} ${type} ${hints}`)
  const unrelated = others.filter((control) => !isAboutAccounts(control))
  const weight = unrelated.reduce((sum, { kind }) => sum + (kind === 'link' ? 1 : 3), 0)
  return weight <= 6
}

/** Logs in if the page offers to and there is a password. Says whether it did. */
export async function logIn(visit: BrowserVisit): Promise<boolean> {
  const { app, page } = visit
  if (app.password === undefined) return false
  const use = async (control: Control) => locate(page, await describeControl(page, control))
  let view = await visit.loadedView()
  const offer = view.controls.find(({ kind, label }) => kind !== 'field' && label.length < 25 && loginWords.test(label))
  if (!loginFormOf(view)) {
    if (!offer || view.controls.some(isLogout)) return false
    await (await use(offer)).click()
    await visit.settle()
    view = await visit.loadedView()
  }
  // Some forms ask for the name first, and for the password on a second page.
  for (let form = loginFormOf(view), pages = 0; form && pages < 2; form = loginFormOf(view), pages++) {
    const fields = form.filter(({ kind }) => kind === 'field')
    const name = fields.find(({ type }) => type !== 'password')
    const secret = fields.find(({ type }) => type === 'password')
    if (name) await (await use(name)).fill(app.user ?? '')
    if (secret) await (await use(secret)).fill(app.password)
    const button =
      form.find(({ kind, label }) => kind === 'button' && loginWords.test(label)) ??
      form.find(({ isSubmit }) => isSubmit) ??
      form.findLast(({ kind }) => kind === 'button')
    await (button ? (await use(button)).click() : page.keyboard.press('Enter'))
    await visit.settle()
    if (secret) {
      const isIn = await visit.comesTrue(async () => !loginFormOf(await visit.view()), visit.session.paces.patient)
      if (!isIn) throw new Diverged(`The app did not accept the login${app.user ? ` of ${app.user}` : ''}.`)
      await visit.settle()
      app.saved = await visit.context.storageState({ indexedDB: true })
      return true
    }
    view = await visit.loadedView()
  }
  throw new Diverged('The app offers a login, but no form with a password was found. Give a saved login with --login.')
}
