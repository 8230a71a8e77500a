import { InputError } from '../../support/index.js'
import { doubtOfRefused } from '../faults/event-faults.js'
import { performStep } from '../replay/perform.js'
import { isLoginWall } from './login.js'
import type { QaSession } from './session.js'
import { BrowserVisit, reasonOf } from './visit.js'

/** Why an app cannot be entered. */
export interface Obstacle {
  reason: string
  by: 'app' | 'login'
  /** Whether there is still a page to look at, such as the login form. */
  isExplorable?: boolean
}

const howToLogIn = 'Give --user and TIEOFF_QA_PASSWORD, or a saved login with --login.'

/** Opens the app's first page, logging in if need be. */
export async function tryFirstPage(session: QaSession): Promise<Obstacle | undefined> {
  const obstacle = await enter(session)
  return obstacle && { ...obstacle, by: obstacle.reason.includes(howToLogIn) ? 'login' : 'app' }
}

function enter(session: QaSession): Promise<Omit<Obstacle, 'by'> | undefined> {
  const { app } = session
  return BrowserVisit.during(session, 'desktop', session.paces.quick, async (visit) => {
    await performStep(visit, { do: 'open', path: '' })
    const status = visit.status
    const view = await visit.loadedView().catch(() => undefined)
    if (view && isLoginWall(view)) {
      const reason = app.saved ? 'The saved login was not accepted; it may have expired.' : 'The app asks for a login.'
      return { reason: `${reason} ${howToLogIn}`, isExplorable: true }
    }
    const advice = status === 401 || status === 403 ? ` ${howToLogIn}` : ''
    if (status >= 400) return { reason: `${app.url} answers with status ${status}.${advice}` }
    if (!view) return { reason: `${app.url} does not respond.` }
    if (!view.isHtml) return { reason: `${app.url} is not a web page. Give the address that people open.` }
    const doubt = view.isBlank && doubtOfRefused(visit, /script|fetch|xhr/)
    if (doubt) return { reason: `The first page is blank. ${doubt}` }
    const isStuck = view.isLoading && view.controls.length === 0 && view.text.length < 80
    return isStuck ? { reason: 'The first page never finishes loading.', isExplorable: true } : undefined
  }).catch((error) => {
    if (error instanceof InputError) throw error
    return { reason: `Could not enter ${app.url}: ${reasonOf(error).replace(/^"Open.*?" failed: | at http\S+$/g, '')}` }
  })
}
