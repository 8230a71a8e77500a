import type { Response } from 'playwright-core'
import { clip, oneLine } from '../../support/index.js'
import { isInside, pathOf, type QaApp, shownPath } from '../app.js'
import type { BrowserVisit } from '../browser/visit.js'
import { marksIn, patternOf } from '../marks.js'
import type { PageFault } from './fault.js'

/** Pages are written to work without these, since many people block them. */
const incidental = /\/\/fonts\.(googleapis|bunny)\.|googletagmanager|google-analytics|plausible\.io|doubleclick\.net/

/** A doubt, if the page asked another origin for one of these types of resource and was refused. */
export function doubtOfRefused({ traffic }: BrowserVisit, types: RegExp): string | undefined {
  const request = traffic.refused.find(
    (refused) => types.test(refused.resourceType()) && !(types.source !== '.' && incidental.test(refused.url())),
  )
  return request && `It may come from ${new URL(request.url()).origin} being out of bounds. Allow that with --origin.`
}

export function errorFault(visit: BrowserVisit, error: Error): PageFault {
  const message = clip(oneLine([error.name, error.message].filter(Boolean).join(': ')), 300)
  const place = /\/([^/\s?]*)(?:\?\S*?)?:(\d+):\d+\)?$/m.exec(error.stack ?? '')
  return {
    kind: 'error',
    key: patternOf(message),
    title: `Uncaught ${clip(message, 100)}`,
    actual: `Uncaught ${message}${place ? ` (${place[1] || 'the page'}, line ${place[2]})` : ''}`,
    doubt: doubtOfError(visit, message),
  }
}

const headlessErrors =
  /ResizeObserver loop|NotAllowedError|NotSupportedError|AbortError|permissions? (denied|policy)|WebGL|user gesture|device not found/i

function doubtOfError(visit: BrowserVisit, message: string): string | undefined {
  if (headlessErrors.test(message)) return 'A browser with no screen, devices or permissions can cause this.'
  if (/fetch|network|load|websocket|^(Event|Object)$/i.test(message)) return doubtOfRefused(visit, /./)
  if (/is not (defined|a function|a constructor)|of undefined|requires?\b/.test(message))
    return doubtOfRefused(visit, /script/)
  return undefined
}

const assets = /^(image|script|stylesheet|font|media)$/

const barePath = (app: QaApp, response: Response) => pathOf(app, response.url().replace(/\?.*/, '')) || './'
export const requestKey = (app: QaApp, response: Response) =>
  `${response.request().method()} ${patternOf(barePath(app, response))}`

export function responseFault({ app }: BrowserVisit, response: Response): PageFault | undefined {
  const [request, status] = [response.request(), response.status()]
  if (!isInside(app, response.url())) return undefined
  const path = barePath(app, response)
  const [method, type, shown] = [request.method(), request.resourceType(), shownPath(path)]
  const key = requestKey(app, response)
  const actual = `${method} ${shown} answered with status ${status}.`
  if (status >= 500)
    return { kind: 'server-error', key, title: `${method} ${shown} fails with status ${status}`, actual }

  const isMissing = status === 404 || status === 410
  // An address that the explorer typed itself leads nowhere, and the app is right to say so.
  if (marksIn(response.url()).length > 0 || /favicon|apple-touch/.test(path)) return undefined
  if (assets.test(type)) {
    const isPage =
      status === 200 && /text\/html/.test(response.headers()['content-type'] ?? '') && !request.redirectedFrom()
    if (!isMissing && !(isPage && type !== 'script' && /\.\w+$/.test(path))) return undefined
    const title = `The ${type} ${shown} does not load`
    return { kind: 'dead-asset', key, title, actual: isMissing ? actual : `${shown} is answered with a web page.` }
  }
  if (!isMissing && status !== 405) return undefined
  if (type === 'document' && method === 'GET') return { kind: 'dead-link', key, title: `Dead link to ${shown}`, actual }
  const doubt = 'The app may expect this answer.'
  return { kind: 'dead-asset', key, title: `${method} ${shown} answers ${status}`, actual, doubt }
}
